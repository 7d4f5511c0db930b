"""Decisions from a CSV or xlsx sheet: its cells, its header, their values, and then its rows."""
