"""The stage that trains a model for each learned field.

Its examples are the values of the last generation, since only publishing knows which decisions hold.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from functools import partial
from typing import Any, NamedTuple

import msgspec

from extractors import learned
from index_store.cache import Cache, Result, StageKey, open_cache
from index_store.locks import Lock, locked
from index_store.pages import Pages
from index_store.quotes import quote_span
from index_store.scores import MAX_MISSES, Known, MethodScore, Miss, as_shown, known_values
from index_store.snapshot import Reader, Snapshot, last_publication
from index_store.sql import quoted
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.fields import Field
from ontology_packs.names import digest, note_name
from pipelines.stages.entity_files import StagedEntity, files_of, staged_entities
from pipelines.stages.extraction import lacking, pending_attachments
from pipelines.stages.features import FEATURES, documents_of, features_of, learned_fields, read_by_model, with_features
from pipelines.stages.inputs import Inputs, Outcome
from pipelines.stages.method import EntityFile, Gap, Method
from pipelines.stages.notes import are_read
from pipelines.stages.versions import source_version

MODELS = StageKey("field_models", source_version(__name__))
_HEAVY_EXAMPLES = 40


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


def learned_types(catalog: Catalog) -> list[EntityType]:
    return [entity_type for entity_type in catalog if learned_fields(entity_type)]


def train_models(quick: Sequence[Method], inputs: Inputs) -> Outcome:
    """A model for each field with `learn`, trained and measured on the values that are declared or decided."""
    is_due = inputs.wait and learned_types(inputs.catalog)
    with (
        locked(inputs.locations, Lock.TRAINING, inputs.progress.say) if is_due else nullcontext(),
        open_cache(inputs.locations) as cache,
    ):
        trained = 0
        last = last_publication(inputs.locations) if is_due else None
        is_ready = last and last.packs == inputs.catalog.document and are_read(cache, inputs)
        if is_ready and not any(lacking(cache, method) for method in quick) and not pending_attachments(cache, quick):
            with closing(Reader(inputs.locations)) as reader, reader.snapshot() as snapshot:
                lessons = list(_lessons(snapshot, cache))
            due = [lesson for lesson in lessons if not cache.has_result(MODELS, lesson.input)]
            trained = _train(inputs, cache, quick, due)
            if trained == len(due):
                cache.set_state(MODELS.name, {lesson.label: lesson.input for lesson in lessons})
                cache.keep_only(MODELS, (lesson.input for lesson in lessons))
                _forget_old_features(inputs, cache)
        metadata: dict[str, Any] = {"models trained": trained}
        for label, found in stored_models(cache).items() if is_due else ():
            figures = {name: getattr(found.score, name) for name in ("examples", "precision", "recall")}
            metadata |= {f"{name} {label}": figure for name, figure in figures.items() if figure is not None}
        return Outcome(digest(*_trained_inputs(cache).values()), metadata)


def _trained_inputs(cache: Cache) -> dict[str, str]:
    """By `Type.field`, the hash of what its model was made from."""
    return cache.state(MODELS.name) or {}


def stored_models(cache: Cache) -> dict[str, Trained]:
    by_label = _trained_inputs(cache)
    found = cache.results(MODELS, by_label.values())
    return {label: msgspec.msgpack.decode(found[key], type=Trained) for label, key in by_label.items() if key in found}


def models_version(inputs: Inputs, cache: Cache) -> str | None:
    """None until each learned field has a model."""
    by_label = _trained_inputs(cache)
    labels = [f"{found.name}.{field.name}" for found in inputs.catalog for field in learned_fields(found)]
    is_whole = all(label in by_label and cache.has_result(MODELS, by_label[label]) for label in labels)
    return digest(*(by_label[label] for label in labels)) if is_whole else None


def count_untrained(snapshot: Snapshot, cache: Cache) -> int:
    """The fields whose examples are no longer those of their model."""
    by_label = _trained_inputs(cache)
    return sum(by_label.get(lesson.label) != lesson.input for lesson in _lessons(snapshot, cache))


def _lessons(snapshot: Snapshot, cache: Cache) -> Iterator[_Lesson]:
    for entity_type in learned_types(snapshot.catalog):
        sql = """SELECT entity_id, field_name, record ->> 'quote' FROM _decisions
                 WHERE entity_type = ? AND standing = 'active' AND record ->> 'action' = 'value'"""
        quotes = {row[:2]: row[2] for row in snapshot.rows(sql, [entity_type.name])}
        by_field = {field: known_values(snapshot, entity_type, field) for field in learned_fields(entity_type)}
        taught_ids = {entity_id for knowns in by_field.values() for entity_id in knowns}
        staged = {entity.entity_id: entity for entity in staged_entities(cache, [entity_type.name], taught_ids)}
        for field, knowns in by_field.items():
            examples = [
                (staged[entity_id], _as_taught(snapshot, field, known), quotes.get((entity_id, field.name)))
                for entity_id, known in knowns.items()
                if entity_id in staged
            ]
            others = [found for other, found in by_field.items() if other is not field and field.cast != "boolean"]
            marking = {key for found in others for key, known in found.items() if key in knowns and not known.values}
            taught = json.dumps(
                [(e.input, known.values, quote, e.entity_id in marking) for e, known, quote in examples]
            )
            key = digest(MODELS.version, entity_type.version, field.name, taught)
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


def _train(inputs: Inputs, cache: Cache, quick: Sequence[Method], due: list[_Lesson]) -> int:
    entities = {entity[:2]: entity for lesson in due for entity, _, _ in lesson.examples}
    heavy, types, trained = len(entities) > _HEAVY_EXAMPLES, inputs.catalog.types, 0
    gaps = (Gap(types[e.type_name], e.entity_id, files_of(cache, e, quick), [], e.input) for e in entities.values())
    files: dict[str, list[EntityFile]] = {}
    with inputs.progress.track("Reading examples", len(entities)) as advance:
        for gap in with_features(inputs, cache, (gap for gap in gaps if gap.files), heavy=heavy):
            if inputs.stop.is_set():
                return 0
            files[gap.input] = read_by_model(gap.files)
            advance(1)
    if len(files) < len({entity.input for entity in entities.values()}):  # one has changed meanwhile
        return 0
    batches = ((lesson.entity_type.name, lesson.field.name, _examples(cache, lesson, files)) for lesson in due)
    models = inputs.workers.map(partial(_train_one, inputs.catalog.document), batches, heavy=heavy and len(due) > 1)
    with inputs.progress.track("Training", len(due)) as advance:
        for lesson, model in zip(due, models, strict=True):
            score, model.held_out = _score(lesson, model, files), []
            found = Trained(model, score, [entity.entity_id for entity, _, _ in lesson.examples])
            cache.save(MODELS, [Result(lesson.input, True, msgspec.msgpack.encode(found))])
            trained += 1
            advance(1)
    return trained


def _examples(cache: Cache, lesson: _Lesson, files: dict[str, list[EntityFile]]) -> list[learned.Example]:
    features = features_of(cache, lesson.field, (entity.input for entity, _, _ in lesson.examples))
    examples = []
    for entity, known, quote in lesson.examples:
        documents = documents_of(files[entity.input])
        spans = [
            (at, *span) for at, found in enumerate(documents) if quote and (span := quote_span(found.note.text, quote))
        ]
        has_rule_value = any(item.field == lesson.field.name for found in documents for item in found.by_rules)
        marks_absence = entity.entity_id in lesson.marking_absence
        examples.append(learned.Example(features[entity.input], known.values, spans, has_rule_value, marks_absence))
    return examples


def _train_one(packs: str, batch: tuple[str, str, list[learned.Example]]) -> learned.FieldModel:
    """Runs in a worker."""
    type_name, field_name, examples = batch
    return learned.train(catalog_from_document(packs).types[type_name].fields[field_name], examples)


def _score(lesson: _Lesson, model: learned.FieldModel, files: dict[str, list[EntityFile]]) -> MethodScore:
    field, misses = lesson.field, []
    for (entity, known, _), guesses in zip(lesson.examples, model.held_out, strict=False):
        served = [guess for guess in guesses if guess.is_served]
        wrong = next((guess for guess in served if not guess.is_right), None)
        if wrong or len(served) < len(known.values):
            place: tuple[Any, ...] = known[1:]
            if wrong and wrong.document is not None and wrong.start is not None:
                entry = files[entity.input][wrong.document]
                item = learned.evidence_for(field, wrong, documents_of(files[entity.input]))
                page = Pages(entry.note.text, entry.note.pages).at(wrong.start) if entry.note.pages else None
                place = (entry.file.path, item.line, item.quote, page)
            given = as_shown(field, [guess.value for guess in served])
            misses.append(Miss(entity.entity_id, as_shown(field, known.values), given, *place))
    figures = {name: getattr(model, name) for name in ("examples", "precision", "recall", "threshold", "status")}
    return MethodScore(
        method=learned.METHOD,
        serves=model.threshold is not None,
        more_would_help=model.more_would_help,
        misses=sorted(misses, key=lambda miss: miss.given is None)[:MAX_MISSES],
        **figures,
    )


def _forget_old_features(inputs: Inputs, cache: Cache) -> None:
    """Once they have grown by a tenth, since it takes a look at every entity."""
    count = "SELECT count(*) FROM results WHERE stage = ?"
    if cache.rows(count, [FEATURES.name])[0][0] > 1.1 * (cache.state(FEATURES.name) or 0):
        types = inputs.catalog.types
        entities = staged_entities(cache, [found.name for found in learned_types(inputs.catalog)])
        needed = [f"{e.input} {field.name}" for e in entities for field in learned_fields(types[e.type_name])]
        cache.keep_only(FEATURES, needed)
        cache.set_state(FEATURES.name, len(needed))
