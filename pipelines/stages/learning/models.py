"""The stage that trains a model for each learned field, on the examples of the last generation."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import tee
from typing import NamedTuple

import msgspec

from extractors import learned
from index_store.accuracy.scores import MAX_MISSES, StoredMiss, StoredScore, as_shown
from index_store.disk.locations import Locations
from index_store.generation.snapshot import Publication, Reader, Snapshot, last_publication
from index_store.reads.pages import PageStarts
from index_store.stores.cache import Cache, CachedResult, StageKey
from ontology_packs.catalog import Catalog, catalog_from_document
from ontology_packs.fields import Field
from ontology_packs.names import digest
from ontology_packs.quoting import quote_span
from pipelines.runtime.runner import Runner
from pipelines.stages import versions
from pipelines.stages.extracting.declaration import EntityFile, QuickMethod, StagedEntity, UnfilledEntity
from pipelines.stages.extracting.entity_files import files_of
from pipelines.stages.extracting.quick import notes_are_extracted, pending_attachments
from pipelines.stages.learning.example_hashes import forget_other_hashes, hash_examples, hash_of
from pipelines.stages.learning.examples import PublishedExample, read_examples
from pipelines.stages.learning.features import (
    HEAVY_ENTITIES,
    Features,
    FeatureTask,
    in_batches,
    learned_fields,
    learned_types,
    read_by_model,
)
from pipelines.stages.outcome import Metadata

MODELS = StageKey("field_models", versions.LEARNER.version)
_TRAINED_ON = "features of the models"


class Trained(msgspec.Struct):
    """A model as the cache holds it."""

    model: learned.FieldModel
    score: StoredScore
    example_ids: list[str]


class _TrainingSet(NamedTuple):
    """All that one field's model is made from."""

    type_name: str
    field: Field
    examples: list[PublishedExample]
    key: str  # of its model in the cache


def label_of(type_name: str, field: Field) -> str:
    return f"{type_name}.{field.name}"


def train_models(
    locations: Locations, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod], runner: Runner
) -> Metadata:
    """A model for each field with `learn`, trained and measured on the values that are declared or decided."""
    metadata: Metadata = {"models trained": 0}
    if not learned_types(catalog):
        return metadata
    features = Features(cache, catalog, quick)
    if _is_ready(locations, cache, catalog, quick):
        if training_sets := _training_sets(locations, cache, catalog, quick):
            metadata["models trained"] = _Trainer(cache, catalog, quick, features, runner).train(training_sets)
        features.forget_unneeded()
    for label, found in stored_models(cache).items():
        figures = {name: getattr(found.score, name) for name in ("examples", "precision", "recall")}
        metadata |= {f"{name} {label}": figure for name, figure in figures.items() if figure is not None}
    return metadata


def stored_models(cache: Cache) -> dict[str, Trained]:
    """The models in use, by `Type.field`."""
    keys = _keys_in_use(cache)
    found = cache.results(MODELS, keys.values())
    return {label: msgspec.msgpack.decode(found[key], type=Trained) for label, key in keys.items() if key in found}


def are_no_examples(cache: Cache, entities: list[StagedEntity]) -> bool:
    """Whether no model in use was trained on any of them. An example that changes has to wait for a new model."""
    example_ids = {entity_id for found in stored_models(cache).values() for entity_id in found.example_ids}
    return example_ids.isdisjoint(entity.entity_id for entity in entities)


def models_version(catalog: Catalog, cache: Cache, quick: Sequence[QuickMethod]) -> str | None:
    """A hash of the models in use. None until each learned field has one that was made for the field as it is now."""
    if cache.state(_TRAINED_ON) != Features(cache, catalog, quick).version:
        return None
    keys = _keys_in_use(cache)
    labels = [label_of(owner.name, field) for owner in catalog for field in learned_fields(owner)]
    stored = cache.inputs_with_result(MODELS, keys.values())
    if not all(keys.get(label) in stored for label in labels):
        return None
    return digest(*(keys[label] for label in labels))


