"""E-mail, as `.eml` or Outlook's `.msg`. `message.py` puts its parts together."""
