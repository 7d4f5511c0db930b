"""Typed reads of one generation, a module for each subject. The doors and the actions use these in place of SQL."""