def count_untrained(
    snapshot: Snapshot, cache: Cache, quick: Sequence[QuickMethod], previous: Publication | None
) -> int:
    """How many fields have other examples than their model had, in the generation that is being written.

    `previous` is the generation whose rows it builds on, if any.
    """
    keys = _keys_in_use(cache)
    features = Features(cache, snapshot.catalog, quick)
    owners = learned_types(snapshot.catalog)
    forget_other_hashes(cache, owners)
    return sum(
        keys.get(label_of(owner.name, field)) != _model_key(features, field, examples_hash)
        for owner in owners
        for field, examples_hash in hash_examples(snapshot, cache, owner, previous).items()
    )


def _keys_in_use(cache: Cache) -> dict[str, str]:
    """By `Type.field`, the key of its model."""
    return cache.state(MODELS.name) or {}


def _model_key(features: Features, field: Field, examples_hash: str) -> str:
    return digest(MODELS.version, features.field_key(field), examples_hash)


def _is_ready(locations: Locations, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod]) -> bool:
    """Whether something is published, and the quick methods have read every file."""
    if not last_publication(locations):
        return False
    return notes_are_extracted(cache, catalog, quick) and not pending_attachments(cache, catalog, quick)


def _training_sets(
    locations: Locations, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod]
) -> list[_TrainingSet]:
    """One for each learned field. There are none while no model is behind, or until these packs are published."""
    with closing(Reader(locations)) as reader, reader.snapshot() as snapshot:
        is_behind = "models" in snapshot.publication.pending or models_version(catalog, cache, quick) is None
        if not is_behind or snapshot.publication.packs != catalog.document:
            return []
        features = Features(cache, catalog, quick)
        return [
            _TrainingSet(owner.name, field, examples, _model_key(features, field, hash_of(examples)))
            for owner in learned_types(catalog)
            for field, examples in read_examples(snapshot, cache, owner).items()
        ]


