"""What learning adds to an edit and to a decision, in a large vault. No embeddings.

python -m benchmarks.mixed [FOLDER] [--notes 100000]

There is a decision for every 10 notes, on fields that no rule reads. The commands are timed, the fields are then made
learned ones, and the commands are timed again.

FOLDER holds contracts as PDFs. They are copied in turn, each copy with bytes of its own, until there is one for every
50 notes.
"""

import argparse
import json
import os
import statistics
import tempfile
from itertools import count, cycle
from pathlib import Path

from benchmarks.timing import command, process_seconds, seconds_and_memory
from recall import Recall
from tests.support.generated_firm import write_firm

PACKS = {
    "firm.yaml": "extends: legal\nobjectTypes: {Matter: {fields: {retained: {type: percent, learn: LEARN}}}}",
    "papers.yaml": "extends: contracts\nobjectTypes: {Contract: {fields: {signedOn: {type: date, learn: LEARN}}}}",
}
NOTES_PER_PDF = 50
NOTES_PER_DECISION = 10
NOTES_PER_DECIDED_PDF = 500
ROUNDS = 5


def copy_contracts(vault: Path, notes: int, contracts: Path) -> None:
    (vault / "Contracts").mkdir()
    for number, file in zip(range(notes // NOTES_PER_PDF), cycle(sorted(contracts.rglob("*.pdf"))), strict=False):
        (vault / f"Contracts/{number:05}.pdf").write_bytes(file.read_bytes() + b"\n%% copy %d\n" % number)


def taught(memory: Recall, schema: str, known: str, learned: str, wanted: int) -> list[dict[str, object]]:
    """Decisions on a learned field, which repeat what the rules read for another."""
    request = {
        "schema": schema,
        "filters": {known: {"isNull": False}},
        "confidenceMinimum": "INFERRED",
        "limit": 10_000,
    }
    found: list[dict[str, object]] = []
    while len(found) < wanted:
        page = memory.query(request)
        inferred = (hit for hit in page.hits if hit.field_confidence[known] == "INFERRED")
        found += ({"entityId": hit.entity_id, "field": learned, "value": hit.fields[known]} for hit in inferred)
        if not page.next_cursor:
            break
        request["cursor"] = page.next_cursor
    return found[:wanted]


class MixedVault:
    """A generated vault with its index, and the commands that are timed on it."""

    def __init__(self, scratch: Path, notes: int, contracts: Path | None) -> None:
        self.scratch = scratch
        self.notes = notes
        self.has_contracts = contracts is not None
        self.vault = scratch / "vault"
        self.index = scratch / "index"
        self.percents = count(1)  # so that each decision is a new one
        write_firm(self.vault, notes)
        if contracts:
            copy_contracts(self.vault, notes, contracts)

    def write_packs(self, *, learn: bool) -> list[str]:
        """Returns the flags that choose them."""
        names = list(PACKS) if self.has_contracts else ["firm.yaml"]
        for name in names:
            (self.scratch / name).write_text(PACKS[name].replace("LEARN", json.dumps(learn)))
        return [f"--pack={self.scratch / name}" for name in names]

    def run(self, name: str, *arguments: str) -> tuple[float, float]:
        return seconds_and_memory(command(name, self.vault, self.index, *arguments))

    def once(self, what: str, name: str, *arguments: str) -> None:
        seconds, memory = self.run(name, *arguments)
        print(f"{what:44}{seconds:8.1f} s{memory:8.0f} MiB", flush=True)

    def decide_many(self) -> set[object]:
        """Returns the ids of the entities that were decided."""
        decisions = []
        with Recall.open(self.vault, index=self.index) as memory:
            if self.has_contracts:
                on_pdfs = self.notes // NOTES_PER_DECIDED_PDF
                decisions += taught(memory, "contracts.Contract", "agreementDate", "signedOn", on_pdfs)
            on_notes = self.notes // NOTES_PER_DECISION - len(decisions)
            decisions += taught(memory, "legal.Matter", "escrowPct", "retained", on_notes)
        file = self.scratch / "decisions.jsonl"
        file.write_text("".join(json.dumps(decision, default=str) + "\n" for decision in decisions))
        self.once(f"{len(decisions):,} decisions from a file", "decide", "--from", str(file))
        return {decision["entityId"] for decision in decisions}

    def edit(self, path: str) -> None:
        with (self.vault / path).open("a") as note:
            note.write("\nThe client called again.\n")

    def time_small_updates(self, path: str) -> None:
        """Prints the medians for an edit of the note, and for a decision that teaches nothing."""
        edits = []
        decisions = []
        for _ in range(ROUNDS):
            self.edit(path)
            edits.append(process_seconds(command("index", self.vault, self.index)))
            decision = ["MAT-1000", "escrowPct", f"{next(self.percents)}%"]
            decisions.append(process_seconds(command("decide", self.vault, self.index, *decision)))
        print(f"{'  one note changed':44}{statistics.median(edits):8.2f} s")
        print(f"{'  one decision':44}{statistics.median(decisions):8.2f} s", flush=True)


def measure(mixed: MixedVault) -> None:
    mixed.once("first index", "index", "--no-embed", *mixed.write_packs(learn=False))
    decided_ids = mixed.decide_many()
    with Recall.open(mixed.vault, index=mixed.index) as memory:
        hits = memory.query({"schema": "legal.Matter", "limit": 10_000}).hits
    other = next(hit.path for hit in hits if hit.entity_id not in decided_ids)
    print("without learning")
    mixed.time_small_updates(other)

    mixed.write_packs(learn=True)
    mixed.once("the new packs, training, and the guesses", "index")
    print("with learning")
    mixed.time_small_updates(other)
    new_example = next(hit.entity_id for hit in reversed(hits) if hit.entity_id not in decided_ids)
    mixed.once("  one decision that is a new example", "decide", new_example, "retained", "9%")
    mixed.once("  its model, and all guesses again", "index")
    mixed.once("  nothing changed", "index")
    learned = ["--schema", "legal.Matter", "--filter", "retained>=10", "--confidence", "INFERRED"]
    mixed.once("  one filter query", "recall", *learned)
    mixed.once("  the review queue", "review", "--no-step")
    print(f"{sum(database.stat().st_size for database in mixed.index.glob('*.db')) / 2**20:,.0f} MiB on disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--notes", type=int, default=100_000)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        measure(MixedVault(Path(folder), arguments.notes, arguments.folder))


if __name__ == "__main__":
    main()
