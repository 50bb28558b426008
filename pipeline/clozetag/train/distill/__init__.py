"""`distill`: a cloze model labels raw text, and a student learns from it."""
