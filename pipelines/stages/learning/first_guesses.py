"""Suggestions for a field whose model has too few examples: they follow the passages that a reader would be shown."""

from collections.abc import Sequence

from extractors import learned
from extractors.llm.claims import prose_to_read
from extractors.llm.passages import Passages
from ontology_packs.fields import Field

FEW_EXAMPLES = 10
_EVEN_CHANCE = 0.5


def first_guesses(
    field: Field, guesses: list[learned.Guess], documents: Sequence[learned.Document]
) -> list[learned.Guess]:
    """A yes-or-no question is offered its best sentence as a yes. Of other guesses, those in a best passage lead."""
    passages = [Passages(document.note, prose_to_read(document.note)) for document in documents]
    if field.cast == "boolean":
        yeses = [
            learned.Guess(True, _EVEN_CHANCE, document=number, start=span[0], end=span[1])
            for number, found in enumerate(passages)
            if (span := found.best_sentence_for(field))
        ]
        return [*yeses, learned.Guess(False, _EVEN_CHANCE)]
    shown = [[found.spans[position] for position in found.chosen_for(field)] for found in passages]

    def is_left_out(guess: learned.Guess) -> bool:
        return not any(start <= (guess.start or 0) < end for start, end in shown[guess.document or 0])

    return sorted(guesses, key=is_left_out)
