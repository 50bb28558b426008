"""`clozetag import`: the labels of other tools, as examples."""
