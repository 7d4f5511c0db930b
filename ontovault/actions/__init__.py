"""The work behind the doors. It imports no door and holds no SQL, and any door may call it.

- `decisions` checks a steward's decisions and records them, one at a time or from a spreadsheet.
- `editing` creates and updates notes.
- `exports` writes answers as CSV, workbooks and calendars.
- `reading` has a model read a field: a connected agent, or an endpoint.
"""
