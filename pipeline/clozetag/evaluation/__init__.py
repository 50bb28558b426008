"""Scores of a model on labelled examples."""
