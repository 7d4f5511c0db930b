"""Values read from prose by a model of one field, trained on the vault's own examples.

NumPy loads with the first call that needs it, and SciPy and scikit-learn only to train.
docs/how-learning-works.md follows one example through the modules.
"""

from collections.abc import Sequence

from extractors.evidence import Evidence
from extractors.learned.interface import FORMAT_VERSION, Document, Example, FieldModel, Guess
from extractors.note import MAX_QUOTE
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field

__all__ = [
    "FORMAT_VERSION",
    "Document",
    "Example",
    "FieldModel",
    "Guess",
    "evidence_for",
    "featurize",
    "predict",
    "teaching_value",
    "train",
]

METHOD = "learned"


def featurize(entity_type: EntityType, fields: Sequence[Field], documents: Sequence[Document]) -> dict[str, bytes]:
    """An entity's features, by field name. One call for all fields reads each document once."""
    from extractors.learned import features

    return features.featurize(entity_type, fields, documents)


def train(field: Field, examples: Sequence[Example]) -> FieldModel:
    """The same examples give the same model, in any order."""
    from extractors.learned import training

    return training.train(field, examples)


def predict(field: Field, model: FieldModel, features: bytes) -> list[Guess]:
    """The guesses that are served, then a few suggestions, best first."""
    from extractors.learned import guessing

    return guessing.predict(field, model, features)


def teaching_value(guesses: Sequence[Guess]) -> float:
    """How much an answer for the entity with these guesses would help the model, from 0 to 1."""
    return max((1 - abs(2 * guess.score - 1) for guess in guesses), default=0.0)


def evidence_for(field: Field, guess: Guess, documents: Sequence[Document]) -> Evidence:
    """A guess with its line and quote. Its rule gives the score, and the caller adds the page."""
    rule = f"score {guess.score:.2f}"
    if guess.document is None or guess.start is None or guess.end is None:
        return Evidence(field.name, guess.value, 1, "", "", METHOD, rule)
    text = documents[guess.document].note.text
    end = min(guess.end, guess.start + MAX_QUOTE)
    words = text[guess.start : end].strip()
    # The words of a yes are a passage already.
    quote = words if field.spec.type == "boolean" else _quote_around(text, guess.start, end)
    line = text.count("\n", 0, guess.start) + 1
    return Evidence(field.name, guess.value, line, quote, words, METHOD, rule)


def _quote_around(text: str, start: int, end: int) -> str:
    """The span's line, or as many of its words on either side as a quote has room for."""
    room = (MAX_QUOTE - (end - start)) // 2
    first = text.rfind("\n", 0, start) + 1
    if start - first > room:
        space = text.find(" ", start - room, start)
        first = space + 1 if space >= 0 else start
    last = (text + "\n").find("\n", end)
    if last - end > room:
        last = max(end, text.rfind(" ", end, end + room))
    return text[first:last].strip()
