"""Writing and reading one generation of `ontology.db`."""
