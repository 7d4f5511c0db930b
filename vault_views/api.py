"""The calls behind every door."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime, tzinfo
from typing import Protocol, get_args
from zoneinfo import ZoneInfo

from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Snapshot
from index_store.reads.freshness import changed_notes
from index_store.vault.listing import list_vault
from ontology_packs.confidence import Confidence, State
from ontology_packs.errors import BadUserInput, shorten, unknown
from ontology_packs.expressions.limits import limited
from vault_views.blocks import blocks_of
from vault_views.cells import Style, well_formed, written
from vault_views.entity_values import EntityValues, first_few
from vault_views.files import Vault
from vault_views.hosts import embedding, is_about_this, speaks_of_this
from vault_views.mistakes import NAME_THIS
from vault_views.result import (
    BaseFile,
    NoteWithViews,
    ViewFreshness,
    ViewList,
    ViewName,
    ViewResult,
    ViewTable,
)
from vault_views.running import BlockRun, ViewRunner, is_base

_MOST_OFFERED_KEYS = 10
_WITH_INVALID_FRONTMATTER = "SELECT DISTINCT path FROM findings WHERE kind = 'invalid_frontmatter' ORDER BY path"


class Memory(Protocol):
    """An open `Recall`."""

    def snapshot(self) -> AbstractContextManager[Snapshot]: ...


def run_view(
    memory: Memory,
    file: str | None = None,
    *,
    view: str | None = None,
    dql: str | None = None,
    base: str | None = None,
    this: str | None = None,
    now: str | datetime | None = None,
    confidence: str = "EXTRACTED",
    limit: int | None = None,
    style: Style = "json",
) -> ViewResult:
    """Runs one of: `file`, a `.base` file or a note in the vault; `dql`, a Dataview query; `base`, a base's YAML.

    `view` names one of a base's views, by default the first. `this` is the note that the query stands in, by default
    `file`. At a `confidence` of INFERRED, a typed note's entity fills in the properties that the note lacks, and a
    steward's correction replaces one that it has. `limit` cuts the rows, and sets `truncated`.

    A cell is None, a boolean, a number, text, or a list or dict of cells; one that failed is `{"error": message}`.
    `style` spells the rest. In `json` a link is `[[path.md]]` and a date is ISO. In `plain` a link is its name and a
    date is local. In `markdown` a link is `[[path.md|name]]`, dates read as in Obsidian, and `as_markdown` takes it.

    A note gives `kind` "note", its `markdown` with the results in place, and a table or an `error` for each of its
    `blocks`. Show `remarks(result)` with the rows, and with each block's: they say what may be missing. `flat_table`
    makes a base's groups a column. Raises `BadUserInput` for a query that cannot run.
    """
    if [file, dql, base].count(None) != 2:
        raise BadUserInput("Give one thing to run: a .base file or a note, or else a Dataview query.")
    file, dql, base, this = (text and well_formed(text) for text in (file, dql, base, this))
    with _opened(memory, now, confidence) as vault:
        runner = ViewRunner(vault)
        path = None if file is None else runner.find(file)
        this = runner.find(this) if this else path
        if path and is_base(path):
            base = runner.base_text(path)
            view = view or _view_in_link(file or "")
        if base is None and view is not None:
            raise BadUserInput("Only a base has views to choose from.")
        markdown = None
        blocks = []
        if base is not None:
            table = written(runner.base(base, view, this), vault, style, limit)
        elif dql is not None:
            table = written(runner.query(dql, this), vault, style, limit)
        elif path and this and path in vault.notes:
            results = runner.note(path, this, style, limit)
            table = ViewTable(kind="note")
            blocks = [run.result for run in results]
            markdown = _with_results(vault.file(path).text, 0, results)
        else:
            raise BadUserInput(f"{path} is neither a note nor a .base file.")
        lacks_this = any(NAME_THIS in note for note in table.notes)
        if path and lacks_this and (hosts := _hosts(vault, path, view)):
            table.notes.append(f"It is embedded in {first_few(hosts)}.")
        freshness = _freshness(vault.snapshot)
        table.notes += _remarks_on_missing_values(vault, freshness)
        table.notes += _offer_of_inferred_values(vault)
        return ViewResult(**dict(table), markdown=markdown, blocks=blocks, freshness=freshness)


def note_with_results(memory: Memory, path: str, part: str, line: int, column: int, limit: int) -> str:
    """`part` of a note, which starts at this line and column, with each query in it replaced by its result."""
    with _opened(memory, None, "EXTRACTED") as vault:
        lines_before = vault.file(path).text.split("\n")[: line - 1]
        start = sum(len(text) + 1 for text in lines_before) + column - 1
        results = ViewRunner(vault).note(path, path, "markdown", limit, (start, start + len(part)))
        remarks = _remarks_on_missing_values(vault, _freshness(vault.snapshot)) if results else []
        return "\n\n".join([_with_results(part, start, results), *remarks])


def hosts_of(
    memory: Memory, file: str | None = None, *, view: str | None = None, dql: str | None = None
) -> list[str] | None:
    """The notes that embed a view which needs `this`, to run it from. None if it needs no such note."""
    if file is None:
        return [] if speaks_of_this(dql or "") else None
    with _opened(memory, None, "EXTRACTED") as vault:
        path = ViewRunner(vault).find(well_formed(file))
        return _hosts(vault, path, view or _view_in_link(file)) if is_base(path) else None


def _hosts(vault: Vault, path: str, name: str | None) -> list[str] | None:
    from vault_views.bases.definition import read_base

    base = read_base(ViewRunner(vault).base_text(path))
    view = base.view(name)
    return embedding(vault, path, base, view) if is_about_this(base, view) else None


def list_views(memory: Memory) -> ViewList:
    """The vault's `.base` files as they are now, each with its views, and the indexed notes that hold queries.

    Pass an entry's `path`, and a view's `name`, to `run_view`.
    """
    from vault_views.bases.definition import read_base

    with _opened(memory, None, "EXTRACTED") as vault:
        locations = vault.snapshot.locations
        bases = []
        for path in sorted(filter(is_base, list_vault(locations, load_settings(locations)).others)):
            try:
                if vault.is_other_file(path):
                    base = read_base(ViewRunner(vault).base_text(path))
                    views = [ViewName(name=view.name, type=view.type) for view in base.views]
                    bases.append(BaseFile(path=path, views=views))
            except BadUserInput as error:
                bases.append(BaseFile(path=path, error=str(error)))
        notes = [
            NoteWithViews(path=path, kinds=[block.kind for block in blocks_of(vault.file(path))])
            for (path,) in vault.snapshot.rows("SELECT path FROM _outlines WHERE has_views ORDER BY path")
        ]
        return ViewList(bases=bases, notes=notes)


@contextmanager
def _opened(memory: Memory, now: str | datetime | None, confidence: str) -> Iterator[Vault]:
    """The vault as one generation has it, with the limits on a view's work in force."""
    if confidence.upper() not in get_args(Confidence):
        raise unknown("confidence", "level", confidence, get_args(Confidence))
    moment = _moment(now, _zone())
    with memory.snapshot() as snapshot, limited():
        try:
            yield Vault(snapshot, moment, State[confidence.upper()])
        except (RecursionError, ArithmeticError):  # in ordering or grouping by a value that an expression made
            raise BadUserInput("The view makes a value that is too large or nested too deeply.") from None


