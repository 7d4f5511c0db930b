"""What a generation tells Dagster: each asset's data version and counts, and the checks."""

from typing import Any

from index_store.accuracy.scores import published_scores
from index_store.generation.outbox import Record
from index_store.generation.snapshot import Snapshot
from index_store.reads.review_queue import queue_size
from index_store.reads.statistics import coverage, row_count
from index_store.schema.tables import TABLES
from index_store.stores.cache import Cache
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.names import digest
from pipelines.stages.checks import evaluate_checks
from pipelines.stages.extracting.quick import content_version
from pipelines.stages.order import stages
from pipelines.stages.outcome import Outcome

_SCORED_EXAMPLES = 200  # for each field's rules, so that a small update stays small
_ENOUGH_EXAMPLES = 20
_FALL = 0.1


def asset_of(entity_type: EntityType) -> str:
    """A type's table, unless a stage has that name."""
    return entity_type.table + "_table" * any(stage.key.name == entity_type.table for stage in stages())


def summarize(snapshot: Snapshot, cache: Cache, changes: dict[str, int]) -> Record:
    """`changes` counts what this generation changed."""
    publication, assets, of_notes = snapshot.publication, dict[str, Outcome](), content_version(cache)
    models = [score for (score,) in snapshot.rows("SELECT score FROM _models ORDER BY entity_type, field_name")]
    of_values = digest(
        of_notes, publication.inputs, publication.decisions, repr((publication.proposals, publication.pending)), *models
    )

    def add(asset: str, table: str, version: str, metadata: dict[str, Any]) -> None:
        rows = row_count(snapshot, "notes" if table == "keyword_index" else table)
        common = {"dagster/row_count": rows, "dagster/table_name": table, "generation": publication.generation}
        assets[asset] = Outcome(version, common | metadata)

    figures, fallen = _scores(snapshot, cache)
    extra = {"field_evidence": figures, "notes": changes, "field_confidence": {"review queue": queue_size(snapshot)}}
    for table in TABLES.values():
        if table.description:
            version = of_values if table.of_entities else of_notes
            add(table.name, table.name, version, extra.get(table.name, {}))
    for entity_type in snapshot.catalog:
        add(asset_of(entity_type), entity_type.table, of_values, _coverage(snapshot, entity_type))
    return {"assets": assets, "checks": evaluate_checks(snapshot, assets) | {"scores": (len(fallen), fallen)}}


def _scores(snapshot: Snapshot, cache: Cache) -> tuple[dict[str, Any], list[tuple[Any, ...]]]:
    """Each prose method's figures, and as a check's offenders those that have fallen well under their best."""
    figures, fallen, best = {}, [], cache.state("best scores") or {}
    for owner, field in [(found, each) for found in snapshot.catalog for each in found.fields.values()]:
        for score in published_scores(snapshot, owner, field, _SCORED_EXAMPLES):
            for measure in ("precision", "recall") if score.examples else ():
                label = f"{measure} {owner.name}.{field.name} {score.method}"
                if (figure := getattr(score, measure)) is not None:
                    figures[label] = round(figure, 3)
                figure = (figure or 0) if score.serves else 0
                if score.examples >= _ENOUGH_EXAMPLES and figure < (most := best.setdefault(label, figure)) - _FALL:
                    fallen.append((None, None, None, field.name, f"The {label} fell from {most:.2f} to {figure:.2f}."))
                elif score.examples >= _ENOUGH_EXAMPLES:
                    best[label] = max(best[label], figure)
    cache.set_state("best scores", best)
    return figures, fallen


def _coverage(snapshot: Snapshot, entity_type: EntityType) -> dict[str, float]:
    by_field = coverage(snapshot, entity_type)
    metadata: dict[str, float] = {
        f"values {state.name}": sum(counts[state] for counts in by_field.values())
        for state in reversed(State)
        if state != State.MISSING
    }
    for name, counts in by_field.items():
        trusted, total = sum(n for state, n in counts.items() if state >= State.INFERRED), sum(counts.values())
        metadata[f"coverage % {name}"] = round(100 * trusted / total, 1) if total else 0.0
    return metadata
