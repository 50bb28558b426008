"""Training the hybrid of TOKEN is a MASK: its supervised tagger and its threshold."""
