"""Precision, recall and CPU time of the pattern extractor, without an index.

python -m benchmarks.extraction sentences [FILE] --errors
python -m benchmarks.extraction contracts FOLDER --part held-out
python -m benchmarks.extraction more FOLDER --part held-out
python -m benchmarks.extraction speed

A field counts as served when all its evidence agrees. A label of null or "AMBIGUOUS" means that none may be served.
"""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from ontology_packs.catalog import EntityType
from tests.support.entity_types import built_in_type
from tests.support.labelled_sets import (
    SENTENCES,
    Case,
    contract_cases,
    json_lines,
    sentence_cases,
)
from tests.support.scoring import Score, score, served_values

MORE_FIELDS = ("effectiveDate", "expirationDate", "parties")


def more_contract_cases(folder: Path, part: str = "all") -> Iterator[Case]:
    """The same contracts, with the dates and parties of `more-labels.jsonl`."""
    rows = {row["path"]: row["fields"] for row in json_lines(folder / "more-labels.jsonl")}
    for case in contract_cases(folder, part):
        yield case._replace(labels={name: label for name, label in rows[case.name].items() if name in MORE_FIELDS})


def score_parties(cases: Iterable[Case], entity_type: EntityType) -> Score:
    """Name by name. A name agrees with a label if their letters start alike, since labels vary in what they append."""
    right = served = stated = 0
    for case in cases:
        evidence = extract_patterns(case.note, entity_type).evidence
        names = {_letters(str(found.value)) for found in evidence if found.field == "parties"}
        labels = set(map(_letters, case.labels["parties"])) - {""}
        pairs = [
            (name, label) for name in names for label in labels if name.startswith(label) or label.startswith(name)
        ]
        right += min(len({name for name, _ in pairs}), len({label for _, label in pairs}))
        served = served + len(names)
        stated = stated + len(labels)
    return Score(right, served, stated)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def milliseconds_per_note(count: int = 10_000) -> float:
    """CPU time for notes of 1.4 KB, each with three of the labelled passages and figures of its own."""
    chance = random.Random(0)
    matter = built_in_type("legal", "Matter")
    passages = [row["text"] for row in json_lines(SENTENCES)]
    filler = "The team met on site to go through the open diligence list, and circulated minutes afterwards. " * 3
    notes = []
    for number in range(count + 1):
        body = "".join(f"{passage}\n\n{filler}\n\n" for passage in chance.sample(passages, 3))
        body = body.replace("0", str(chance.randrange(10)))
        notes.append(
            parse_note(f"---\nid: {number}\n---\n# Matter {number}\n\n{filler}\n\n## Terms\n\n{body}".encode())
        )
    served_values(notes[0], matter)  # the one-time imports
    started = time.process_time()
    for note in notes:
        extract_patterns(note, matter)
    return (time.process_time() - started) / len(notes) * 1000


def show(scores: dict[str, Score], errors: list[str]) -> None:
    for line in errors:
        print(line)
    for name, result in sorted(scores.items()):
        figures = f"precision {result.precision:.3f}  recall {result.recall:.3f}  F1 {result.f1:.3f}"
        print(f"{name:22} {figures}  ({result.right} right, {result.served} served, {result.stated} stated)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["sentences", "contracts", "more", "speed"])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--part", choices=["all", "tuning", "held-out"], default="all")
    parser.add_argument("--errors", action="store_true", help="list each wrong or missed value")
    options = parser.parse_args()
    if options.what == "speed":
        print(f"{milliseconds_per_note():.2f} ms of CPU time a note")
        return
    if options.what == "sentences":
        cases = [case for file in options.paths or [SENTENCES] for case in sentence_cases(file)]
        scores, errors = score(cases, built_in_type("legal", "Matter"))
    else:
        read = more_contract_cases if options.what == "more" else contract_cases
        cases = [case for folder in options.paths for case in read(folder, options.part)]
        scores, errors = score(cases, contract := built_in_type("contracts", "Contract"))
        if options.what == "more":
            scores["parties"] = score_parties(cases, contract)
    show(scores, errors if options.errors else [])


if __name__ == "__main__":
    main()
