"""The stage that trains a model for each learned field.

Its examples are the values of the last generation, since only publishing knows which decisions hold.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import msgspec

from extractors import learned
from index_store.cache import Cache, Result, StageKey
from index_store.locations import Locations
from index_store.locks import Lock, locked
from index_store.pages import Pages
from index_store.scores import MAX_MISSES, Known, MethodScore, Miss, as_shown, known_values
from index_store.snapshot import Reader, Snapshot, last_publication
from index_store.sql import quoted
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.fields import Field
from ontology_packs.names import digest, note_name
from ontology_packs.quoting import quote_span
from pipelines.runtime.runner import Runner
from pipelines.stages import versions
from pipelines.stages.entity_files import files_of, staged_entities
from pipelines.stages.extraction import notes_are_extracted, pending_attachments
from pipelines.stages.features import FEATURES, Features, learned_fields, learned_types, read_by_model
from pipelines.stages.method import EntityFile, Gap, QuickMethod, StagedEntity
from pipelines.stages.outcome import Metadata

MODELS = StageKey("field_models", versions.LEARNER.version)
_HEAVY_EXAMPLES = 40

_Files = dict[str, list[EntityFile]]  # those that a model reads of each example, by its text's key


class Trained(msgspec.Struct):
    model: learned.FieldModel
    score: MethodScore
    example_ids: list[str]


class _Lesson(NamedTuple):
    """All that one field's model is made from."""

    entity_type: EntityType
    field: Field
    examples: list[tuple[StagedEntity, Known, str | None]]  # with a steward's quote
    marking_absence: set[str]  # the examples that are said to state no value for another field
    input: str

    @property
    def label(self) -> str:
        return f"{self.entity_type.name}.{self.field.name}"


def train_models(
    locations: Locations, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod], runner: Runner
) -> Metadata:
    """A model for each field with `learn`, trained and measured on the values that are declared or decided."""
    metadata: Metadata = {"models trained": 0}
    if not learned_types(catalog):
        return metadata
    features = Features(cache, catalog, quick)
    if (lessons := _current_lessons(locations, cache, catalog, quick, features)) is not None:
        stored = cache.inputs_with_result(MODELS, (lesson.input for lesson in lessons))
        due = [lesson for lesson in lessons if lesson.input not in stored]
        files = _read_examples(cache, catalog, quick, features, runner, due)
        if files is not None:
            _train(cache, catalog, features, runner, due, files)
            metadata["models trained"] = len(due)
            cache.set_state(MODELS.name, {lesson.label: lesson.input for lesson in lessons})
            cache.set_data_version(MODELS, digest(*(lesson.input for lesson in lessons)))
            cache.keep_only(MODELS, (lesson.input for lesson in lessons))
            with suppress(TimeoutError), locked(locations, Lock.FILLING, seconds=0):  # which counts on the features
                _forget_old_features(cache, catalog, features)
    for label, found in stored_models(cache).items():
        figures = {name: getattr(found.score, name) for name in ("examples", "precision", "recall")}
        metadata |= {f"{name} {label}": figure for name, figure in figures.items() if figure is not None}
    return metadata


def _current_lessons(
    locations: Locations, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod], features: Features
) -> list[_Lesson] | None:
    """None until these packs are published, and the quick methods have read every file."""
    if not last_publication(locations):
        return None
    if not notes_are_extracted(cache, catalog, quick) or pending_attachments(cache, catalog, quick):
        return None
    with closing(Reader(locations)) as reader, reader.snapshot() as snapshot:
        if snapshot.publication.packs != catalog.document:
            return None
        return list(_lessons(snapshot, cache, catalog, features))


def _trained_inputs(cache: Cache) -> dict[str, str]:
    """By `Type.field`, the hash of what its model was made from."""
    return cache.state(MODELS.name) or {}


def stored_models(cache: Cache) -> dict[str, Trained]:
    by_label = _trained_inputs(cache)
    found = cache.results(MODELS, by_label.values())
    return {label: msgspec.msgpack.decode(found[key], type=Trained) for label, key in by_label.items() if key in found}


def models_version(catalog: Catalog, cache: Cache) -> str | None:
    """None until each learned field has a model."""
    by_label = _trained_inputs(cache)
    labels = [f"{found.name}.{field.name}" for found in catalog for field in learned_fields(found)]
    stored = cache.inputs_with_result(MODELS, by_label.values())
    is_whole = all(by_label.get(label) in stored for label in labels)
    return digest(*(by_label[label] for label in labels)) if is_whole else None


def count_untrained(snapshot: Snapshot, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod]) -> int:
    """The fields whose examples are no longer those of their model."""
    by_label = _trained_inputs(cache)
    lessons = _lessons(snapshot, cache, catalog, Features(cache, catalog, quick))
    return sum(by_label.get(lesson.label) != lesson.input for lesson in lessons)


def _lessons(snapshot: Snapshot, cache: Cache, catalog: Catalog, features: Features) -> Iterator[_Lesson]:
    for entity_type in learned_types(catalog):
        sql = """SELECT entity_id, field_name, record ->> 'quote' FROM _decisions
                 WHERE entity_type = ? AND standing = 'active' AND record ->> 'action' = 'value'"""
        quotes = {row[:2]: row[2] for row in snapshot.rows(sql, [entity_type.name])}
        by_field = {field: known_values(snapshot, entity_type, field) for field in learned_fields(entity_type)}
        taught_ids = {entity_id for knowns in by_field.values() for entity_id in knowns}
        staged = {entity.entity_id: entity for entity in staged_entities(cache, entity_type.name, taught_ids)}
        for field, knowns in by_field.items():
            examples = [
                (staged[entity_id], _as_taught(snapshot, field, known), quotes.get((entity_id, field.name)))
                for entity_id, known in knowns.items()
                if entity_id in staged
            ]
            others = [found for other, found in by_field.items() if other is not field and field.cast != "boolean"]
            marking = {key for found in others for key, known in found.items() if key in knowns and not known.values}
            taught = json.dumps(
                [(e.entity_id, e.text_key, known, quote, e.entity_id in marking) for e, known, quote in examples]
            )
            key = digest(MODELS.version, features.field_key(field), taught)
            yield _Lesson(entity_type, field, examples, marking, key)


