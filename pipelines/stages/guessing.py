"""The learned method: each field's model reads the entities that are no example of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from zlib import crc32

from extractors import learned
from extractors.evidence import Extraction, PassedOver
from ontology_packs.fields import Field
from pipelines.stages.features import Features, read_by_model
from pipelines.stages.first_guesses import FEW_EXAMPLES, first_guesses
from pipelines.stages.method import Filling, Gap, Save
from pipelines.stages.models import stored_models

_SUGGESTIONS = 5
_HEAVY_ENTITIES = 40


def guess_values(filling: Filling, gaps: Iterable[Gap], save: Save) -> dict[str, int]:
    counts = Counter({"values learned": 0})
    features = Features(filling.cache, filling.recipe.catalog, filling.stronger)
    models = stored_models(filling.cache)
    examples = {label: set(trained.example_ids) for label, trained in models.items()}
    gaps = iter(gaps)
    first = list(islice(gaps, _HEAVY_ENTITIES))
    for gap in features.made_for(chain(first, gaps), filling.runner.workers, heavy=len(first) == _HEAVY_ENTITIES):
        documents = features.documents(gap.files)
        found = [Extraction() for _ in gap.files]  # those that the model reads come first
        for field in gap.fields:
            label = f"{gap.entity_type.name}.{field.name}"
            if gap.entity.entity_id not in examples[label]:
                guess_field(field, models[label].model, features.of(gap.entity, field), documents, found)
        read = read_by_model(gap.files)
        for entry, extraction in zip([*read, *(f for f in gap.files if f.role == "mention")], found, strict=True):
            counts["values learned"] += len(extraction.evidence)
            save(gap, entry, extraction)
    return counts


def guess_field(
    field: Field,
    model: learned.FieldModel,
    features: bytes,
    documents: Sequence[learned.Document],
    found: list[Extraction],
) -> None:
    """Adds to each document's extraction what is served of it, and what is only suggested."""
    guesses = learned.predict(field, model, features)
    turn = _turn(field, guesses, features)
    if model.threshold is None and model.examples < FEW_EXAMPLES:
        guesses = first_guesses(field, guesses, documents)
    for guess in guesses[: sum(guess.is_served for guess in guesses) + _SUGGESTIONS]:
        item, extraction = learned.evidence_for(field, guess, documents), found[guess.document or 0]
        item.score = round(guess.score, 4)
        if guess.is_served:
            extraction.evidence.append(item)
            continue
        reason = f"its score of {guess.score:.2f} is under the threshold"
        reason = "the model serves nothing yet" if model.threshold is None else reason
        extraction.passed_over.append(
            PassedOver(field.name, item.line, item.quote, item.words, reason, value=item.value, score=item.score)
        )
    # This one quotes nothing. It gives the entity its place in the review queue.
    found[0].passed_over.append(PassedOver(field.name, 1, "", "", "", teaching=round(turn, 4)))


def _turn(field: Field, guesses: list[learned.Guess], features: bytes) -> float:
    """Doubtful entities first teach a yes-or-no question better. For other fields, a random order does as well."""
    if field.spec.type == "boolean" or not guesses:
        return learned.teaching_value(guesses)
    return crc32(features) / 2**32
