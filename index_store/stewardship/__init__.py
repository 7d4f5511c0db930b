"""The stewards' decisions on disk, and what ties each to its document."""
