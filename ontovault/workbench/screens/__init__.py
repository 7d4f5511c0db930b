"""A module for each screen. Each function takes a `PageRequest` and gives a response."""
