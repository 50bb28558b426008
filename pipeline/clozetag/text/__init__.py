"""Cleaning, sentence splitting, tokenization and POS tagging, all with character offsets."""
