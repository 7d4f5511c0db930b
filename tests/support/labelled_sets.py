"""Labelled passages and contracts, as cases to score the prose rules on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from extractors.note import Note
from extractors.parsing.parser import parse_note
from tests.support.paths import ROOT

LABELLED_PASSAGES = ROOT / "tests" / "data"
SENTENCES = LABELLED_PASSAGES / "deal_prose.jsonl"
DEAL_FIELDS = ("escrowPct", "escrowDurationMonths", "nonCompeteMonths", "dealValueUSD")


def json_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]


class Case(NamedTuple):
    name: str
    note: Note
    labels: dict[str, Any]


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
