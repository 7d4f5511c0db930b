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
    """Without the frontmatter, which speaks for itself, and without attachments that are yet to be read."""
    sql = f"""SELECT path, hash, attachment, text FROM notes JOIN note_texts USING (id) JOIN files USING (path)
              WHERE path {IN_LIST} AND attachment IS NOT 'pending' ORDER BY path"""
    found = []
    for path, content, attachment, text in connection.execute(sql, [json_list(paths)]).fetchall():
        if attachment:  # a better reader changes its words, and saving it again changes its bytes
            forms = (content or path, Text(text, is_attachment=True).letters)
            found.append(SeenPassage(path, [mark_of(form) for form in forms if form], is_attachment=True))
        else:
            found += [SeenPassage(path, [mark_of(sentence)], is_attachment=False) for sentence in _sentences(text)]
    return found


def mark_of(text: str) -> str:
    return b64encode(blake2b(text.encode(errors="replace"), digest_size=_MARK_BYTES).digest()).decode()


def as_seen(passages: Iterable[SeenPassage]) -> str:
    return "".join(sorted({mark for passage in passages for mark in passage.marks}))


def unseen(passages: Iterable[SeenPassage], seen: str) -> list[SeenPassage]:
    marks = {seen[start : start + _MARK_LENGTH] for start in range(0, len(seen), _MARK_LENGTH)}
    return [passage for passage in passages if marks.isdisjoint(passage.marks)]


def _sentences(text: str) -> Iterator[str]:
    """A link counts without its target, and a field in the body by its key, unless the frontmatter has that too."""
    frontmatter = found[0].casefold() if (found := _FRONTMATTER.match(text)) else ""

    def key_of(field: re.Match[str]) -> str:
        key = " ".join(_WORD.findall(re.split("::|=", field[0])[0])).casefold()
        return "" if f"\n{key}:" in frontmatter else f"\n{key}\n"

    text = _LINK_TARGET.sub(" link ", _FRONTMATTER.sub("", text))
    for pattern in (_BRACKETED_FIELD, _FIELD_LINE):
        text = pattern.sub(key_of, text)
    for sentence in _SENTENCE_END.split(unicodedata.normalize("NFKC", text).casefold()):
        if words := _WORD.findall(sentence):
            yield " ".join(words)
