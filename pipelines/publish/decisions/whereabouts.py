"""Looking up in a generation what it holds of each decided document."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint, Likeness, likeness
from pipelines.publish.decisions.likenesses import update_likenesses
from pipelines.publish.decisions.recognition import DocumentTraces, Recognition, recognise

Sought = tuple[str, Fingerprint]  # the name of a type, and a document of that type
_UNKNOWN_HASH = "unread"  # of an attachment that is yet to be read. It equals no document's


class Whereabouts:
    """Says in `verdicts` which file each sought document is today. Make it once the notes are written."""

    def __init__(
        self, writer: Writer, sought: Collection[Sought], changed: Collection[str], unread: Mapping[str, str | None]
    ) -> None:
        """`unread` has the hash of each attachment that is yet to be read, if that is known."""
        self._writer = writer
        self._unread = unread
        self._documents = Documents(writer.connection)
        self._hashes = self._hashes_of({document for _, document in sought})
        self._by_hash = defaultdict(set)
        for path, file_hash in self._hashes.items():
            self._by_hash[file_hash].add(path)

        altered = {document for _, document in sought if not self._is_intact(document)}
        with_text = {document.key: document for document in altered if document.length}
        likenesses_by_key = update_likenesses(writer, self._documents, with_text, changed)
        self._likenesses = {document: likenesses_by_key[key] for key, document in with_text.items()}
        self._moved_away = defaultdict(set)  # by hash, the paths at which it was decided and no longer is
        for document in altered:
            self._moved_away[document.hash].add(document.path)

        possible_paths = set(self._hashes)
        for by_path in self._likenesses.values():
            possible_paths.update(by_path)
        self._owners = self._owners_of(possible_paths)
        self.verdicts = {(type_name, document): self._verdict(type_name, document) for type_name, document in sought}

    def entities(self, type_name: str, path: str) -> list[str]:
        """The ids of the entities that a file belongs to. It may have got an id, or a note of its own."""
        return self._owners.get((type_name, path), [])

    def _is_intact(self, document: Fingerprint) -> bool:
        """Whether it still lies at its path, with its bytes."""
        return document.path in self._hashes and self._hashes[document.path] == document.hash

    def _verdict(self, type_name: str, document: Fingerprint) -> Recognition:
        """Which file a document is today, or might be."""
        is_name_in_use = bool(self.entities(type_name, document.path))
        if is_name_in_use and self._is_intact(document):
            return Recognition(document.path)
        if document.path in self._unread:
            return Recognition()
        likenesses = {}
        strays = {}
        for path, found in self._likenesses.get(document, {}).items():
            if self.entities(type_name, path):
                likenesses[path] = found
            else:
                strays[path] = found
        copies = self._copies(type_name, document, likenesses)
        if copies and document.letters is None:
            document, likenesses = self._with_text_of(type_name, document, min(copies))
        if is_name_in_use and self._is_taken_over(document, likenesses.get(document.path)):
            is_name_in_use = False
        has_only_grown = False
        if copies and is_name_in_use:
            has_only_grown = self._documents.text(min(copies)).words <= self._documents.text(document.path).words
        return recognise(document, DocumentTraces(is_name_in_use, copies, likenesses, has_only_grown, strays))

    def _copies(self, type_name: str, document: Fingerprint, likenesses: Mapping[str, Likeness]) -> set[str]:
        """The files of the type that have the document's bytes, or just its words."""
        same_bytes = self._by_hash[document.hash] if document.hash else set()
        copies = {path for path in same_bytes if self.entities(type_name, path)}
        copies.update(path for path, found in likenesses.items() if found.is_same)
        return copies

    def _with_text_of(
        self, type_name: str, document: Fingerprint, copy: str
    ) -> tuple[Fingerprint, dict[str, Likeness]]:
        """A fingerprint that records no text, filled in from a copy, and how like it the file at its path is."""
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
        """The hash, by path, of each file that has the path or the bytes of a document, or is yet to be read."""
        sql = f"""SELECT path, hash FROM files WHERE path {IN_LIST}
                  UNION SELECT path, hash FROM files WHERE hash {IN_LIST}"""
        paths = json_list({document.path for document in documents})
        hashes = json_list({document.hash for document in documents if document.hash})
        found: dict[str, str | None] = dict(self._writer.rows(sql, [paths, hashes]))
        for path, file_hash in self._unread.items():
            found[path] = file_hash or _UNKNOWN_HASH
        return found

    def _owners_of(self, paths: Collection[str]) -> dict[tuple[str, str], list[str]]:
        """The ids of the entities that these files belong to, by type and path."""
        sql = f"""SELECT entity_type, path, entity_id FROM _members WHERE path {IN_LIST}
                  UNION SELECT entity_type, path, entity_id FROM _attached WHERE path {IN_LIST} ORDER BY entity_id"""
        listed = json_list(paths)
        owners = defaultdict(list)
        for type_name, path, entity_id in self._writer.rows(sql, [listed, listed]):
            owners[type_name, path].append(entity_id)
        return owners
