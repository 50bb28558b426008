"""Scoring, calibrating, comparing and promoting models."""
