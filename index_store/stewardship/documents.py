"""The published files as documents: their texts, their look-alikes, and their fingerprints."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from index_store.disk.sql import IN_LIST, json_list
from index_store.stewardship.fingerprints import Company, Fingerprint, Text, clue_query, share
from index_store.vault.listing import is_attachment
from ontology_packs.names import digest

MAX_TWINS = 20  # that a fingerprint lists. One that lists so many may have had more
_PHRASES = 24
_NAMES = 16
_CLUES = 6
_PROBED_WORDS = 24
_COMMON = 20  # files, from which a word is no longer rare
_NEIGHBOURS = 3  # on each side, by path
_LOOK_ALIKES = 4
_TEMPLATES = 50
_FORM_SHARE = 0.2  # of a text's phrases, from which another that has them shows its form


class Documents:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.text = lru_cache(maxsize=128)(self._read)
        self._holders = lru_cache(maxsize=50_000)(self._find_holders)

    def fingerprint(self, type_name: str, path: str) -> Fingerprint:
        """Compares the file with a bounded number of others, however large the vault."""
        [(content,)] = self._rows("SELECT hash FROM files WHERE path = ?", path)
        text = self.text(path)
        if not text.letters and is_attachment(path):  # it is not read, so only its bytes are known
            return Fingerprint(path=path, hash=content)
        twins = set(self._paths("SELECT path FROM files WHERE hash = ? ORDER BY path LIMIT ?", content, MAX_TWINS + 1))
        peers = self._neighbours(type_name, path)
        others = {*peers, *self._templates}
        # The neighbours tell which words are worth a search, and the search finds look-alikes that lie elsewhere.
        sharing = Counter(other for word in self._clues(path, others) for other in self._holders(word))
        del sharing[path]
        others.update(sorted(sharing, key=lambda other: (-sharing[other], other))[:_LOOK_ALIKES])
        twins.update(other for other in others if text.letters and self.text(other).letters == text.letters)
        unlike = [self.text(other) for other in others - twins.difference(self._templates) - {path}]
        own = text.phrases.difference(*(other.phrases for other in unlike))
        own_words = text.words.difference(*(other.words for other in unlike))
        company: Company = "others" if set(peers) - twins else "alone"
        if any(share(text.phrases, other.phrases) >= _FORM_SHARE for other in unlike):
            company = "form"
        clues = self._clues(path, others - twins)
        return Fingerprint(
            path=path,
            hash=content,
            letters=digest(text.letters),
            length=len(text.letters),
            company=company,
            phrases=_sample(own or text.phrases),
            names=tuple(name for name in text.names if name in own_words)[:_NAMES],
            clues=clues,
            is_sampled=len(own) > _PHRASES,
            is_common=not clues or len(self.matching(clues, limit=_COMMON + 1)) > _COMMON,
            is_blank=not own,
            twins=tuple(sorted(twins - {path})[:MAX_TWINS]),
        )

    def as_copied(self, type_name: str, fingerprint: Fingerprint, copy: str) -> Fingerprint:
        """A fingerprint that has no text, with that of a file that has its bytes."""
        return replace(self.fingerprint(type_name, copy), path=fingerprint.path, twins=fingerprint.twins)

    def matching(self, clues: tuple[str, ...], limit: int = -1) -> list[str]:
        sql = """SELECT path FROM keyword_index k CROSS JOIN notes n ON n.id = k.rowid
                 WHERE keyword_index MATCH ? LIMIT ?"""
        return self._paths(sql, clue_query(clues), limit)

    def matches(self, clues: tuple[str, ...], path: str) -> bool:
        sql = (
            "SELECT 1 FROM keyword_index WHERE keyword_index MATCH ? AND rowid = (SELECT id FROM notes WHERE path = ?)"
        )
        return bool(self._rows(sql, clue_query(clues), path))

    def _clues(self, path: str, others: Iterable[str]) -> tuple[str, ...]:
        """The rarest of its words that the others lack. Where none is rare, the longest."""
        text = self.text(path)
        own = text.words.difference(*(self.text(other).words for other in others if other != path))
        probed = sorted(own, key=lambda word: (-len(word), word))[: _PROBED_WORDS // 2]
        probed += [name for name in text.names if name in own and name not in probed][: _PROBED_WORDS // 2]

        def rarity(word: str) -> int:
            return len(self._holders(word)) or _COMMON + 1

        return tuple(sorted(probed, key=rarity)[:_CLUES])

    def _find_holders(self, word: str) -> list[str]:
        """The files that have a word, and none if it is common."""
        found = self.matching((word,), limit=_COMMON + 1)
        return found if len(found) <= _COMMON else []

    def _neighbours(self, type_name: str, path: str) -> list[str]:
        sql = "SELECT entity_id FROM entity_notes WHERE entity_type = ? AND entity_id {} ? ORDER BY 1 {} LIMIT ?"
        before = self._paths(sql.format("<", "DESC"), type_name, path, _NEIGHBOURS)
        after = self._paths(sql.format(">", "ASC"), type_name, path, _NEIGHBOURS)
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


def _sample(phrases: set[str]) -> tuple[str, ...]:
    """Spread evenly over the text, and the same on any machine."""
    return tuple(sorted(phrases, key=lambda phrase: (crc32(phrase.encode()), phrase))[:_PHRASES])
