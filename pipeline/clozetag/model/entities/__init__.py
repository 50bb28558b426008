"""Entities after TOKEN is a MASK: part-of-speech candidates, typed by a cloze."""
