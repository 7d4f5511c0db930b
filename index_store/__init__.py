"""The index on disk: ontology.db, the stage caches, the vectors, and what has changed in the vault."""
