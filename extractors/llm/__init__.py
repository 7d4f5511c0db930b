"""Values that a language model points out, kept only where the note itself bears them out."""
