"""Learns four fields from 50 made-up receipts, and scores them on 100 others.

python -m benchmarks.learning_receipts
"""

from collections import Counter

from benchmarks.learning import Task
from benchmarks.learning_data import line
from extractors.learned import Document, Example, featurize
from extractors.readers import read_attachment
from tests.support.entity_types import entity_type
from tests.support.receipts import (
    FIELDS,
    receipts,
)


def main() -> None:
    thing = entity_type(FIELDS, precision=0.8)
    fields = [thing.fields[name] for name in FIELDS]
    examples: dict[str, list[Example]] = {name: [] for name in FIELDS}
    for receipt in receipts(150, seed=1):
        note = read_attachment("receipt.txt", receipt.text.encode(), ocr=False)
        for name, features in featurize(thing, fields, [Document(note, [])]).items():
            examples[name].append(Example(features, [receipt.values[name]], [], False))
    total = Counter[str]()
    for field in fields:
        task = Task(field, examples[field.name][:50], examples[field.name][50:])
        counts = task.tried(task.taught)
        total.update(counts)
        print(line(field.name, counts))
    print(line("all", total))


if __name__ == "__main__":
    main()
