"""The user's types and labelled examples: their files, importers and checks."""
