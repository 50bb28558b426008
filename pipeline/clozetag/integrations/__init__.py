"""The tagger within other libraries' pipelines."""
