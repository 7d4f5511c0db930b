"""Time and memory on a vault that uses everything: notes, PDFs, decisions and learned fields. No embeddings.

python -m benchmarks.mixed FOLDER [--notes 100000]

FOLDER holds contracts as PDFs. They are copied in turn, each copy with bytes of its own, until there is one for every
50 notes. There is a decision for every 10 notes, and the decisions teach two fields that no rule reads.
"""

import argparse
import json
import os
import tempfile
from itertools import cycle
from pathlib import Path

from benchmarks.timing import command, seconds_and_memory
from recall import Recall
from tests.support.generated_firm import write_firm

PACKS = {
    "firm.yaml": "extends: legal\nobjectTypes: {Matter: {fields: {retained: {type: percent, learn: true}}}}",
    "papers.yaml": "extends: contracts\nobjectTypes: {Contract: {fields: {signedOn: {type: date, learn: true}}}}",
}
NOTES_PER_PDF, NOTES_PER_DECISION, NOTES_PER_DECIDED_PDF = 50, 10, 500


def write_vault(vault: Path, notes: int, contracts: Path) -> None:
    write_firm(vault, notes)
    (vault / "Contracts").mkdir()
    for number, file in zip(range(notes // NOTES_PER_PDF), cycle(sorted(contracts.rglob("*.pdf"))), strict=False):
        (vault / f"Contracts/{number:05}.pdf").write_bytes(file.read_bytes() + b"\n%% copy %d\n" % number)


def taught(memory: Recall, schema: str, known: str, learned: str, count: int) -> list[dict[str, object]]:
    """Decisions on a learned field, which repeat what the rules read for another."""
    request = {
        "schema": schema,
        "filters": {known: {"isNull": False}},
        "confidenceMinimum": "INFERRED",
        "limit": 10_000,
    }
    found: list[dict[str, object]] = []
    while len(found) < count:
        page = memory.query(request)
        inferred = (hit for hit in page.hits if hit.field_confidence[known] == "INFERRED")
        found += ({"entityId": hit.entity_id, "field": learned, "value": hit.fields[known]} for hit in inferred)
        if not page.next_cursor:
            break
        request["cursor"] = page.next_cursor
    return found[:count]


def measure(scratch: Path, notes: int, contracts: Path) -> None:
    vault, index, file = scratch / "vault", scratch / "index", scratch / "decisions.jsonl"

    def step(what: str, name: str, *arguments: str) -> None:
        seconds, memory = seconds_and_memory(command(name, vault, index, *arguments))
        print(f"{what:36}{seconds:8.1f} s{memory:8.0f} MiB", flush=True)

    write_vault(vault, notes, contracts)
    for name, text in PACKS.items():
        (scratch / name).write_text(text)
    step("first index", "index", "--no-embed", *(f"--pack={scratch / name}" for name in PACKS))
    with Recall.open(vault, index=index) as memory:
        decisions = taught(memory, "contracts.Contract", "agreementDate", "signedOn", notes // NOTES_PER_DECIDED_PDF)
        decisions += taught(
            memory, "legal.Matter", "escrowPct", "retained", notes // NOTES_PER_DECISION - len(decisions)
        )
    file.write_text("".join(json.dumps(decision, default=str) + "\n" for decision in decisions))
    step(f"{len(decisions):,} decisions from a file", "decide", "--from", str(file))
    step("training, and the learned values", "index")
    step("nothing changed", "index")
    taught_ids = {decision["entityId"] for decision in decisions}
    for is_example, what in ((False, "one note changed"), (True, "one example changed")):
        with Recall.open(vault, index=index) as memory:
            hits = memory.query({"schema": "legal.Matter", "limit": 10_000}).hits
        with (vault / next(hit.path for hit in hits if (hit.entity_id in taught_ids) == is_example)).open("a") as note:
            note.write("\nThe client called again.\n")
        step(what, "index")
    step("one decision", "decide", "MAT-1000", "escrowPct", "9%")
    step(
        "one filter query", "recall", "--schema", "legal.Matter", "--filter", "retained>=10", "--confidence", "INFERRED"
    )
    step("the review queue", "review", "--no-step")
    print(f"{sum(database.stat().st_size for database in index.glob('*.db')) / 2**20:,.0f} MiB on disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--notes", type=int, default=100_000)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), arguments.notes, arguments.folder)


if __name__ == "__main__":
    main()
