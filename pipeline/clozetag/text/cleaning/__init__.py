"""Turning stored text into what a reader sees, with a map back to the stored offsets.

Each step yields edits in time linear in the text, and none depends on the language.
"""

from clozetag.text.cleaning.stage import CleanText, clean, tag_cleaned

__all__ = ["CleanText", "clean", "tag_cleaned"]
