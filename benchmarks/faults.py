"""Kills the indexer at random moments, and checks what readers see and what the next run makes of it.

python -m benchmarks.faults [--kills 200] [--seed 0]

Each round changes the vault, starts `ontovault index`, and sends SIGKILL at a random moment of its work. Readers must
then see exactly the generation before or the one after, or one that says what is pending, and the next run must give
what a rebuild gives. Some rounds kill `ontovault decide --from` instead, which must have written all or nothing.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.timing import command
from index_store.disk.locations import Locations, locate
from index_store.disk.settings import Settings
from index_store.search.ledger import open_ledger
from index_store.search.vectors import VectorTable
from index_store.stewardship.decisions import read_decisions
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import IndexMissing, Recall
from tests.support.generated_firm import clients_among, matter_path, matter_text, write_firm
from tests.support.index_content import content_of

NOTES = 100
PACK = "extends: legal\nobjectTypes: {Matter: {attachments: true}}"
LEARNING_PACK = "extends: legal\nobjectTypes: {Matter: {attachments: true, fields: {escrowPct: {learn: true}}}}"
KINDS = ("embedding", "deciding", "first run", "attachments", "training", "rebuild", "indexing", "indexing")
_WITH_OWN_INDEX = ("embedding", "first run", "training")
_SIGNS = {
    "embedding": "embedding.lock",
    "first run": "settings.json",
    "deciding": "deciding.lock",
    "training": "training.lock",
}
_EMBEDDED_EDITS = 25


def change(vault: Path, draw: random.Random, texts: int) -> None:
    """Changes a value in every matter, so that a mixed generation would show, and the text of a few."""
    hours = draw.randrange(10**6)
    for number in draw.sample(range(NOTES), texts):
        (vault / matter_path(number)).write_text(matter_text(number, clients_among(NOTES), draw.random()))
    (vault / matter_path(draw.randrange(NOTES))).unlink(missing_ok=True)
    for file in vault.glob("Matters/*/*.md"):
        lines = [line for line in file.read_text().split("\n") if not line.startswith("total_hours")]
        file.write_text("\n".join([lines[0], f"total_hours: {hours}", *lines[1:]]))


def decide(vault: Path, draw: random.Random, file: Path) -> list[str]:
    """The flags of a command that decides a value of every matter at once."""
    ids = [re.findall(r"MAT-\d+", note.read_text())[0] for note in vault.glob("Matters/*/*.md")]
    billed = draw.randrange(10**6)
    file.write_text(
        "".join(json.dumps({"entityId": id, "field": "totalBilledUSD", "value": billed}) + "\n" for id in ids)
    )
    return ["--from", str(file)]


def check_history(locations: Locations) -> None:
    """Each change starts where the last one ended, and the last gives today's value."""
    with Recall.open(locations.vault, index=locations.index) as memory:
        last = {}
        for change in memory.changes(field="totalHours", limit=10**9).changes:
            assert last.get(change.entity_id, change.before) == change.before, "the history has a gap"
            last[change.entity_id] = change.after
        for hit in memory.query({"schema": "legal.Matter", "limit": 10_000}).hits:
            assert last.get(hit.entity_id, hit.fields.get("totalHours")) == hit.fields.get("totalHours"), (
                "the history is behind"
            )


def rebuilt(vault: Path, index: Path, pack: Path) -> dict[str, list[str]]:
    shutil.rmtree(index, ignore_errors=True)
    index_vault(Run(locate(vault, index), direct=True), [str(pack)], embed=False)
    return content_of(index)


def served(locations: Locations) -> dict[str, list[str]] | str | None:
    """ "pending" for a generation that says that slow work is still to come."""
    try:
        with Recall.open(locations.vault, index=locations.index) as memory:
            result = memory.query({"schema": "legal.Matter", "limit": 10_000})
            assert len({hit.fields.get("totalHours") for hit in result.hits}) == 1, "a mixed generation"
            assert memory.query({"query": "pension liabilities"}).hits
    except IndexMissing:
        return None
    return "pending" if result.freshness.pending_files else content_of(locations.index)


