"""The ontology and the labelled examples."""
