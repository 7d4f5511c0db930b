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
    """By a fingerprint's key and a file's path. `changed` are the files that this generation wrote."""
    searched = {key for (key,) in writer.rows("SELECT fingerprint FROM _likenesses WHERE path = ?", [_SEARCHED])}
    kept = searched & sought.keys()
    if len(changed) > len(kept):  # searching again is then less work than reading each changed file
        kept = set()
    writer.rows(f"DELETE FROM _likenesses WHERE fingerprint {IN_LIST}", [json_list(searched - kept)])
    rows = []
    for key in sought.keys() - kept:
        fingerprint = sought[key]
        rows.append(LikenessRow(key, _SEARCHED, *_NOTHING))
        matching = documents.matching(fingerprint.clues) if _is_searchable(fingerprint) else []
        for path in {fingerprint.path, *matching}:
            rows += _compared(documents, key, fingerprint, path)
    if kept and changed:
        writer.rows(f"DELETE FROM _likenesses WHERE path {IN_LIST}", [json_list(changed)])
        rows += _of_changed_files(documents, {key: sought[key] for key in kept}, changed)
    writer.insert("_likenesses", rows)
    found: dict[str, dict[str, Likeness]] = {key: {} for key in sought}
    for key, path, *shares in writer.rows("SELECT * FROM _likenesses WHERE path != ?", [_SEARCHED]):
        found[key][path] = Likeness(*shares)
    return found


def _of_changed_files(
    documents: Documents, sought: Mapping[str, Fingerprint], changed: Collection[str]
) -> list[LikenessRow]:
    """Just the rows that a search for each fingerprint would give these files."""
    by_path, by_clue = defaultdict(set), defaultdict(set)
    for key, fingerprint in sought.items():
        by_path[fingerprint.path].add(key)
        for clue in fingerprint.clues if _is_searchable(fingerprint) else ():
            by_clue[clue].add(key)
    rows = []
    for path in changed:
        sharing = {key for word in documents.text(path).words & by_clue.keys() for key in by_clue[word]}
        for key in by_path[path] | sharing:
            found = _compared(documents, key, sought[key], path)
            if found and (key in by_path[path] or documents.matches(sought[key].clues, path)):
                rows += found
    return rows


def _is_searchable(fingerprint: Fingerprint) -> bool:
    return not (fingerprint.is_common or fingerprint.is_blank)


def _compared(documents: Documents, key: str, fingerprint: Fingerprint, path: str) -> list[LikenessRow]:
    if is_attachment(path) != is_attachment(fingerprint.path) or not documents.text(path).letters:
        return []
    found = likeness(fingerprint, documents.text(path))
    if path == fingerprint.path or (found.clues and (found.is_whole or found.phrases >= RESEMBLES)):
        return [LikenessRow(key, path, *found)]
    return []