def check_vectors(locations: Locations) -> None:
    with open_ledger(locations) as ledger:
        wanted = {key for (key,) in ledger.connection.execute("SELECT key FROM published.chunks")}
        assert sorted(VectorTable(locations, ledger.model).keys(verify=True)) == sorted(wanted), (
            "vectors differ from chunks"
        )


def run_until(arguments: list[str], sign: Path, seconds: float) -> tuple[bool, float]:
    """Kills the run `seconds` after `sign` appears. Says whether it was still running, and how long it had been."""
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not sign.exists() and process.poll() is None:
            time.sleep(0.005)
        started = time.monotonic()
        try:
            assert process.wait(seconds) == 0
            return False, time.monotonic() - started
        except subprocess.TimeoutExpired:
            process.kill()
            return True, seconds


def kill_rounds(scratch: Path, kills: int, seed: int) -> Counter[str]:
    draw, outcomes = random.Random(seed), Counter[str]()
    vault = scratch / "vault"
    write_firm(vault, NOTES, seed)
    (scratch / "firm.yaml").write_text(PACK)
    (scratch / "learning.yaml").write_text(LEARNING_PACK)
    lasting: dict[str, float] = {}
    while outcomes.total() < kills:
        kind = KINDS[outcomes.total() % len(KINDS)]
        locations = locate(vault, scratch / (kind if kind in _WITH_OWN_INDEX else "indexing"))
        pack = scratch / ("learning.yaml" if kind == "training" else "firm.yaml")
        finish = partial(index_vault, Run(locations, direct=True), [str(pack)], embed=kind == "embedding")
        if kind == "first run":
            shutil.rmtree(locations.index, ignore_errors=True)
        else:
            finish()
        before, decided = served(locations), len(read_decisions(locations, Settings()).recorded)
        if kind == "deciding":
            arguments = command("decide", vault, locations.index, *decide(vault, draw, scratch / "decisions.jsonl"))
        else:
            change(vault, draw, _EMBEDDED_EDITS if kind == "embedding" else 1)
            flags = {"embedding": ["--embed"], "rebuild": ["--no-embed", "--rebuild"]}.get(kind, ["--no-embed"])
            arguments = command("index", vault, locations.index, "--pack", str(pack), *flags)
        if kind == "attachments":
            for number in draw.sample(range(NOTES), 10):
                (vault / matter_path(number)).with_suffix(".txt").write_text(
                    f"The escrow lasts {draw.randrange(2, 99)} months."
                )
        # The clock starts with the work, so that few kills are spent on imports.
        sign = locations.index / _SIGNS.get(kind, "stages.db-wal")
        if sign.suffix == ".lock":
            sign.unlink(missing_ok=True)
        killed, seconds = run_until(arguments, sign, draw.uniform(0, lasting[kind]) if kind in lasting else 600)
        if kind == "deciding":
            added = len(read_decisions(locations, Settings()).recorded) - decided
            whole = len((scratch / "decisions.jsonl").read_text().splitlines())
            assert added == whole or (killed and not added), "decisions were lost, or written in part"
        after, seen = rebuilt(vault, scratch / "reference", pack), served(locations)
        assert seen in (before, after, "pending"), "readers saw neither the last generation nor the next"
        finish()
        assert content_of(locations.index) == after, "the next run differs from a rebuild"
        check_history(locations)
        if kind == "embedding":
            check_vectors(locations)
        if killed:
            what = "new" if seen == after else "notes'" if seen == "pending" else "last"
            outcomes[f"{kind}: readers saw the {what} generation"] += 1
        else:
            lasting[kind] = seconds
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = kill_rounds(Path(folder), arguments.kills, arguments.seed)
    for outcome, number in sorted(outcomes.items()):
        print(f"{number:4}  {outcome}")
    print(f"{outcomes.total()} kills, and no fault")


if __name__ == "__main__":
    main()
