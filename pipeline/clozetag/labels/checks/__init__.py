"""`clozetag check`: what is wrong or doubtful in an ontology, its examples and its corpus."""
