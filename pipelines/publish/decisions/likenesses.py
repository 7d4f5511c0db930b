"""Which files resemble each decided document that is no longer as it was.

The table `_likenesses` keeps this from one generation to the next, so a run compares only what has changed.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.schema.tables import LikenessRow
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint, Likeness, likeness
from index_store.vault.listing import is_attachment

RESEMBLES = 0.4  # the share of a document's own phrases from which a file elsewhere may be it
_SEARCHED = ""  # in place of a path: the row which says that a fingerprint was searched for
_NOTHING = Likeness(0.0, 0.0, 0.0, is_whole=False, is_same=False)


def update_likenesses(
    writer: Writer, documents: Documents, sought: Mapping[str, Fingerprint], changed: Collection[str]
) -> dict[str, dict[str, Likeness]]:
    """Brings the table up to date, and returns each likeness by the fingerprint's key and then the file's path.

    `sought` has the fingerprints by key. `changed` are the files that this generation wrote.
    """
    searched = {key for (key,) in writer.rows("SELECT fingerprint FROM _likenesses WHERE path = ?", [_SEARCHED])}
    kept = searched & sought.keys()
    if len(changed) > len(kept):  # searching again is then less work than reading each changed file
        kept = set()
    writer.rows(f"DELETE FROM _likenesses WHERE fingerprint {IN_LIST}", [json_list(searched - kept)])
    rows = []
    for key in sought.keys() - kept:
        rows += _search(documents, key, sought[key])
    if kept and changed:
        writer.rows(f"DELETE FROM _likenesses WHERE path {IN_LIST}", [json_list(changed)])
        rows += _of_changed_files(documents, {key: sought[key] for key in kept}, changed)
    writer.insert("_likenesses", rows)

    found: dict[str, dict[str, Likeness]] = {key: {} for key in sought}
    for key, path, *shares in writer.rows("SELECT * FROM _likenesses WHERE path != ?", [_SEARCHED]):
        found[key][path] = Likeness(*shares)
    return found


def _search(documents: Documents, key: str, fingerprint: Fingerprint) -> list[LikenessRow]:
    """A fingerprint's rows, from the file at its path and those that have its clues. The first marks it as searched."""
    rows = [LikenessRow(key, _SEARCHED, *_NOTHING)]
    paths = {fingerprint.path}
    if _is_searchable(fingerprint):
        paths.update(documents.matching(fingerprint.clues))
    for path in paths:
        if row := _row_if_alike(documents, key, fingerprint, path):
            rows.append(row)
    return rows


def _of_changed_files(
    documents: Documents, sought: Mapping[str, Fingerprint], changed: Collection[str]
) -> list[LikenessRow]:
    """The rows that `_search` would give these files, without a search of the vault for each fingerprint."""
    keys_by_path = defaultdict(set)
    keys_by_clue = defaultdict(set)
    for key, fingerprint in sought.items():
        keys_by_path[fingerprint.path].add(key)
        if _is_searchable(fingerprint):
            for clue in fingerprint.clues:
                keys_by_clue[clue].add(key)
    rows = []
    for path in changed:
        keys = set(keys_by_path[path])
        for clue in documents.text(path).words & keys_by_clue.keys():
            keys |= keys_by_clue[clue]
        for key in keys:
            fingerprint = sought[key]
            row = _row_if_alike(documents, key, fingerprint, path)
            if row and (path == fingerprint.path or documents.matches(fingerprint.clues, path)):
                rows.append(row)
    return rows


def _is_searchable(fingerprint: Fingerprint) -> bool:
    return not (fingerprint.is_common or fingerprint.is_blank)


def _row_if_alike(documents: Documents, key: str, fingerprint: Fingerprint, path: str) -> LikenessRow | None:
    """A file's row, if it has the document's path or resembles it. A note is never compared with an attachment."""
    if is_attachment(path) != is_attachment(fingerprint.path):
        return None
    text = documents.text(path)
    if not text.letters:
        return None
    found = likeness(fingerprint, text)
    resembles = found.clues > 0 and (found.is_whole or found.phrases >= RESEMBLES)
    if resembles or path == fingerprint.path:
        return LikenessRow(key, path, *found)
    return None
