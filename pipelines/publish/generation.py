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
from index_store.schema.tables import ModelRow, NameAnswerRow
from index_store.stewardship.decisions import DecisionLog
from index_store.stewardship.name_answers import answers_in_force
from index_store.stores.cache import Cache, open_cache
from index_store.stores.history import open_history
from index_store.stores.proposals import Proposals, open_proposals
from ontology_packs.amendments import AMENDMENT
from ontology_packs.catalog import Catalog
from ontology_packs.confidence import STEWARD
from ontology_packs.names import digest
from pipelines.publish.changed_files import ChangedFiles
from pipelines.publish.decisions.old_renames import carry_documents, last_documents
from pipelines.publish.entities import EntityPublisher
from pipelines.publish.history.files import FileHistory
from pipelines.publish.history.renames import find_renames
from pipelines.publish.history.values import History
from pipelines.publish.notes import NotePublisher
from pipelines.publish.proposed import newly_proposed
from pipelines.publish.spot_checks.figures import publish_spot_checks
from pipelines.publish.summary import summarize
from pipelines.runtime.runner import Runner
from pipelines.stages import versions
from pipelines.stages.extracting.declaration import SlowMethod, slow_among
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


class _Identity(NamedTuple):
    """Which generation it is."""

    generation: int
    indexed_at: str
    run_id: str | None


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
            record = _Generation(asked, cache, writer, *decisions).publish(past)
            record["assets"] = {**(unreported or {}), **record["assets"]}  # of stages that ran without Dagster
            add_record(writer.connection, run_id, record)
        parts = [part.version for method in quick for owner in recipe.catalog for part in method.parts(owner)]
        cache.prune([NOTES, ATTACHMENTS, *(method.stage for method in quick)], parts)
    return record


