"""The figures of docs/how-learning-works.md: a potter's notes teach the day on which a pot was fired.

python -m benchmarks.learning_example
"""

import random

import numpy as np

from extractors.learned import Document, Example, FieldModel, featurize, predict, train
from extractors.learned.candidate_table import CandidateTable
from extractors.learned.guessing import BASE_SCORE
from extractors.learned.matrix import COLUMNS, matrix_of
from extractors.parsing.parser import parse_note
from tests.support.entity_types import entity_type

POT = entity_type({"fired": {"type": "date"}})
FIRED = POT.fields["fired"]
THROWING = ["It was thrown on {}.", "I shaped it on the wheel on {}."]
FIRING = ["It came out of the kiln on {}.", "The kiln was opened on {}.", "It went through the kiln on {}."]
SELLING = ["We sold it on {}.", "A visitor bought it on {}."]
UNSEEN = [
    "It was thrown on 2024-03-02. We took it from the kiln on 2024-03-19. We sold it on 2024-05-11.",
    "It was thrown on 2024-03-02. It was baked on 2024-03-19. We sold it on 2024-05-11.",
    "It was thrown on 2024-03-02. We sold it on 2024-05-11.",
]


def features_of(text: str) -> bytes:
    return featurize(POT, [FIRED], [Document(parse_note(text.encode()), [])])[FIRED.name]


def example(number: int) -> Example:
    """Every fifth pot is not fired."""
    draw = random.Random(number)
    thrown, fired, sold = (f"2023-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}" for _ in range(3))
    is_fired = number % 5 != 0
    sentences = [draw.choice(THROWING).format(thrown), draw.choice(SELLING).format(sold)]
    if is_fired:
        sentences.append(draw.choice(FIRING).format(fired))
    draw.shuffle(sentences)
    return Example(features_of(" ".join(sentences)), [fired] if is_fired else [], [], has_rule_value=False)


def show(model: FieldModel, text: str) -> None:
    features = features_of(text)
    table = CandidateTable(features)
    matrix = matrix_of(FIRED, table, model.reads_forms)
    weights = np.zeros(COLUMNS, np.float32)
    weights[np.frombuffer(model.columns, np.int32)] = np.frombuffer(model.weights, np.float32)
    sums = matrix.times(weights) + table.prior
    odds = np.exp(sums + BASE_SCORE)
    guesses = {guess.value: guess for guess in predict(FIRED, model, features)}
    print(f"\n{text}\n{len(matrix.columns) // len(table)} features each")
    print(f"none of them  share {1 / (odds.sum() + 1):.2f}")
    for row, number in enumerate(table.value):
        guess = guesses[table.values[number]]
        share = odds[row] / (odds.sum() + 1)
        print(
            f"{guess.value}  sum {sums[row]:5.1f}  odds {odds[row]:6.2f}  share {share:.2f}  "
            f"score {guess.score:.2f}  served {guess.is_served}"
        )


def main() -> None:
    for count in (5, 30):
        model = train(FIRED, [example(number) for number in range(count)])
        print(f"{count} examples: {model.status}")
    print(f"{len(np.frombuffer(model.weights, np.float32))} weights, and a threshold of {model.threshold:.2f}")
    for text in UNSEEN:
        show(model, text)


if __name__ == "__main__":
    main()
