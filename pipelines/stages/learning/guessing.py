"""The learned method: each field's model reads the entities that are no example of it."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice, tee
from typing import NamedTuple
from zlib import crc32

from extractors import learned
from extractors.evidence import Extraction, PassedOver
from extractors.note import Problem
from ontology_packs.catalog import Catalog, catalog_from_document
from ontology_packs.fields import Field
from pipelines.stages.extracting.declaration import Filling, Save, UnfilledEntity
from pipelines.stages.learning.features import HEAVY_ENTITIES, Features, FeatureTask, in_batches, read_by_model
from pipelines.stages.learning.first_guesses import FEW_EXAMPLES, first_guesses
from pipelines.stages.learning.models import label_of, stored_models
from pipelines.stages.reading.encoding import our_fault

_SUGGESTIONS = 5
_CRC_RANGE = 2**32


class _Guessed(NamedTuple):
    """What a worker made of a batch of entities."""

    extractions: list[list[Extraction]]  # for each entity, one for each document
    new_features: dict[str, bytes]  # by the cache's key


def guess_values(filling: Filling, entities: Iterable[UnfilledEntity], save: Save) -> dict[str, int]:
    """Has the workers apply the models to the empty fields, and saves a batch at a time."""
    cache = filling.cache
    catalog = filling.recipe.catalog
    features = Features(cache, catalog, filling.stronger)
    trained = stored_models(cache)
    models = {label: found.model for label, found in trained.items()}
    example_ids = {label: set(found.example_ids) for label, found in trained.items()}

    def task_for(unfilled: UnfilledEntity) -> FeatureTask:
        entity = unfilled.entity
        fields = [f for f in unfilled.fields if entity.entity_id not in example_ids[label_of(entity.type_name, f)]]
        return features.task(entity, unfilled.files, fields)

    entities = iter(entities)
    first = list(islice(entities, HEAVY_ENTITIES))
    to_send, to_save = tee(in_batches(chain(first, entities)))
    tasks = (list(map(task_for, batch)) for batch in to_send)
    work = partial(_guess_batch, catalog.document, models)
    count = 0
    for guessed in filling.runner.workers.map(work, tasks, heavy=len(first) == HEAVY_ENTITIES):
        with cache.transaction():
            features.save(guessed.new_features)
            for unfilled, extractions in zip(next(to_save), guessed.extractions, strict=True):
                _save_entity(unfilled, extractions, save)
                count += sum(len(extraction.evidence) for extraction in extractions)
    return {"values learned": count}


def _save_entity(unfilled: UnfilledEntity, extractions: list[Extraction], save: Save) -> None:
    """A file that only mentions the entity is not read, and gets an empty result to show that it is done."""
    for file, extraction in zip(read_by_model(unfilled.files), extractions, strict=True):
        save(unfilled, file, extraction)
    for file in unfilled.files:
        if file.role == "mention":
            save(unfilled, file, Extraction())


def _guess_batch(packs: str, models: dict[str, learned.FieldModel], tasks: list[FeatureTask]) -> _Guessed:
    """Runs in a worker."""
    catalog = catalog_from_document(packs)
    guessed = _Guessed([], {})
    for task in tasks:
        try:
            made = task.make_missing(catalog)
            extractions = _guess_entity(catalog, models, task, task.cached | made)
        except Exception as error:  # one bad note never stops a run
            made = {}
            extractions = [Extraction(problems=[Problem("model_failed", 1, our_fault(error))]) for _ in task.documents]
        guessed.extractions.append(extractions)
        guessed.new_features.update(made)
    return guessed


def _guess_entity(
    catalog: Catalog, models: dict[str, learned.FieldModel], task: FeatureTask, features: dict[str, bytes]
) -> list[Extraction]:
    """An extraction for each of its documents."""
    extractions = [Extraction() for _ in task.documents]
    for name, key in task.keys.items() if task.documents else ():
        field = catalog.types[task.type_name].fields[name]
        guess_field(field, models[label_of(task.type_name, field)], features[key], task.documents, extractions)
    return extractions


def guess_field(
    field: Field,
    model: learned.FieldModel,
    features: bytes,
    documents: Sequence[learned.Document],
    found: list[Extraction],
) -> None:
    """Adds to each document's extraction what is served of it, and what is only suggested."""
    guesses = learned.predict(field, model, features)
    priority = _review_priority(field, guesses, features)
    if model.threshold is None and model.examples < FEW_EXAMPLES:
        guesses = first_guesses(field, guesses, documents)
    served_count = sum(guess.is_served for guess in guesses)
    for guess in guesses[: served_count + _SUGGESTIONS]:
        item = learned.evidence_for(field, guess, documents)
        item.score = round(guess.score, 4)
        extraction = found[guess.document or 0]
        if guess.is_served:
            extraction.evidence.append(item)
        else:
            reason = _why_not_served(model, guess)
            extraction.passed_over.append(
                PassedOver(field.name, item.line, item.quote, item.words, reason, value=item.value, score=item.score)
            )
    # This one quotes nothing. It gives the entity its place in the review queue.
    found[0].passed_over.append(PassedOver(field.name, 1, "", "", "", teaching=round(priority, 4)))


def _why_not_served(model: learned.FieldModel, guess: learned.Guess) -> str:
    if model.threshold is None:
        return "the model serves nothing yet"
    return f"its score of {guess.score:.2f} is under the threshold"


def _review_priority(field: Field, guesses: list[learned.Guess], features: bytes) -> float:
    """From 0 to 1. Doubtful entities first teach a yes-or-no question better. Elsewhere a random order does as well."""
    if field.spec.type == "boolean" or not guesses:
        return learned.teaching_value(guesses)
    return crc32(features) / _CRC_RANGE
