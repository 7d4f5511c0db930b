"""Drafting a pack from the conventions that a vault already follows."""
