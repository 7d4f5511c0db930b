"""The published files as documents: their texts, their look-alikes, and their fingerprints."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from index_store.disk.sql import IN_LIST, NO_LIMIT, json_list
from index_store.stewardship.fingerprints import Company, Fingerprint, Text, clue_query, share
from index_store.vault.listing import is_attachment
from ontology_packs.names import digest

MAX_TWINS = 20  # that a fingerprint lists. One that lists so many may have had more
# The most of each that a fingerprint keeps.
_PHRASES = 24
_NAMES = 16
_CLUES = 6

_PROBED_WORDS = 12  # of a text's longest words, and as many of its names, are looked up to find the rarest
_COMMON = 20  # files, from which a word is no longer rare
_NEIGHBOURS = 3  # on each side, by path
_LOOK_ALIKES = 4  # from anywhere in the vault, that a text is set against
_TEMPLATES = 50  # likewise
_FORM_SHARE = 0.2  # of a text's phrases, from which another that has them shows its form


class Documents:
    """Reads a generation's files as texts, and makes their fingerprints. It remembers what it has read."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.text = lru_cache(maxsize=128)(self._read)
        self._holders = lru_cache(maxsize=50_000)(self._find_holders)

    def fingerprint(self, type_name: str, path: str) -> Fingerprint:
        """A file's fingerprint. It compares the file with a bounded number of others, however large the vault."""
        [(file_hash,)] = self._rows("SELECT hash FROM files WHERE path = ?", path)
        text = self.text(path)
        if not text.letters and is_attachment(path):  # it is not read, so only its bytes are known
            return Fingerprint(path=path, hash=file_hash)
        neighbours = self._neighbours(type_name, path)
        others = {*neighbours, *self._templates}
        # The neighbours tell which words are worth a search, and the search finds look-alikes that lie elsewhere.
        others.update(self._look_alikes(path, self._clues(path, others)))
        twins = self._twins(file_hash, text, others)

        # A twin would leave it no text of its own. That is right only where the twin is a template.
        twin_documents = twins.difference(self._templates)
        contrasted = [self.text(other) for other in others - twin_documents - {path}]
        own_phrases = text.phrases.difference(*(other.phrases for other in contrasted))
        own_words = text.words.difference(*(other.words for other in contrasted))
        own_names = [name for name in text.names if name in own_words]
        clues = self._clues(path, others - twins)
        return Fingerprint(
            path=path,
            hash=file_hash,
            letters=digest(text.letters),
            length=len(text.letters),
            company=_company(text, contrasted, has_neighbours=bool(set(neighbours) - twins)),
            phrases=_sample(own_phrases or text.phrases),
            names=tuple(own_names[:_NAMES]),
            clues=clues,
            is_sampled=len(own_phrases) > _PHRASES,
            is_common=not clues or len(self.matching(clues, limit=_COMMON + 1)) > _COMMON,
            is_blank=not own_phrases,
            twins=tuple(sorted(twins - {path})[:MAX_TWINS]),
        )

    def as_copied(self, type_name: str, fingerprint: Fingerprint, copy: str) -> Fingerprint:
        """A fingerprint that records no text, filled in from `copy`, a file that has its bytes."""
        return replace(self.fingerprint(type_name, copy), path=fingerprint.path, twins=fingerprint.twins)

    def matching(self, clues: tuple[str, ...], limit: int = NO_LIMIT) -> list[str]:
        """The paths of the files that a search for these clues finds. A limit of -1 is none."""
        sql = """SELECT path FROM keyword_index k CROSS JOIN notes n ON n.id = k.rowid
                 WHERE keyword_index MATCH ? LIMIT ?"""
        return self._paths(sql, clue_query(clues), limit)

    def matches(self, clues: tuple[str, ...], path: str) -> bool:
        """Whether a search for these clues would find this file."""
        sql = (
            "SELECT 1 FROM keyword_index WHERE keyword_index MATCH ? AND rowid = (SELECT id FROM notes WHERE path = ?)"
        )
        return bool(self._rows(sql, clue_query(clues), path))

    def _look_alikes(self, path: str, clues: tuple[str, ...]) -> list[str]:
        """The other files that have the most of a file's clues."""
        shared = Counter(other for clue in clues for other in self._holders(clue))
        del shared[path]
        return sorted(shared, key=lambda other: (-shared[other], other))[:_LOOK_ALIKES]

    def _twins(self, file_hash: str | None, text: Text, others: Iterable[str]) -> set[str]:
        """The first files that have these bytes, and those of the others that have these words."""
        sql = "SELECT path FROM files WHERE hash = ? ORDER BY path LIMIT ?"
        twins = set(self._paths(sql, file_hash, MAX_TWINS + 1))  # the file itself may be one
        if text.letters:
            twins.update(other for other in others if self.text(other).letters == text.letters)
        return twins

    def _clues(self, path: str, others: Iterable[str]) -> tuple[str, ...]:
        """The rarest of a file's words that the others lack. Where none is rare, the longest."""
        text = self.text(path)
        own_words = text.words.difference(*(self.text(other).words for other in others if other != path))
        longest = sorted(own_words, key=lambda word: (-len(word), word))[:_PROBED_WORDS]
        names = [name for name in text.names if name in own_words and name not in longest][:_PROBED_WORDS]

        def holder_count(word: str) -> int:
            return len(self._holders(word)) or _COMMON + 1

        rarest_first = sorted(longest + names, key=holder_count)
        return tuple(rarest_first[:_CLUES])

    def _find_holders(self, word: str) -> list[str]:
        """The files that have a word, and none if it is common."""
        found = self.matching((word,), limit=_COMMON + 1)
        return found if len(found) <= _COMMON else []

    def _neighbours(self, type_name: str, path: str) -> list[str]:
        """The primary files of the entities whose ids sort just before and just after this path."""
        of_type = "SELECT entity_id FROM entity_notes WHERE entity_type = ?"
        before = self._paths(f"{of_type} AND entity_id < ? ORDER BY 1 DESC LIMIT ?", type_name, path, _NEIGHBOURS)
        after = self._paths(f"{of_type} AND entity_id > ? ORDER BY 1 ASC LIMIT ?", type_name, path, _NEIGHBOURS)
        sql = f"SELECT path FROM entity_notes WHERE entity_type = ? AND entity_id {IN_LIST} AND role = 'primary'"
        return self._paths(sql, type_name, json_list(before + after))

    @cached_property
    def _templates(self) -> list[str]:
        return self._paths("SELECT path FROM notes WHERE is_template ORDER BY path LIMIT ?", _TEMPLATES)

    def _read(self, path: str) -> Text:
        found = self._rows("SELECT text FROM notes JOIN note_texts USING (id) WHERE path = ?", path)
        return Text(found[0][0] if found else "", is_attachment=is_attachment(path))

    def _paths(self, sql: str, *parameters: Any) -> list[str]:
        return [path for (path,) in self._rows(sql, *parameters)]

    def _rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()


def _company(text: Text, contrasted: list[Text], *, has_neighbours: bool) -> Company:
    """What a text was set against."""
    if any(share(text.phrases, other.phrases) >= _FORM_SHARE for other in contrasted):
        return "form"
    return "others" if has_neighbours else "alone"


def _sample(phrases: set[str]) -> tuple[str, ...]:
    """Some of the phrases, chosen by their checksums: from all over the text, and the same on any machine."""
    return tuple(sorted(phrases, key=lambda phrase: (crc32(phrase.encode()), phrase))[:_PHRASES])
