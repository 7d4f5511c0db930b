"""Labelled contracts as examples for the learner, with fields that have no rules."""

import argparse
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from extractors.learned import Document, Example, featurize
from extractors.learned.spelling import key_of, nearly_same
from extractors.parsing.parser import parse_note
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import Value
from ontology_packs.fields import Field
from ontology_packs.format import DEFAULT_PRECISION
from tests.support.labelled_sets import json_lines
from tests.support.scoring import Score

VALUES: dict[str, dict[str, Any]] = {
    "agreementDate": {"type": "date"},
    "effectiveDate": {"type": "date"},
    "expirationDate": {"type": "date"},
    "governingLaw": {"type": "text"},
    "parties": {"type": "text", "list": True},
    "renewalTermMonths": {"type": "duration", "unit": "months"},
    "renewalNoticeDays": {"type": "duration", "unit": "days"},
}
CLAUSES = {
    name: {"type": "boolean"}
    for name in (
        *("antiAssignment", "auditRights", "capOnLiability", "changeOfControl"),
        *("insurance", "licenseGrant", "nonCompete", "terminationForConvenience"),
    )
}
FIELD_SETS = {"values": VALUES, "clauses": CLAUSES}


class Contract(NamedTuple):
    path: str
    is_held_out: bool
    text: str
    values: dict[str, list[Value]]  # by field; empty where it states none. A single field's are spellings of one value
    passages: dict[str, list[str]]

    def quotes(self, name: str) -> list[tuple[int, int, int]]:
        """Only the first that stands in the text, since a decision has one."""
        pieces = (piece.split() for quote in self.passages.get(name, []) for piece in quote.split("<omitted>"))
        found = (re.search(r"\s+".join(map(re.escape, words)), self.text) for words in pieces if words)
        return [(0, *each.span()) for each in islice(filter(None, found), 1)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds `vault`, `labels.jsonl` and `more-labels.jsonl`")
    parser.add_argument("--fields", choices=FIELD_SETS, default="values")
    parser.add_argument("--precision", type=float, default=DEFAULT_PRECISION)


def contracts(folder: Path) -> list[Contract]:
    """Every third is held out."""
    more = {row["path"]: row for row in json_lines(folder / "more-labels.jsonl")}
    found = []
    for number, row in enumerate(json_lines(folder / "labels.jsonl")):
        path = row["path"]
        labels = row["fields"] | more[row["path"]]["fields"]
        values = {name: [] if x is None else x if isinstance(x, list) else [x] for name, x in labels.items()}
        text = parse_note((folder / "vault" / path).read_bytes()).text
        found.append(Contract(path, number % 3 == 2, text, values, more[path]["quotes"]))
    return found


def examples_of(thing: EntityType, labelled: list[Contract]) -> dict[str, list[Example]]:
    """By field. A contract without a label for a field is left out of it."""
    examples: dict[str, list[Example]] = {name: [] for name in thing.fields}
    for contract in labelled:
        documents = [Document(parse_note(contract.text.encode()), [])]
        absent = {name for name in thing.fields if contract.values.get(name) == []}
        for name, features in featurize(thing, list(thing.fields.values()), documents).items():
            if name in contract.values:
                values = contract.values[name]
                quotes = contract.quotes(name)
                examples[name].append(Example(features, values, quotes, False, marks_absence=bool(absent - {name})))
    return examples


def tally(field: Field, served: list[Value], labels: list[Value], stated: float | None) -> Counter[str]:
    """A text must match but for case and punctuation. A clause's precision and recall are those of its "yes"."""
    wanted = [label for label in labels if label is not False]
    counts = Counter(labels=len(wanted) if field.spec.is_list else int(bool(wanted)))
    for value in served:
        is_right = any(
            key_of(field, value) == key_of(field, label)
            or (field.spec.type == "duration" and nearly_same(field, value, label))
            for label in labels
        )
        counts.update(answers=1, right_answers=is_right, promised=round(1000 * (stated or 0)))
        if value is not False:
            counts.update(served=1, right=is_right)
    return counts


def score_of(counts: Counter[str]) -> Score:
    return Score(counts["right"], counts["served"], counts["labels"])


def line(name: str, counts: Counter[str]) -> str:
    """`stated` is the model's own precision, and `seen` that of all its answers, a clause's "no" included."""
    score = score_of(counts)
    answers = max(counts["answers"], 1)
    stated = counts["promised"] / 1000 / answers
    seen = counts["right_answers"] / answers
    figures = f"precision {score.precision:.2f}  recall {score.recall:.2f}  F1 {score.f1:.2f}"
    return f"{name:28} {figures}  stated {stated:.2f}  seen {seen:.2f} of {counts['answers']}"
