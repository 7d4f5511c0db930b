"""Whole-process times as multiples of the baseline, measured in one run. No embeddings.

python -m benchmarks.speed [--notes 10000] [--rounds 3]
python -m benchmarks.speed --scale [NOTES ...]         10,000 and 100,000 notes, or as many, with peak memory
python -m benchmarks.speed --vault DIR [--pack NAME]   a first index of a real vault
"""

import argparse
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.timing import command, process_seconds, seconds_and_memory, warm_seconds
from index_store.disk.locations import locate
from index_store.disk.settings import Settings
from index_store.vault.listing import list_vault
from recall import Recall
from tests.support.generated_firm import clients_among, matter_path, matter_text, write_firm

TARGETS = {
    "first index": 5,
    "nothing changed": 0.11,
    "one note changed": 0.36,
    "save to visible": 0.2,
    "one query": 0.12,
}
QUESTION = {"schema": "legal.Matter", "filters": {"escrowPct": {"gte": 10}, "nonCompeteMonths": {"gt": 18}}}
BARE_COUNT = "SELECT count(*) FROM matters NOT INDEXED WHERE escrow_pct >= 10 AND non_compete_months > 18"
SCALES = [10_000, 100_000]
_EDITED = 2  # a matter with its terms in prose, so that the change needs the prose rules


def baseline_seconds(vault: Path, scratch: Path) -> float:
    (scratch / "baseline.db").unlink(missing_ok=True)
    return process_seconds([sys.executable, "-m", "benchmarks.baseline", str(vault), str(scratch / "baseline.db")])


def edit(vault: Path, notes: int) -> None:
    (vault / matter_path(_EDITED)).write_text(matter_text(_EDITED, clients_among(notes), time.time_ns()))


def ontovault_round(vault: Path, index: Path, notes: int) -> dict[str, float]:
    shutil.rmtree(index, ignore_errors=True)
    indexing = command("index", vault, index, "--no-embed")
    times = {"first index": process_seconds(indexing), "nothing changed": process_seconds(indexing)}
    edit(vault, notes)
    times["one note changed"] = process_seconds(indexing)
    filters = ["--schema", "legal.Matter", "--filter", "escrowPct>=10", "--filter", "nonCompeteMonths>18"]
    times["one query"] = process_seconds(command("recall", vault, index, *filters, "--json"))
    return times | {"save to visible": watch_seconds(vault, index, notes)}


