"""Publishing what the stages have cached. It redoes whatever a change can affect, and no more."""

import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings
from index_store.disk.sql import IN_LIST, json_list, transaction
from index_store.generation import days
from index_store.generation.outbox import Record, add_record
from index_store.generation.snapshot import Publication, Snapshot
from index_store.generation.writer import Writer, type_versions, writing
from index_store.reads.findings import UNREADABLE_KINDS
from index_store.schema.tables import FileRow, ModelRow, NameAnswerRow
from index_store.stewardship.decisions import DecisionLog
from index_store.stewardship.name_answers import answers_in_force
from index_store.stores.cache import Cache, open_cache
from index_store.stores.history import open_history
from index_store.stores.proposals import Proposals, open_proposals
from index_store.vault.listing import modified_ns, size_of
from ontology_packs.amendments import AMENDMENT
from ontology_packs.catalog import Catalog
from ontology_packs.confidence import STEWARD
from ontology_packs.names import digest, name_key
from pipelines.publish.entities import EntityPublisher
from pipelines.publish.file_history import FileHistory
from pipelines.publish.history import History
from pipelines.publish.notes import NotePublisher
from pipelines.publish.proposed import newly_proposed
from pipelines.publish.renames import find_renames
from pipelines.publish.spot_checks import publish_spot_checks
from pipelines.publish.summary import summarize
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import HEAVY_BYTES, batched
from pipelines.stages import versions
from pipelines.stages.extracting.declaration import slow_among
from pipelines.stages.extracting.quick import notes_are_extracted, pending_attachments
from pipelines.stages.extracting.slow import count_pending
from pipelines.stages.learning.features import learned_types
from pipelines.stages.learning.models import MODELS, count_untrained, stored_models
from pipelines.stages.methods import active_methods, guessing_methods, method_phrases, quick_methods
from pipelines.stages.outcome import Outcome
from pipelines.stages.reading.attachment_owners import could_not_be_opened
from pipelines.stages.reading.decisions import staged_decisions
from pipelines.stages.reading.parsed import ATTACHMENTS, NOTES
from pipelines.stages.recipe import Recipe


class _Publishing(NamedTuple):
    """What one publish was asked for."""

    locations: Locations
    recipe: Recipe
    runner: Runner
    run_id: str
    rebuild: bool
    proposals: Proposals


class _Change(NamedTuple):
    path: str
    stamp: str | None
    hash: str | None
    signature: str
    is_note: bool
    is_read: bool  # of an attachment
    has_new_content: bool  # and not just a new stamp
    has_new_slow_result: bool


def publish(
    locations: Locations,
    recipe: Recipe,
    runner: Runner,
    run_id: str,
    *,
    rebuild: bool = False,
    unreported: Mapping[str, Outcome] | None = None,
) -> Record | None:
    """Publishes every table in one transaction, whichever of them were selected.

    Until each quick stage has done every note, it publishes nothing, and readers keep the last generation.
    """
    quick = quick_methods()
    with locked(locations, Lock.INDEXING, runner.progress.say), open_cache(locations) as cache:
        is_ready = notes_are_extracted(cache, recipe.catalog, quick) and load_settings(locations) == recipe.settings
        if not (is_ready and (decisions := staged_decisions(cache))):
            return None
        with (
            open_proposals(locations) as proposals,
            writing(locations) as writer,
            open_history(locations, writing=True) as past,
            transaction(past),
        ):
            asked = _Publishing(locations, recipe, runner, run_id, rebuild, proposals)
            record = _publish(asked, cache, writer, past, *decisions)
            record["assets"] = {**(unreported or {}), **record["assets"]}  # of stages that ran without Dagster
            add_record(writer.connection, run_id, record)
        parts = [part.version for method in quick for owner in recipe.catalog for part in method.parts(owner)]
        cache.prune([NOTES, ATTACHMENTS, *(method.stage for method in quick)], parts)
    return record


