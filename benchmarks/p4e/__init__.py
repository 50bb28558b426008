"""P4E's data sets, baselines and grids."""
