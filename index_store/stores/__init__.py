"""The databases beside `ontology.db`."""
