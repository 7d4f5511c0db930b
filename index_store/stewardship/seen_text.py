"""The text that a decision was made against, kept so as to tell when an entity gains some."""

import re
import sqlite3
import unicodedata
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from index_store.disk.sql import IN_LIST, json_list
from index_store.stewardship.fingerprints import Text

_MARK_BYTES = 6
_MARK_LENGTH = 8  # in base64
_FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(?:.*?\n)??---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD_LINE = re.compile(r"^(?:[A-Z][A-Z0-9_]*=|[^\n:.\[(]{1,80}::).*$", re.MULTILINE)
_BRACKETED_FIELD = re.compile(r"[\[(][^\n:\[\]()]{1,80}::[^\n\])]{0,500}[\])]")
_LINK_TARGET = re.compile(r"\[\[[^\n\[\]|]*|\]\([^\n()]*\)")  # which a rename rewrites
_SENTENCE_END = re.compile(r"\n|(?<=[.!?。])\s")
_WORD = re.compile(r"[^\W_]+")


class SeenPassage(NamedTuple):
    """A sentence of a note, or a whole attachment. It was seen if any of its marks was."""

    path: str
    marks: list[str]
    is_attachment: bool


def passages_of(connection: sqlite3.Connection, paths: Iterable[str]) -> list[SeenPassage]:
    """The passages of these files, but for their frontmatter and the attachments that are yet to be read."""
    sql = f"""SELECT path, hash, attachment, text FROM notes JOIN note_texts USING (id) JOIN files USING (path)
              WHERE path {IN_LIST} AND attachment IS NOT 'pending' ORDER BY path"""
    found = []
    for path, file_hash, attachment, text in connection.execute(sql, [json_list(paths)]).fetchall():
        if attachment:  # a better reader changes its words, and saving it again changes its bytes
            forms = (file_hash or path, Text(text, is_attachment=True).letters)
            found.append(SeenPassage(path, [mark_of(form) for form in forms if form], is_attachment=True))
        else:
            found += [SeenPassage(path, [mark_of(sentence)], is_attachment=False) for sentence in _sentences(text)]
    return found


def mark_of(text: str) -> str:
    """A short hash of a passage."""
    return b64encode(blake2b(text.encode(errors="replace"), digest_size=_MARK_BYTES).digest()).decode()


def as_seen(passages: Iterable[SeenPassage]) -> str:
    """The passages' marks in one string, as a decision stores them."""
    return "".join(sorted({mark for passage in passages for mark in passage.marks}))


def unseen(passages: Iterable[SeenPassage], seen: str) -> list[SeenPassage]:
    """The passages that have no mark in `seen`, a string that `as_seen` made."""
    marks = {seen[start : start + _MARK_LENGTH] for start in range(0, len(seen), _MARK_LENGTH)}
    return [passage for passage in passages if marks.isdisjoint(passage.marks)]


def _sentences(text: str) -> Iterator[str]:
    """Each sentence of a note's body, as its words in lower case.

    A link counts without its target. A field in the body counts by its key, unless the frontmatter has that too.
    """
    found = _FRONTMATTER.match(text)
    frontmatter = found[0].casefold() if found else ""

    def key_of(field: re.Match[str]) -> str:
        written_key = re.split("::|=", field[0])[0]
        key = " ".join(_WORD.findall(written_key)).casefold()
        return "" if f"\n{key}:" in frontmatter else f"\n{key}\n"

    body = _FRONTMATTER.sub("", text)
    body = _LINK_TARGET.sub(" link ", body)
    body = _BRACKETED_FIELD.sub(key_of, body)
    body = _FIELD_LINE.sub(key_of, body)
    for sentence in _SENTENCE_END.split(unicodedata.normalize("NFKC", body).casefold()):
        if words := _WORD.findall(sentence):
            yield " ".join(words)
