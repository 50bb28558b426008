"""Listing and reading the sources of a corpus."""
