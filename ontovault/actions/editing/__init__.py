"""The opt-in note editor: the only code that changes a note."""