def _publish(
    asked: _Publishing, cache: Cache, writer: Writer, past: sqlite3.Connection, decisions: str, log: DecisionLog
) -> Record:
    recipe = asked.recipe
    last = writer.previous
    revision = cache.revision
    methods = active_methods(recipe)
    ranking = [(method.stage, method.confidence.name) for method in methods]
    publisher = digest(versions.PUBLISHER.version, repr([recipe.settings.packs is None, ranking]))
    goes_on = last and not asked.rebuild and last.publisher == publisher and last.revision <= revision
    goes_on = goes_on and last and last.proposals <= asked.proposals.version  # or their store was deleted
    pending = pending_attachments(cache, recipe.catalog, quick_methods())
    changes = _changes(cache, last.revision if last and goes_on else 0)
    removed = _removed(cache, writer, changes)
    changes = changes if asked.rebuild else _with_last_hashes(writer, changes, pending)
    counts = _count(writer, changes, removed, pending, afresh=asked.rebuild)
    renames = find_renames(cache, writer, removed, [change.path for change in changes])
    files = FileHistory(past, writer)
    if last and not goes_on:
        writer.clear()
    writer.fit_tables(recipe.catalog)
    day = days.today()
    outdated = days.outdated_values(writer.connection, last.day, day) if last else set()
    is_same = (
        last
        and goes_on
        and not (changes or removed or outdated)
        and (last.packs, last.decisions, last.proposals)
        == (recipe.catalog.document, decisions, asked.proposals.version)
    )
    generation, indexed_at, run_id = (
        (last.generation, last.indexed_at, last.run_id) if last and is_same else _next(last, asked)
    )
    cause = "note" if not last or goes_on or asked.rebuild else "upgrade"
    if last and last.packs != recipe.catalog.document:
        cause = "pack"
    history = History(past, last, indexed_at, cause, outdated)
    history.rename(renames)
    written = _write(asked, cache, writer, changes, removed, pending)
    touched_files = [*removed, *(change.path for change in changes)]
    files.record(indexed_at, touched_files if goes_on and history.is_in_step else None, renames)
    entities = EntityPublisher(
        recipe.catalog, methods, asked.runner, cache, writer, history, written.links, asked.proposals, day
    )
    written.touched.update((type_name, entity_id) for type_name, entity_id, _ in outdated)
    entities.run(written.touched | newly_proposed(asked.proposals, writer), written.changed_names(), written.paths, log)
    counts |= {f"values {how}": history.counts[how] for how in ("appeared", "changed", "went")}
    [(notes, chunks, skipped, unreadable)] = writer.rows(
        f"""SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM chunks),
                   (SELECT count(*) FROM findings WHERE kind = 'skipped_file'),
                   (SELECT count(DISTINCT path) FROM findings WHERE kind {IN_LIST})""",
        [json_list(UNREADABLE_KINDS)],
    )
    attachments = dict(writer.rows("SELECT attachment, count(*) FROM notes WHERE attachment NOTNULL GROUP BY 1"))
    waiting = {method.name: count_pending(method, recipe, cache, methods) for method in slow_among(methods)}
    reading, notes = cache.state(NOTES.name), notes - sum(attachments.values())
    publication = Publication(
        generation=generation,
        indexed_at=indexed_at,
        run_id=run_id,
        vault=str(asked.locations.vault),
        packs=recipe.catalog.document,
        type_versions=type_versions(recipe.catalog),
        inputs=recipe.version,
        listing=reading["listing"],
        retry=reading["retry"] or _has_passing_failures(cache),
        notes=notes,
        chunks=chunks,
        skipped=skipped,
        unreadable=unreadable,
        decisions=decisions,
        proposals=asked.proposals.version,
        publisher=publisher,
        revision=revision,
        methods=_with_amendments(method_phrases(), recipe.catalog),
        guessing=sorted(guessing_methods()),
        pending={
            name: count for name, count in ({"attachments": attachments.get("pending")} | waiting).items() if count
        },
        costly=[method.name for method in slow_among(methods) if method.is_costly],
        pack_hashes={source.location: digest(source.text) for source in recipe.packs},
        attachments=attachments,
        day=day,
        changes_on=writer.rows("SELECT min(changes_on) FROM _dated")[0][0],
    )
    snapshot = Snapshot(asked.locations, writer.connection, publication)
    untrained = _publish_models(snapshot, recipe, cache, writer)
    for method in slow_among(methods):
        if waiting[method.name] or (untrained and MODELS.name in method.needs):
            publication.pending_notes.append(method.pending_note.format(count=waiting[method.name]))
    publish_spot_checks(snapshot, writer, recipe.settings, log)
    _publish_name_answers(writer, log)
    writer.record(publication)
    counts |= {"notes total": notes, "notes skipped": skipped}
    return summarize(snapshot, cache, counts)


def _with_amendments(phrases: dict[str, str], catalog: Catalog) -> dict[str, str]:
    """The methods, strongest first. What an amendment states yields only to a decision."""
    if not any(entity_type.amendments for entity_type in catalog):
        return phrases
    return {STEWARD: phrases[STEWARD], AMENDMENT: "stated by an amendment"} | phrases


def _has_passing_failures(cache: Cache) -> bool:
    timed_out = any(cache.has_unfinished(method.stage) for method in quick_methods())
    return timed_out or any(map(could_not_be_opened, cache.attachments()))


