"""The tables of TOKEN is a MASK, as grids. docs/papers.md has the commands and the results."""
