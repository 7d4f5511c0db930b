"""The grammar, values and functions of Bases, and its one evaluator."""