class _Generation:
    """One publish, step by step, within its transaction."""

    def __init__(self, asked: _Publishing, cache: Cache, writer: Writer, decisions: str, log: DecisionLog) -> None:
        """`decisions` is the version of the decisions' files, and `log` what they hold."""
        self._asked = asked
        self._recipe = asked.recipe
        self._cache = cache
        self._writer = writer
        self._decisions = decisions
        self._log = log
        self._last = writer.previous
        self._revision = cache.revision
        self._day = days.today()
        self._methods = active_methods(asked.recipe)
        ranking = [(method.stage, method.confidence.name) for method in self._methods]
        self._publisher = digest(versions.PUBLISHER.version, repr([asked.recipe.settings.packs is None, ranking]))
        self._base = self._last if self._can_build_on_last() else None

    def publish(self, past: sqlite3.Connection) -> Record:
        """`past` is the history's connection."""
        cache = self._cache
        writer = self._writer
        files = self._changed_files()
        counts = files.counts(writer, afresh=self._asked.rebuild)
        renames = find_renames(cache, writer, files.removed, files.changed_paths)
        file_history = FileHistory(past, writer)

        is_upgrade = self._last is not None and not self._last.day  # the formats before 3 record no day
        decided_documents = last_documents(self._log, writer) if is_upgrade else {}
        if self._last and not self._base:
            writer.clear()
        writer.fit_tables(self._recipe.catalog)
        outdated = days.outdated_values(writer.connection, self._last.day, self._day) if self._last else set()
        identity = self._identity(has_changes=bool(files.paths or outdated))
        history = History(past, self._last, identity.indexed_at, self._other_cause(), outdated)
        history.rename(renames)
        if decided_documents:
            carry_documents(self._log, decided_documents, history)

        notes = files.write(self._recipe, self._asked.runner, cache, writer)
        file_history.record(identity.indexed_at, files.paths if self._base and history.is_in_step else None, renames)
        notes.touched.update((type_name, entity_id) for type_name, entity_id, _ in outdated)
        self._write_entities(notes, history)

        snapshot = self._finish(identity)
        counts |= {f"values {how}": history.counts[how] for how in ("appeared", "changed", "went")}
        counts |= {"notes total": snapshot.publication.notes, "notes skipped": snapshot.publication.skipped}
        return summarize(snapshot, cache, counts)

    def _can_build_on_last(self) -> bool:
        """Not if other code made its rows, or if the cache or the proposals were deleted since."""
        last = self._last
        if last is None or self._asked.rebuild or last.publisher != self._publisher:
            return False
        return last.revision <= self._revision and last.proposals <= self._asked.proposals.version

    def _changed_files(self) -> ChangedFiles:
        pending = pending_attachments(self._cache, self._recipe.catalog, quick_methods())
        files = ChangedFiles.since(self._base.revision if self._base else 0, self._cache, self._writer, pending)
        if not self._asked.rebuild:
            files.keep_last_hashes(self._writer)
        return files

    def _identity(self, *, has_changes: bool) -> _Identity:
        """The last generation's own, if readers would see nothing new."""
        base = self._base
        inputs = (self._recipe.catalog.document, self._decisions, self._asked.proposals.version)
        if base and not has_changes and (base.packs, base.decisions, base.proposals) == inputs:
            return _Identity(base.generation, base.indexed_at, base.run_id)
        return _next(self._last, self._asked.run_id)

    def _other_cause(self) -> str:
        """Of a change that an entity's own files and decisions do not explain."""
        if self._last and self._last.packs != self._recipe.catalog.document:
            return "pack"
        return "upgrade" if self._last and not (self._base or self._asked.rebuild) else "note"

    def _write_entities(self, notes: NotePublisher, history: History) -> None:
        asked = self._asked
        entities = EntityPublisher(
            self._recipe.catalog,
            self._methods,
            asked.runner,
            self._cache,
            self._writer,
            history,
            notes.links,
            asked.proposals,
            self._day,
        )
        touched = notes.touched | newly_proposed(asked.proposals, self._writer)
        entities.run(touched, notes.changed_names(), notes.paths, self._log)

    def _finish(self, identity: _Identity) -> Snapshot:
        """Writes what needs the entities in place, and then what says that the generation is whole."""
        publication = self._publication(identity)
        snapshot = Snapshot(self._asked.locations, self._writer.connection, publication)
        # Slow work goes on meanwhile. Each kind is counted before the kind that it leads to, so none slips between.
        untrained = _publish_models(snapshot, self._recipe, self._cache, self._writer)
        for method in slow_among(self._methods):
            waiting = self._count_waiting(method)
            if waiting:
                publication.pending[method.name] = waiting
            if waiting or (untrained and MODELS.name in method.needs):
                publication.pending_notes.append(method.pending_note.format(count=waiting))
        publish_spot_checks(snapshot, self._writer, self._recipe.settings, self._log)
        _publish_name_answers(self._writer, self._log)
        self._writer.record(publication)
        return snapshot

    def _count_waiting(self, method: SlowMethod) -> int:
        """The files that a slow method has yet to read, and those that it read too late for this generation."""
        unread = count_pending(method, self._recipe, self._cache, self._methods)
        return unread + self._cache.count_saved_since(method.stage, self._revision)

    def _publication(self, identity: _Identity) -> Publication:
        """What the generation says of itself. Of the slow work, it counts only the attachments so far."""
        recipe = self._recipe
        rows = self._writer.rows
        [(files, chunks, skipped, unreadable, changes_on)] = rows(
            f"""SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM chunks),
                       (SELECT count(*) FROM findings WHERE kind = 'skipped_file'),
                       (SELECT count(DISTINCT path) FROM findings WHERE kind {IN_LIST}),
                       (SELECT min(changes_on) FROM _dated)""",
            [json_list(UNREADABLE_KINDS)],
        )
        attachments = dict(rows("SELECT attachment, count(*) FROM notes WHERE attachment NOTNULL GROUP BY 1"))
        reading = self._cache.state(NOTES.name)
        return Publication(
            generation=identity.generation,
            indexed_at=identity.indexed_at,
            run_id=identity.run_id,
            vault=str(self._asked.locations.vault),
            packs=recipe.catalog.document,
            type_versions=type_versions(recipe.catalog),
            inputs=recipe.version,
            listing=reading["listing"],
            retry=reading["retry"] or _has_passing_failures(self._cache),
            notes=files - sum(attachments.values()),
            chunks=chunks,
            skipped=skipped,
            unreadable=unreadable,
            decisions=self._decisions,
            proposals=self._asked.proposals.version,
            publisher=self._publisher,
            revision=self._revision,
            methods=_with_amendments(method_phrases(), recipe.catalog),
            guessing=sorted(guessing_methods()),
            pending={"attachments": attachments["pending"]} if "pending" in attachments else {},
            costly=[method.name for method in slow_among(self._methods) if method.is_costly],
            pack_hashes={source.location: digest(source.text) for source in recipe.packs},
            attachments=attachments,
            day=self._day,
            changes_on=changes_on,
        )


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


def _next(last: Publication | None, run_id: str) -> _Identity:
    now = datetime.now(UTC)
    if last:  # entities find their run by this time, so it must rise even if the clock does not
        now = max(now, datetime.fromisoformat(last.indexed_at) + timedelta(milliseconds=1))
    indexed_at = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return _Identity((last.generation if last else 0) + 1, indexed_at, run_id)
