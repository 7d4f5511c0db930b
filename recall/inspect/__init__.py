"""What an index holds, and why: its types, evidence, notes, history and freshness."""