def watch_seconds(vault: Path, index: Path, notes: int) -> float:
    times = []
    watching = subprocess.Popen(
        command("index", vault, index, "--watch"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    with watching, closing(sqlite3.connect(index / "ontology.db")) as database:
        time.sleep(4)
        for _ in range(3):
            time.sleep(2)
            before, started = (
                database.execute("SELECT max(generation) FROM generations").fetchone(),
                time.perf_counter(),
            )
            edit(vault, notes)
            while database.execute("SELECT max(generation) FROM generations").fetchone() == before:
                time.sleep(0.01)
            times.append(time.perf_counter() - started)
        watching.terminate()
    return statistics.median(times)


def qmd_round(vault: Path, home: Path, notes: int) -> dict[str, float]:
    shutil.rmtree(home, ignore_errors=True)
    options = {"env": os.environ | {"XDG_CACHE_HOME": str(home / "cache"), "XDG_CONFIG_HOME": str(home / "config")}}
    times = {"first index": process_seconds(["qmd", "collection", "add", str(vault), "--name", "firm"], **options)}
    times["nothing changed"] = process_seconds(["qmd", "update"], **options)
    edit(vault, notes)
    times["one note changed"] = process_seconds(["qmd", "update"], **options)
    return times | {"one query": process_seconds(["qmd", "search", "escrow holdback"], **options)}


def warm_query(vault: Path, index: Path) -> list[float]:
    """The filter query with its total and undecided, and a bare count over the same table."""
    with Recall.open(vault, index=index) as memory, closing(sqlite3.connect(index / "ontology.db")) as database:
        return warm_seconds(lambda: memory.query(QUESTION), lambda: database.execute(BARE_COUNT).fetchall())


def compare(scratch: Path, notes: int, rounds: int) -> None:
    vault, index = scratch / "firm", scratch / "index"
    write_firm(vault, notes)
    baselines, ours, peer = [], defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        baselines.append(baseline_seconds(vault, scratch))
        for name, seconds in (qmd_round(vault, scratch / "qmd", notes) if shutil.which("qmd") else {}).items():
            peer[name].append(seconds)
        for name, seconds in ontovault_round(vault, index, notes).items():
            ours[name].append(seconds)
        baselines.append(baseline_seconds(vault, scratch))
    baseline = statistics.median(baselines)
    print(f"{notes:,} notes; the baseline took {baseline:.2f} s; medians of {rounds} rounds\n")
    print(f"{'':18}{'seconds':>9}{'ratio':>8}{'target':>8}{'qmd':>8}")
    for name, target in TARGETS.items():
        seconds = statistics.median(ours[name])
        rival = f"{statistics.median(peer[name]) / baseline:.2f}" if peer[name] else "-"
        print(f"{name:18}{seconds:9.2f}{seconds / baseline:8.2f}{target:8}{rival:>8}")
    query, count = warm_query(vault, index)
    print(f"\nwarm filter query {query * 1000:.1f} ms: {query / count:.1f} times a bare count (target 5)")


def small_vaults(scratch: Path) -> None:
    calls = []
    for notes in (13, 255):  # 12 and 250 matters, with their clients
        vault, index = scratch / f"firm-{notes}", scratch / f"index-{notes}"
        write_firm(vault, notes)
        process_seconds(command("index", vault, index, "--no-embed"))
        calls.append(partial(Recall.open(vault, index=index).query, QUESTION))
    few, many = warm_seconds(*calls)
    print(f"at 250 matters {many * 1000:.2f} ms: {many / few:.1f} times as long as at 12 (target 3)")


def scale(scratch: Path, sizes: list[int]) -> None:
    for notes in sizes:
        vault, index = scratch / f"scale-{notes}", scratch / f"scale-index-{notes}"
        write_firm(vault, notes)
        indexing = command("index", vault, index, "--no-embed")
        seconds, memory = seconds_and_memory(indexing)
        [listing] = warm_seconds(partial(list_vault, locate(vault, index), Settings()), repeats=3)
        idle = process_seconds(indexing)
        edit(vault, notes)
        one_note = process_seconds(indexing)
        query, count = warm_query(vault, index)
        size = sum(file.stat().st_size for file in index.glob("*.db"))
        print(
            f"{notes:,} notes: first index {seconds:.1f} s ({seconds / notes * 1000:.2f} ms a note), "
            f"{memory:.0f} MiB at peak, {size / 2**20:.0f} MiB on disk; listing {listing:.2f} s, "
            f"nothing changed {idle:.2f} s, one note {one_note:.2f} s; "
            f"warm query {query * 1000:.1f} ms ({query / count:.1f} times a bare count)",
            flush=True,
        )


def real_vault(scratch: Path, vault: Path, pack: str) -> None:
    indexing = command("index", vault, scratch / "index", "--no-embed", "--pack", pack)
    baseline, first, idle = baseline_seconds(vault, scratch), process_seconds(indexing), process_seconds(indexing)
    print(f"baseline {baseline:.2f} s, first index {first:.2f} s, nothing changed {idle:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=int, nargs="*", metavar="NOTES")
    parser.add_argument("--vault", type=Path)
    parser.add_argument("--pack", default="legal")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # As in an installed package, each module is compiled once, whatever the environment says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if arguments.vault:
            real_vault(scratch, arguments.vault, arguments.pack)
        elif arguments.scale is not None:
            scale(scratch, arguments.scale or SCALES)
        else:
            compare(scratch, arguments.notes, arguments.rounds)
            small_vaults(scratch)


if __name__ == "__main__":
    main()
