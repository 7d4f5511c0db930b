"""The least that a Python indexer can do: read each note, parse its frontmatter, and fill an FTS5 table."""

import sqlite3
import sys
from pathlib import Path

import frontmatter
import yaml


def rows(vault: Path):
    for file in vault.rglob("*.md"):
        text = file.read_text(encoding="utf-8")
        try:
            metadata, body = frontmatter.parse(text)
        except yaml.YAMLError:
            metadata, body = {}, text
        yield str(file), str(metadata), body


if __name__ == "__main__":
    with sqlite3.connect(sys.argv[2]) as database:
        database.execute("CREATE VIRTUAL TABLE notes USING fts5 (path, properties, body)")
        database.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows(Path(sys.argv[1])))