def _zone() -> tzinfo:
    """The user's time zone."""
    try:
        return ZoneInfo(os.environ.get("TZ", "").removeprefix(":"))
    except (KeyError, ValueError, OSError):
        from dateutil import tz

        return tz.gettz() or tz.tzlocal()


def _moment(now: str | datetime | None, zone: tzinfo) -> datetime:
    """The time at which a view runs, in the user's zone. As in JavaScript, it has whole milliseconds."""
    try:
        given = datetime.fromisoformat(now) if isinstance(now, str) else now
        given = given or datetime.now(zone)
        given = given.replace(microsecond=given.microsecond // 1000 * 1000)
        return given.astimezone(zone) if given.tzinfo else given.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        raise BadUserInput(f"now: {shorten(str(now))!r} is not a time such as 2026-03-09T14:30:00Z.") from None


def _view_in_link(file: str) -> str | None:
    """The view that a link names, as `Books.base#Unread` does."""
    return file.partition(".base#")[2].removesuffix("]]").partition("|")[0] or None


def _with_results(text: str, offset: int, runs: list[BlockRun]) -> str:
    """The text with each query replaced by its result. `offset` is where the text starts in its note."""
    parts = []
    position = 0
    for run in runs:
        parts.append(text[position : max(0, run.block.start - offset)])
        parts.append(run.markdown)
        position = run.block.end - offset
    parts.append(text[position:])
    return "".join(parts)


def _freshness(snapshot: Snapshot) -> ViewFreshness:
    publication = snapshot.publication
    return ViewFreshness(
        indexed_at=publication.indexed_at,
        changed_notes=len(changed_notes(snapshot)),
        unreadable_notes=publication.unreadable,
        pending_files=sum(publication.pending.values()),
    )


def _remarks_on_missing_values(vault: Vault, freshness: ViewFreshness) -> Iterator[str]:
    """Sentences on what the rows may lack, or may show otherwise than the notes do."""

    def files(count: int) -> str:
        return f"{count:,} {'file' if count == 1 else 'files'}"

    if freshness.changed_notes:
        yield f"{files(freshness.changed_notes)} changed since indexing. Run `ontovault index`."
    if freshness.unreadable_notes:
        yield f"{files(freshness.unreadable_notes)} could not be read in full. `ontovault status` says which."
    if broken := [path for (path,) in vault.snapshot.rows(_WITH_INVALID_FRONTMATTER)]:
        yield (
            f"Properties may be missing for {files(len(broken))} with invalid frontmatter, such as {broken[0]}. "
            "`ontovault audit` says where."
        )
    yield from vault.corrections.remarks()
    if vault.entities:
        if freshness.pending_files:
            yield f"{files(freshness.pending_files)} still to be read by a slow stage, so values may be missing."
        yield from vault.entities.doubts()


def _offer_of_inferred_values(vault: Vault) -> Iterator[str]:
    """A sentence on the properties that the view found empty, and that a lower confidence would fill."""
    inferred = EntityValues(vault.snapshot, State.INFERRED, vault.now.date().isoformat())
    if keys := inferred.offered(vault.lacked):
        named = ", ".join(keys[:_MOST_OFFERED_KEYS])
        yield f"With confidence INFERRED, files that lack these properties get values: {named}."
