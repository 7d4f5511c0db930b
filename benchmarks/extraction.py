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
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.datasets import json_lines
from extractors.note import Note
from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from extractors.resolution import PlacedEvidence, decide_field
from index_store.generation import days
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from pipelines.publish.resolving.worked_out import Workings
from pipelines.stages.methods import confidences

SENTENCES = Path(__file__).parent.parent / "tests" / "data" / "deal_prose.jsonl"
MORE_FIELDS = ("effectiveDate", "expirationDate", "parties")
DEAL_FIELDS = ("escrowPct", "escrowDurationMonths", "nonCompeteMonths", "dealValueUSD")


class Case(NamedTuple):
    name: str
    note: Note
    labels: dict[str, Any]


class Score(NamedTuple):
    right: int
    served: int
    stated: int

    @property
    def precision(self) -> float:
        return self.right / max(self.served, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.stated, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.served + self.stated, 1)


def built_in_type(pack: str, name: str) -> EntityType:
    return load_catalog((read_pack(pack),)).types[name]


def served_values(note: Note, entity_type: EntityType) -> dict[str, Any]:
    """What the rules read, and the dates that derived rules draw from that."""
    extraction = extract_patterns(note, entity_type)
    evidence = defaultdict(list)
    for item in extraction.evidence:
        evidence[item.field].append(PlacedEvidence("", item, item.value))
    fields = {name: decide_field(entity_type.fields[name], found, confidences()) for name, found in evidence.items()}
    Workings(entity_type, {"": extraction}, fields, {}, (), days.today()).fill((), lambda *_: ())
    values = {name: {found.value for found in resolved.candidates} for name, resolved in fields.items()}
    return {
        name: found.pop()
        for name, found in values.items()
        if len(found) == 1 and fields[name].state != State.AMBIGUOUS and not entity_type.fields[name].spec.formula
    }


def sentence_cases(file: Path = SENTENCES) -> Iterator[Case]:
    """A deal field without a label is one that the text does not state."""
    for row in json_lines(file):
        note = parse_note(f"# Deal notes\n\n{row['text']}\n".encode())
        yield Case(repr(row["text"]), note, dict.fromkeys(DEAL_FIELDS) | row["fields"])


def labelled_rows(folder: Path, part: str) -> list[dict[str, Any]]:
    """`folder` holds `labels.jsonl` and `vault`. Every third contract is held out."""
    rows = json_lines(folder / "labels.jsonl")
    return [row for at, row in enumerate(rows) if part in ("all", "held-out" if at % 3 == 2 else "tuning")]


def contract_cases(folder: Path, part: str = "all") -> Iterator[Case]:
    for row in labelled_rows(folder, part):
        yield Case(row["path"], parse_note((folder / "vault" / row["path"]).read_bytes()), row["fields"])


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
        served, stated = served + len(names), stated + len(labels)
    return Score(right, served, stated)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def score(cases: Iterable[Case], entity_type: EntityType) -> tuple[dict[str, Score], list[str]]:
    """The score of each field and of "all", and a line for each error."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors = []
    for case in cases:
        served = served_values(case.note, entity_type)
        for field, label in case.labels.items():
            if entity_type.fields[field].spec.is_list:
                continue
            value, stated = served.get(field), label not in (None, "AMBIGUOUS")
            right = value is not None and stated and _agrees(field, value, label)
            for name in (field, "all"):
                counts[name].update(right=int(right), served=int(value is not None), stated=int(stated))
            if not right and (stated or value is not None):
                errors.append(f"{'missed' if value is None else 'WRONG'} {case.name}: {field} is {value}, not {label}")
    return {name: Score(count["right"], count["served"], count["stated"]) for name, count in counts.items()}, errors


def milliseconds_per_note(count: int = 10_000) -> float:
    """CPU time for notes of 1.4 KB, each with three of the labelled passages and figures of its own."""
    chance, matter = random.Random(0), built_in_type("legal", "Matter")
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


def _agrees(field: str, value: Any, label: Any) -> bool:
    if isinstance(label, list):
        return str(value).casefold() in [name.casefold() for name in label]
    if field.endswith("Days"):
        return bool(abs(value - label) <= 0.03 * label)  # six months is 180 to 183 days
    return bool(value == label)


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