def _publish_models(snapshot: Snapshot, recipe: Recipe, cache: Cache, writer: Writer) -> int:
    """Publishes each model's score, and returns how many are behind their examples."""
    writer.rows("DELETE FROM _models")
    if not learned_types(recipe.catalog):
        return 0
    scores = {label: msgspec.json.encode(found.score).decode() for label, found in stored_models(cache).items()}
    writer.insert("_models", [ModelRow._make([*label.split("."), score]) for label, score in scores.items()])
    if untrained := count_untrained(snapshot, cache, quick_methods(), writer.previous):
        snapshot.publication.pending["models"] = untrained
    return untrained


def _publish_name_answers(writer: Writer, log: DecisionLog) -> None:
    writer.rows("DELETE FROM _name_answers")
    answers = enumerate(answers_in_force(log.name_answers))
    writer.insert("_name_answers", [NameAnswerRow(at, *made.names, made.action == "same") for at, made in answers])


def _next(last: Publication | None, asked: _Publishing) -> tuple[int, str, str | None]:
    now = datetime.now(UTC)
    if last:  # entities find their run by this time, so it must rise even if the clock does not
        now = max(now, datetime.fromisoformat(last.indexed_at) + timedelta(milliseconds=1))
    indexed_at = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return (last.generation if last else 0) + 1, indexed_at, asked.run_id


def _changes(cache: Cache, since: int) -> list[_Change]:
    sql = """SELECT path, stamp, hash, signature, membership NOTNULL, parsed NOTNULL, content_revision > ?1,
             slow_revision > ?1 FROM files WHERE revision > ?1"""
    return sorted(map(_Change._make, cache.rows(sql, [since])))


def _with_last_hashes(writer: Writer, changes: list[_Change], pending: set[str]) -> list[_Change]:
    """An attachment keeps the hash that was last read until it is read again, which then tells added from changed."""
    hashes = dict(writer.rows(f"SELECT path, hash FROM files WHERE path {IN_LIST}", [json_list(pending)]))
    return [change._replace(hash=hashes.get(change.path)) if change.path in pending else change for change in changes]


def _removed(cache: Cache, writer: Writer, changes: list[_Change]) -> list[str]:
    """Counting shows whether any file has gone, at far less cost than comparing all paths."""
    count = "SELECT count(*) FROM files"
    known = writer.rows(f"{count} WHERE path {IN_LIST}", [json_list(change.path for change in changes)])[0][0]
    if writer.rows(count)[0][0] + len(changes) - known == cache.rows(count)[0][0]:
        return []
    return [
        path for (path,) in sorted({*writer.rows("SELECT path FROM files")} - {*cache.rows("SELECT path FROM files")})
    ]


def _count(
    writer: Writer, changes: list[_Change], removed: list[str], pending: set[str], *, afresh: bool
) -> dict[str, int]:
    paths, counts = json_list([*(change.path for change in changes if change.path not in pending), *removed]), {}
    for name, was_read in (("notes", "attachment ISNULL"), ("attachments", "attachment != 'unreadable'")):
        sql = (
            f"SELECT path, hash FROM notes JOIN files USING (path) WHERE path {IN_LIST} AND hash NOTNULL AND {was_read}"
        )
        before = {} if afresh else dict(writer.rows(sql, [paths]))
        now = {
            c.path: c.hash for c in changes if (c.is_note if name == "notes" else c.is_read and c.path not in pending)
        }
        counts[f"{name} added"] = len(now.keys() - before.keys())
        counts[f"{name} changed"] = sum(before.get(path, content) != content for path, content in now.items())
        counts[f"{name} removed"] = len(before.keys() - now.keys())
    return counts


def _write(
    asked: _Publishing, cache: Cache, writer: Writer, changes: list[_Change], removed: list[str], pending: set[str]
) -> NotePublisher:
    paths = [json_list([*removed, *(change.path for change in changes)])]
    known = {path for (path,) in writer.rows(f"DELETE FROM files WHERE path {IN_LIST} RETURNING path", paths)}
    writer.insert("files", [FileRow(c.path, name_key(c.path), c.stamp, c.hash, c.signature) for c in changes])
    writer.connection.executemany(
        "UPDATE notes SET modified_ns = ? WHERE path = ?",
        ((modified_ns(change.stamp), change.path) for change in changes if change.stamp and not change.has_new_content),
    )
    sizes = {change.path: size_of(change.stamp) if change.stamp else 0 for change in changes if change.has_new_content}
    notes = NotePublisher(asked.recipe, asked.runner.workers, cache, writer, pending)
    notes.withdraw([*removed, *known.intersection(sizes)])
    notes.touch([change.path for change in changes if change.has_new_slow_result])
    notes.relink([*removed, *sizes.keys() - known])
    with asked.runner.progress.track("Publishing notes", len(sizes)) as advance:
        for written in notes.add(batched(sizes, sizes.__getitem__), heavy=sum(sizes.values()) > HEAVY_BYTES):
            advance(written)
    return notes