class _Trainer:
    """One round of training: it reads the examples, has the workers train, and puts the models to use."""

    def __init__(
        self, cache: Cache, catalog: Catalog, quick: Sequence[QuickMethod], features: Features, runner: Runner
    ) -> None:
        self._cache = cache
        self._catalog = catalog
        self._quick = quick
        self._features = features
        self._runner = runner
        self._files: dict[str, list[EntityFile]] = {}  # those that a model reads of each example, by its text's key

    def train(self, training_sets: list[_TrainingSet]) -> int:
        """Returns how many models it made. The last ones stay in use until all are there."""
        stored = self._cache.inputs_with_result(MODELS, (each.key for each in training_sets))
        due = [each for each in training_sets if each.key not in stored]
        if not self._read_examples(due):
            return 0
        self._make_models(due)
        keys = {label_of(each.type_name, each.field): each.key for each in training_sets}
        with self._cache.transaction():
            self._cache.set_state(MODELS.name, keys)
            self._cache.set_state(_TRAINED_ON, self._features.version)
            self._cache.set_data_version(MODELS, digest(*keys.values()))
            self._cache.keep_only(MODELS, keys.values())
        return len(due)

    def _read_examples(self, due: list[_TrainingSet]) -> bool:
        """Reads their files and makes their features. False if the run was stopped, or one has changed meanwhile."""
        examples = (example for each in due for example in each.examples)
        entities = {(example.entity.type_name, example.entity.entity_id): example.entity for example in examples}

        def with_files() -> Iterator[UnfilledEntity]:
            for entity in entities.values():
                owner = self._catalog.types[entity.type_name]
                if files := files_of(self._cache, self._catalog, entity, self._quick):
                    yield UnfilledEntity(owner, entity, files, learned_fields(owner))

        to_send, to_keep = tee(in_batches(with_files()))
        tasks = ([self._features.task(each.entity, each.files, each.fields) for each in batch] for batch in to_send)
        work = partial(_featurize, self._catalog.document)
        with self._runner.progress.track("Reading examples", len(entities)) as advance:
            for made in self._runner.workers.map(work, tasks, heavy=len(entities) > HEAVY_ENTITIES):
                self._features.save(made)
                if self._runner.stop.is_set():
                    return False
                batch = next(to_keep)
                self._files |= {each.entity.text_key: read_by_model(each.files) for each in batch}
                advance(len(batch))
        return all(entity.text_key in self._files for entity in entities.values())

    def _make_models(self, due: list[_TrainingSet]) -> None:
        tasks = (
            (each.type_name, each.field.name, [self._for_learner(each.field, example) for example in each.examples])
            for each in due
        )
        is_heavy = len(self._files) > HEAVY_ENTITIES and len(due) > 1
        models = self._runner.workers.map(partial(_train_one, self._catalog.document), tasks, heavy=is_heavy)
        with self._runner.progress.track("Training", len(due)) as advance:
            for training_set, model in zip(due, models, strict=True):
                score = self._score(training_set, model)
                model.held_out = []
                trained = Trained(model, score, [example.entity.entity_id for example in training_set.examples])
                self._cache.save(MODELS, [CachedResult(training_set.key, True, msgspec.msgpack.encode(trained))])
                advance(1)

    def _for_learner(self, field: Field, example: PublishedExample) -> learned.Example:
        documents = self._features.documents(self._files[example.entity.text_key])
        quotes = []
        for number, document in enumerate(documents):
            if example.quote and (span := quote_span(document.note.text, example.quote)):
                quotes.append((number, *span))
        return learned.Example(
            features=self._features.of(example.entity, field),
            values=example.known.values,
            quotes=quotes,
            has_rule_value=any(item.field == field.name for document in documents for item in document.by_rules),
            marks_absence=example.marks_absence,
        )

    def _score(self, training_set: _TrainingSet, model: learned.FieldModel) -> StoredScore:
        misses = [
            miss
            for example, guesses in zip(training_set.examples, model.held_out, strict=False)
            if (miss := self._miss(training_set.field, example, guesses))
        ]
        misses.sort(key=lambda miss: miss.given is None)  # a wrong value is worse than none
        return StoredScore(
            method=learned.METHOD,
            examples=model.examples,
            precision=model.precision,
            precision_range=model.precision_range,
            recall=model.recall,
            serves=model.threshold is not None,
            threshold=model.threshold,
            more_would_help=model.more_would_help,
            status=model.status,
            misses=misses[:MAX_MISSES],
        )

    def _miss(self, field: Field, example: PublishedExample, guesses: list[learned.Guess]) -> StoredMiss | None:
        """None if the example's held-out guesses are right. It points to a wrong guess, or else to the answer."""
        known = example.known
        served = [guess for guess in guesses if guess.is_served]
        wrong = next((guess for guess in served if not guess.is_right), None)
        if not wrong and len(served) >= len(known.values):
            return None
        expected = as_shown(field, known.values)
        given = as_shown(field, [guess.value for guess in served])
        if not wrong or wrong.document is None or wrong.start is None:
            return StoredMiss(
                example.entity.entity_id, expected, given, known.path, known.line, known.quote, known.page
            )
        files = self._files[example.entity.text_key]
        source = files[wrong.document]
        item = learned.evidence_for(field, wrong, self._features.documents(files))
        page = PageStarts(source.note.text, source.note.pages).at(wrong.start) if source.note.pages else None
        return StoredMiss(example.entity.entity_id, expected, given, source.file.path, item.line, item.quote, page)


def _featurize(packs: str, tasks: list[FeatureTask]) -> dict[str, bytes]:
    """Runs in a worker."""
    catalog = catalog_from_document(packs)
    return {key: features for task in tasks for key, features in task.make_missing(catalog).items()}


def _train_one(packs: str, task: tuple[str, str, list[learned.Example]]) -> learned.FieldModel:
    """Runs in a worker."""
    type_name, field_name, examples = task
    return learned.train(catalog_from_document(packs).types[type_name].fields[field_name], examples)
