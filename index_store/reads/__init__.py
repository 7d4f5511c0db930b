"""Typed reads of one generation."""
