"""The opt-in note editor: the only code that writes in a vault."""
