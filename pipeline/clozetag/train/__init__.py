"""Recipes, the training loop and its Ray Train shell."""
