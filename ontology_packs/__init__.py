"""What exists: the pack format, field types and their coercion, and the built-in packs."""
