"""The tagger and the folder that stores it."""
