"""The tables of `ontology.db`, and their migrations."""
