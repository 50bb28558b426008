"""The distilled model: a few convolutions over word vectors, with no prompts and no POS tagger."""
