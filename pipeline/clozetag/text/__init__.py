"""Sentences, words and windows, as offsets into the text as given."""
