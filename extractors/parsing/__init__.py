"""From a Markdown file's bytes to a `Note`. `parser.py` calls the rest."""