def _as_taught(snapshot: Snapshot, field: Field, known: Known) -> Known:
    """Prose names what a reference leads to, and a question that the text leaves open is answered no."""
    if field.spec.to:
        sql = f"SELECT vault_note_path FROM {quoted(snapshot.catalog.target_of(field).table)} WHERE id = ?"
        paths = [snapshot.one(sql, [value]) for value in known.values]
        return known._replace(
            values=[f"[[{note_name(p)}]]" if p else v for p, v in zip(paths, known.values, strict=True)]
        )
    return known._replace(values=[False]) if field.cast == "boolean" and not known.values else known


def _read_examples(
    cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod], features: Features, runner: Runner, due: list[_Lesson]
) -> _Files | None:
    """Makes their features too. None if the run was stopped, or an example has changed meanwhile."""
    entities = {entity[:2]: entity for lesson in due for entity, _, _ in lesson.examples}.values()
    gaps = (Gap(catalog.types[e.type_name], e, files_of(cache, catalog, e, quick), []) for e in entities)
    files: _Files = {}
    with runner.progress.track("Reading examples", len(entities)) as advance:
        whole = (gap for gap in gaps if gap.files)
        for gap in features.made_for(whole, runner.workers, heavy=len(entities) > _HEAVY_EXAMPLES):
            if runner.stop.is_set():
                return None
            files[gap.entity.text_key] = read_by_model(gap.files)
            advance(1)
    return files if all(entity.text_key in files for entity in entities) else None


def _train(
    cache: Cache, catalog: Catalog, features: Features, runner: Runner, due: list[_Lesson], files: _Files
) -> None:
    batches = ((lesson.entity_type.name, lesson.field.name, _examples(features, lesson, files)) for lesson in due)
    is_heavy = len(files) > _HEAVY_EXAMPLES and len(due) > 1
    models = runner.workers.map(partial(_train_one, catalog.document), batches, heavy=is_heavy)
    with runner.progress.track("Training", len(due)) as advance:
        for lesson, model in zip(due, models, strict=True):
            score = _score(lesson, model, features, files)
            model.held_out = []
            found = Trained(model, score, [entity.entity_id for entity, _, _ in lesson.examples])
            cache.save(MODELS, [Result(lesson.input, True, msgspec.msgpack.encode(found))])
            advance(1)


def _examples(features: Features, lesson: _Lesson, files: _Files) -> list[learned.Example]:
    examples = []
    for entity, known, quote in lesson.examples:
        documents = features.documents(files[entity.text_key])
        spans = [
            (at, *span) for at, found in enumerate(documents) if quote and (span := quote_span(found.note.text, quote))
        ]
        has_rule_value = any(item.field == lesson.field.name for found in documents for item in found.by_rules)
        marks_absence = entity.entity_id in lesson.marking_absence
        examples.append(
            learned.Example(features.of(entity, lesson.field), known.values, spans, has_rule_value, marks_absence)
        )
    return examples


def _train_one(packs: str, batch: tuple[str, str, list[learned.Example]]) -> learned.FieldModel:
    """Runs in a worker."""
    type_name, field_name, examples = batch
    return learned.train(catalog_from_document(packs).types[type_name].fields[field_name], examples)


def _score(lesson: _Lesson, model: learned.FieldModel, features: Features, files: _Files) -> MethodScore:
    field, misses = lesson.field, []
    for (entity, known, _), guesses in zip(lesson.examples, model.held_out, strict=False):
        served = [guess for guess in guesses if guess.is_served]
        wrong = next((guess for guess in served if not guess.is_right), None)
        if wrong or len(served) < len(known.values):
            place: tuple[Any, ...] = known[1:]
            if wrong and wrong.document is not None and wrong.start is not None:
                entry = files[entity.text_key][wrong.document]
                item = learned.evidence_for(field, wrong, features.documents(files[entity.text_key]))
                page = Pages(entry.note.text, entry.note.pages).at(wrong.start) if entry.note.pages else None
                place = (entry.file.path, item.line, item.quote, page)
            given = as_shown(field, [guess.value for guess in served])
            misses.append(Miss(entity.entity_id, as_shown(field, known.values), given, *place))
    measures = ("examples", "precision", "precision_range", "recall", "threshold", "status")
    figures = {name: getattr(model, name) for name in measures}
    return MethodScore(
        method=learned.METHOD,
        serves=model.threshold is not None,
        more_would_help=model.more_would_help,
        misses=sorted(misses, key=lambda miss: miss.given is None)[:MAX_MISSES],
        **figures,
    )


def _forget_old_features(cache: Cache, catalog: Catalog, features: Features) -> None:
    """Once they have grown by a tenth, since it takes a look at every entity."""
    count = "SELECT count(*) FROM results WHERE stage = ?"
    if cache.rows(count, [FEATURES.name])[0][0] > 1.1 * (cache.state(FEATURES.name) or 0):
        needed = [
            features.key(entity, field)
            for owner in learned_types(catalog)
            for entity in staged_entities(cache, owner.name, cache.entity_ids(owner.name))
            for field in learned_fields(owner)
        ]
        cache.keep_only(FEATURES, needed)
        cache.set_state(FEATURES.name, len(needed))
