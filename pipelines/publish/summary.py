"""What a generation tells Dagster: each asset's data version and counts, and the checks."""

from collections.abc import Iterator
from typing import NamedTuple

from index_store.accuracy.scores import StoredScore, published_scores
from index_store.generation.outbox import Record
from index_store.generation.snapshot import Snapshot
from index_store.reads.review_queue import queue_size
from index_store.reads.statistics import coverage, row_count
from index_store.schema.tables import TABLES
from index_store.stores.cache import Cache
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.names import digest
from pipelines.stages.checks import Offender, evaluate_checks
from pipelines.stages.extracting.quick import content_version
from pipelines.stages.order import stages
from pipelines.stages.outcome import Metadata, Outcome

_SCORED_EXAMPLES = 200  # for each field's rules, so that a small update stays small
_ENOUGH_EXAMPLES = 20  # for a fall in a score to mean something
_WORRYING_FALL = 0.1
_BEST_SCORES = "best scores"  # in the cache's state


class _Figure(NamedTuple):
    """The precision or the recall of one method on one field."""

    label: str
    field_name: str
    value: float | None
    score: StoredScore


def asset_of(entity_type: EntityType) -> str:
    """The name of a type's asset: that of its table, unless a stage has that name."""
    if any(stage.key.name == entity_type.table for stage in stages()):
        return f"{entity_type.table}_table"
    return entity_type.table


def summarize(snapshot: Snapshot, cache: Cache, changes: dict[str, int]) -> Record:
    """The record of a generation, for Dagster. `changes` counts what it changed."""
    notes_version = content_version(cache)
    values_version = _values_version(snapshot, notes_version)
    figures = list(_figures(snapshot))
    metadata: dict[str, Metadata] = {
        "notes": dict(changes),
        "field_confidence": {"review queue": queue_size(snapshot)},
        "field_evidence": {figure.label: round(figure.value, 3) for figure in figures if figure.value is not None},
    }
    assets: dict[str, Outcome] = {}
    for table in TABLES.values():
        if table.description:
            version = values_version if table.of_entities else notes_version
            assets[table.name] = Outcome(version, _about_table(snapshot, table.name) | metadata.get(table.name, {}))
    for entity_type in snapshot.catalog:
        about_type = _about_table(snapshot, entity_type.table) | _coverage(snapshot, entity_type)
        assets[asset_of(entity_type)] = Outcome(values_version, about_type)

    checks = evaluate_checks(snapshot, assets)
    fallen = _fallen_scores(figures, cache)
    checks["scores"] = (len(fallen), fallen)
    return {"assets": assets, "checks": checks}


def _values_version(snapshot: Snapshot, notes_version: str) -> str:
    """A hash of all that the entities' values come from."""
    publication = snapshot.publication
    models = [score for (score,) in snapshot.rows("SELECT score FROM _models ORDER BY entity_type, field_name")]
    slow_work = repr((publication.proposals, publication.pending))
    return digest(notes_version, publication.inputs, publication.decisions, slow_work, *models)


def _about_table(snapshot: Snapshot, table: str) -> Metadata:
    counted = "notes" if table == "keyword_index" else table  # it has a row for each note, and is slow to count
    return {
        "dagster/row_count": row_count(snapshot, counted),
        "dagster/table_name": table,
        "generation": snapshot.publication.generation,
    }


def _figures(snapshot: Snapshot) -> Iterator[_Figure]:
    """Those of each prose method, on each field that has examples."""
    for owner in snapshot.catalog:
        for field in owner.fields.values():
            for score in published_scores(snapshot, owner, field, _SCORED_EXAMPLES):
                if score.examples:
                    subject = f"{owner.name}.{field.name} {score.method}"
                    yield _Figure(f"precision {subject}", field.name, score.precision, score)
                    yield _Figure(f"recall {subject}", field.name, score.recall, score)


def _fallen_scores(figures: list[_Figure], cache: Cache) -> list[Offender]:
    """The figures that are well under their best, which the cache remembers. A method that serves nothing scores 0."""
    best = cache.state(_BEST_SCORES) or {}
    fallen = []
    for figure in figures:
        if figure.score.examples < _ENOUGH_EXAMPLES:
            continue
        now = (figure.value or 0) if figure.score.serves else 0
        highest = max(best.get(figure.label, now), now)
        best[figure.label] = highest
        if now < highest - _WORRYING_FALL:
            message = f"The {figure.label} fell from {highest:.2f} to {now:.2f}."
            fallen.append(Offender(path=None, line=None, entity=None, field=figure.field_name, message=message))
    cache.set_state(_BEST_SCORES, best)
    return fallen


def _coverage(snapshot: Snapshot, entity_type: EntityType) -> Metadata:
    """How many of a type's values are in each state, and the share of entities with a usable value of each field."""
    by_field = coverage(snapshot, entity_type)
    metadata: Metadata = {}
    for state in reversed(State):
        if state != State.MISSING:
            metadata[f"values {state.name}"] = sum(counts[state] for counts in by_field.values())
    for name, counts in by_field.items():
        usable = sum(count for state, count in counts.items() if state >= State.INFERRED)
        total = sum(counts.values())
        metadata[f"coverage % {name}"] = round(100 * usable / total, 1) if total else 0.0
    return metadata
