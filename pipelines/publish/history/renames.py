"""Telling a renamed file from one that went and another that came, so that its changes stay together in the history."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stores.cache import Cache, StagedFile
from pipelines.stages.reading.encoding import decode_note
from pipelines.stages.reading.parsed import parsed_of

_COMPARED = 50  # files each way, whose text is compared because they were edited as well
_ALIKE, _BARELY = 0.8, 0.5  # shares of a note's own lines that are still there


def find_renames(cache: Cache, writer: Writer, removed: Sequence[str], changed: Sequence[str]) -> dict[str, str]:
    """The new path by the old. Call it before either is written."""
    sql = f"SELECT path, hash FROM entity_notes JOIN files USING (path) WHERE path {IN_LIST} AND entity_id = path"
    gone, rewritten = (dict(writer.rows(sql, [json_list(paths)])) for paths in (removed, changed))
    if not (gone or rewritten):
        return {}
    known = {path for (path,) in writer.rows(f"SELECT path FROM files WHERE path {IN_LIST}", [json_list(changed)])}
    come = {file.path: file for file in cache.members(set(changed) - known) if file.entity_id == file.path}
    # A note may move away while another takes its name. A copy, made before the note was edited, is no such move.
    arrived = {file.hash for file in come.values()}
    if copied := [path for path, content in rewritten.items() if content in arrived]:
        old, new = _published_lines(writer, copied), _staged_lines(cache, cache.members(set(copied)))
        form = _form_lines(writer, copied)
        gone |= {path: rewritten[path] for path in new if not _is_mostly_kept(old[path] - form, new[path], _BARELY)}
    renames: dict[str, str] = {}

    def pair(key: Callable[[str, str | None], Hashable]) -> None:
        """Pairs the files that are alone with their key on both sides."""
        old = {path: key(path, content) for path, content in gone.items() if content}
        new = {key(path, file.hash): path for path, file in come.items()}
        uses = Counter([*old.values(), *(key(path, file.hash) for path, file in come.items())])
        for path, own in old.items():
            if own in new and uses[own] == 2:
                renames[path] = come.pop(new[own]).path
                del gone[path]

    pair(lambda path, content: (content, path.rpartition("/")[2]))
    pair(lambda path, content: content)
    missing = [path for path in gone if path not in rewritten]
    if missing and come and max(len(missing), len(come)) <= _COMPARED:
        renames |= _edited(cache, writer, missing, list(come.values()))
    return renames


def _edited(cache: Cache, writer: Writer, gone: list[str], come: list[StagedFile]) -> dict[str, str]:
    """Only notes, and only by whole lines: two contracts on one form share nearly all their words."""
    old, new, form = _published_lines(writer, gone), _staged_lines(cache, come), _form_lines(writer, gone)
    share = _ALIKE if form else 1  # with no other note of the type, nothing tells its form from what was filled in
    pairs = [(a, b) for a in old for b in new if old[a] - form and _is_mostly_kept(old[a] - form, new[b], share)]
    uses = Counter(path for both in pairs for path in both)
    return {a: b for a, b in pairs if uses[a] == uses[b] == 1}


def _is_mostly_kept(old: set[str], new: set[str], share: float) -> bool:
    return len(old & new) >= share * len(old)


def _form_lines(writer: Writer, paths: list[str]) -> set[str]:
    """The lines of other notes of their types, which may come from a template."""
    sql = f"""SELECT path FROM entity_notes JOIN notes USING (path) WHERE attachment ISNULL AND path NOT {IN_LIST}
              AND entity_type IN (SELECT entity_type FROM entity_notes WHERE path {IN_LIST}) LIMIT {_COMPARED}"""
    others = [path for (path,) in writer.rows(sql, [json_list(paths)] * 2)]
    return set().union(*_published_lines(writer, others).values())


def _published_lines(writer: Writer, paths: list[str]) -> dict[str, set[str]]:
    sql = f"SELECT path, text FROM notes JOIN note_texts USING (id) WHERE path {IN_LIST}"
    return {path: _lines(text) for path, text in writer.rows(sql, [json_list(paths)])}


def _staged_lines(cache: Cache, files: list[StagedFile]) -> dict[str, set[str]]:
    notes = [file for file in files if file.membership]
    return {f.path: _lines(decode_note(n).text) for f, n in zip(notes, parsed_of(cache, notes), strict=True) if n}


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {"", "---"}
