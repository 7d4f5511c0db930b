"""Looking up in a generation what it holds of each decided document."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint, Likeness, likeness
from pipelines.publish.decisions.likenesses import update_likenesses
from pipelines.publish.decisions.recognition import DocumentTraces, Recognition, recognise

Sought = tuple[str, Fingerprint]  # with the name of its type


class Whereabouts:
    """Where each document is, once the notes of a generation are written."""

    def __init__(
        self, writer: Writer, sought: Collection[Sought], changed: Collection[str], unread: Mapping[str, str | None]
    ) -> None:
        """`unread` has the hash of each attachment that is yet to be read, if that is known."""
        self._writer = writer
        self._unread = unread
        self._documents = Documents(writer.connection)
        self._hashes = self._hashes_of({document for _, document in sought})
        self._by_hash = defaultdict(set)
        for path, content in self._hashes.items():
            self._by_hash[content].add(path)
        altered = {document for _, document in sought if not self._is_intact(document)}
        keys = {document: document.key for document in altered if document.length}
        by_key = update_likenesses(writer, self._documents, {key: found for found, key in keys.items()}, changed)
        self._likenesses = {document: by_key[key] for document, key in keys.items()}
        self._moved_away = defaultdict(set)  # by hash, the paths at which it was decided and no longer is
        for document in altered:
            self._moved_away[document.hash].add(document.path)
        self._owners = self._owners_of({*self._hashes, *(path for found in by_key.values() for path in found)})
        self.verdicts = {(type_name, document): self._verdict(type_name, document) for type_name, document in sought}

    def entities(self, type_name: str, path: str) -> list[str]:
        """The ids of those that a file belongs to. It may have got an id, or a note of its own."""
        return self._owners.get((type_name, path), [])

    def _is_intact(self, document: Fingerprint) -> bool:
        return document.path in self._hashes and self._hashes[document.path] == document.hash

    def _verdict(self, type_name: str, document: Fingerprint) -> Recognition:
        is_name_in_use = bool(self.entities(type_name, document.path))
        if is_name_in_use and self._is_intact(document):
            return Recognition(document.path)
        if document.path in self._unread:
            return Recognition()
        found = self._likenesses.get(document, {})
        likenesses = {path: found[path] for path in found if self.entities(type_name, path)}
        strays = {path: found[path] for path in found.keys() - likenesses.keys()}
        same_bytes = self._by_hash[document.hash] if document.hash else set()
        copies = {path for path in same_bytes if self.entities(type_name, path)}
        copies.update(path for path in likenesses if likenesses[path].is_same)
        if copies and document.letters is None:
            document, likenesses = self._with_text_of(type_name, document, min(copies))
        if is_name_in_use and self._is_taken_over(document, likenesses.get(document.path)):
            is_name_in_use = False
        text = self._documents.text
        has_only_grown = bool(copies) and is_name_in_use and text(min(copies)).words <= text(document.path).words
        return recognise(document, DocumentTraces(is_name_in_use, copies, likenesses, has_only_grown, strays))

    def _with_text_of(
        self, type_name: str, document: Fingerprint, copy: str
    ) -> tuple[Fingerprint, dict[str, Likeness]]:
        """A decision that records no text is compared by that of a file with its bytes."""
        if not self.entities(type_name, document.path):
            return document, {}
        document = self._documents.as_copied(type_name, document, copy)
        return document, {document.path: likeness(document, self._documents.text(document.path))}

    def _is_taken_over(self, document: Fingerprint, found: Likeness | None) -> bool:
        """Whether a document that was decided elsewhere has moved to the name of one that has little to be known by."""
        if found and not (document.is_blank or document.twins):
            return False
        return bool(self._moved_away[self._hashes[document.path]] - {document.path})

    def _hashes_of(self, documents: Collection[Fingerprint]) -> dict[str, str | None]:
        """Of the files that have the path or the bytes of any."""
        sql = (
            f"SELECT path, hash FROM files WHERE path {IN_LIST} UNION SELECT path, hash FROM files WHERE hash {IN_LIST}"
        )
        paths = json_list({document.path for document in documents})
        hashes = json_list({document.hash for document in documents if document.hash})
        return dict(self._writer.rows(sql, [paths, hashes])) | {
            path: content or "unread" for path, content in self._unread.items()
        }

    def _owners_of(self, paths: Collection[str]) -> dict[tuple[str, str], list[str]]:
        sql = f"""SELECT entity_type, path, entity_id FROM _members WHERE path {IN_LIST}
                  UNION SELECT entity_type, path, entity_id FROM _attached WHERE path {IN_LIST} ORDER BY 3"""
        owners = defaultdict(list)
        for type_name, path, entity_id in self._writer.rows(sql, [json_list(paths)] * 2):
            owners[type_name, path].append(entity_id)
        return owners
