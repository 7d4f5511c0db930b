"""The three ways to write a condition (`filters`, `where` and the short form), each parsed into one predicate."""
