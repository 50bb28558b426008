"""Choosing the sentences of an output folder that are most worth labelling."""
