"""Comparing two models or two runs, and promoting a model to champion."""
