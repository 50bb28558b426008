"""The tables of TOKEN is a MASK, as grids. benchmarks/RESULTS.md has the commands and the results."""
