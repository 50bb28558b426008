"""Incremental tagging of a corpus: planning, change detection, and the Ray Data actors."""
