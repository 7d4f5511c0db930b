"""Telling a renamed file from one that went and another that came, so that its changes stay together in the history."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from posixpath import basename

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stores.cache import Cache, StagedFile
from pipelines.stages.reading.encoding import decode_note
from pipelines.stages.reading.parsed import parsed_of

_COMPARED = 50  # files each way, whose text is compared because they were edited as well
# Shares of a note's own lines that must still be there, for a file to be that note.
_KEPT_ELSEWHERE = 0.8
_KEPT_IN_PLACE = 0.5

_Hashes = dict[str, str | None]  # by path


def find_renames(cache: Cache, writer: Writer, removed: Sequence[str], changed: Sequence[str]) -> dict[str, str]:
    """The new path by the old, of each renamed file whose path is an entity's id. Call it before either is written."""
    gone = _published_hashes(writer, removed)
    rewritten = _published_hashes(writer, changed)
    if not (gone or rewritten):
        return {}
    known = {path for (path,) in writer.rows(f"SELECT path FROM files WHERE path {IN_LIST}", [json_list(changed)])}
    come = {file.path: file for file in cache.members(set(changed) - known) if file.entity_id == file.path}
    gone |= _displaced(cache, writer, rewritten, come)

    renames: dict[str, str] = {}
    for key_of in (_bytes_and_name, _bytes):  # the surest first
        old_keys = {path: key_of(path, file_hash) for path, file_hash in gone.items() if file_hash}
        new_keys = {path: key_of(path, file.hash) for path, file in come.items()}
        for old, new in sole_pairs(old_keys, new_keys):
            renames[old] = new
            del gone[old]
            del come[new]
    missing = [path for path in gone if path not in rewritten]
    if missing and come and max(len(missing), len(come)) <= _COMPARED:
        renames |= _renamed_and_edited(cache, writer, missing, list(come.values()))
    return renames


def sole_pairs(old_keys: Mapping[str, Hashable], new_keys: Mapping[str, Hashable]) -> list[tuple[str, str]]:
    """Each old path and new path that share a key which no other path has. The key None pairs nothing."""
    old_uses = Counter(old_keys.values())
    new_uses = Counter(new_keys.values())
    new_by_key = {key: path for path, key in new_keys.items()}
    return [
        (path, new_by_key[key])
        for path, key in old_keys.items()
        if key is not None and old_uses[key] == 1 and new_uses[key] == 1
    ]


def _bytes_and_name(path: str, file_hash: str | None) -> Hashable:
    return file_hash, basename(path)


def _bytes(path: str, file_hash: str | None) -> Hashable:
    return file_hash


def _published_hashes(writer: Writer, paths: Sequence[str]) -> _Hashes:
    """The last generation's hash of each of these files whose path is an entity's id."""
    sql = f"SELECT path, hash FROM entity_notes JOIN files USING (path) WHERE path {IN_LIST} AND entity_id = path"
    return dict(writer.rows(sql, [json_list(paths)]))


def _displaced(cache: Cache, writer: Writer, rewritten: _Hashes, come: Mapping[str, StagedFile]) -> _Hashes:
    """Those of the rewritten notes that have moved away, while another took their name.

    Their old bytes are at a new path, and little of their text is at the old. Otherwise they were copied and edited.
    """
    arrived = {file.hash for file in come.values()}
    copied = [path for path, file_hash in rewritten.items() if file_hash in arrived]
    if not copied:
        return {}
    old = _published_lines(writer, copied)
    new = _staged_lines(cache, cache.members(set(copied)))
    form = _form_lines(writer, copied)
    return {path: rewritten[path] for path in new if not _is_mostly_kept(old[path] - form, new[path], _KEPT_IN_PLACE)}


def _renamed_and_edited(cache: Cache, writer: Writer, gone: list[str], come: list[StagedFile]) -> dict[str, str]:
    """The new path by the old, of each note whose own lines are mostly found in one new note, and in no other.

    It compares only notes, and only whole lines: two contracts on one form share nearly all their words.
    """
    new = _staged_lines(cache, come)
    form = _form_lines(writer, gone)
    # With no other note of the type, nothing tells its form from what was filled in, so every line must be kept.
    share = _KEPT_ELSEWHERE if form else 1
    pairs = []
    for old_path, lines in _published_lines(writer, gone).items():
        if own_lines := lines - form:
            pairs += [(old_path, new_path) for new_path in new if _is_mostly_kept(own_lines, new[new_path], share)]
    uses = Counter(path for pair in pairs for path in pair)
    return {old_path: new_path for old_path, new_path in pairs if uses[old_path] == 1 and uses[new_path] == 1}


def _is_mostly_kept(old: set[str], new: set[str], share: float) -> bool:
    return len(old & new) >= share * len(old)


def _form_lines(writer: Writer, paths: list[str]) -> set[str]:
    """The lines of other notes of their types, which may come from a template."""
    sql = f"""SELECT path FROM entity_notes JOIN notes USING (path) WHERE attachment ISNULL AND path NOT {IN_LIST}
              AND entity_type IN (SELECT entity_type FROM entity_notes WHERE path {IN_LIST}) LIMIT {_COMPARED}"""
    listed = json_list(paths)
    others = [path for (path,) in writer.rows(sql, [listed, listed])]
    return set().union(*_published_lines(writer, others).values())


def _published_lines(writer: Writer, paths: list[str]) -> dict[str, set[str]]:
    """Each file's lines as the last generation has them."""
    sql = f"SELECT path, text FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    return {path: _lines(text) for path, text in writer.rows(sql, [json_list(paths)])}


def _staged_lines(cache: Cache, files: list[StagedFile]) -> dict[str, set[str]]:
    """Each note's lines as they are now. Attachments are left out."""
    notes = [file for file in files if file.is_parsed_note]
    return {
        file.path: _lines(decode_note(parsed).text)
        for file, parsed in zip(notes, parsed_of(cache, notes), strict=True)
        if parsed
    }


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {"", "---"}
