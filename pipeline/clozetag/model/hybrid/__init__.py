"""The hybrid of TOKEN is a MASK (section 3.2): the cloze, joined with a supervised tagger."""
