"""`clozetag check`: what is wrong or suspect in an ontology, its examples and its corpus."""
