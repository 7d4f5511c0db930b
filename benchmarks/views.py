"""Whole-process times of views, against a filter query and the baseline in the same rounds. A view prints all its rows.

python -m benchmarks.views [--notes 10000] [--rounds 5] [--cpu]
"""

import argparse
import resource
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.timing import command, process_seconds
from tests.support.generated_firm import write_firm

_COLUMNS = """\
formulas: {age: (today() - opened).years.floor()}
views:
  - filters: status == "Active"
    order: [file.name, client, deal_value, formula.age]
    sort: [{property: opened, direction: DESC}]
"""
BASES = {
    "folder.base": f'filters: file.inFolder("Matters/2001")\n{_COLUMNS}',
    "tag.base": f'filters: file.hasTag("sector/al")\n{_COLUMNS}',
    "all.base": _COLUMNS,
}
_TABLE = 'TABLE client, deal_value, (date(today) - opened).years {} WHERE status = "Active" SORT opened DESC'
NARROW = {
    "base, one folder": ["folder.base"],
    "base, one tag": ["tag.base"],
    "Dataview, one folder": ["--dql", _TABLE.format('FROM "Matters/2001"')],
    "Dataview, one tag": ["--dql", _TABLE.format("FROM #sector/al")],
}
WIDE = {
    "base, all notes": ["all.base"],
    "Dataview, all notes": ["--dql", _TABLE.format("")],
    "Dataview, a row for every note": ["--dql", "TABLE client, status, opened"],
    "Dataview, groups of an inline field": ["--dql", "TABLE length(rows) GROUP BY escrow"],
    "Dataview, every list item": [
        "--dql",
        'LIST item.text FLATTEN file.lists AS item WHERE contains(item.text, "tax")',
    ],
    "Dataview, backlinks of every note": ["--dql", "LIST WHERE length(file.inlinks) > 0"],
}


def cpu_seconds(arguments: list[str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process_seconds(arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(vault: Path, index: Path, rounds: int, seconds=process_seconds) -> None:
    database = index / "baseline.db"
    commands = {
        "baseline": [sys.executable, "-m", "benchmarks.baseline", str(vault), str(database)],
        "filter query": command("recall", vault, index, "--schema=legal.Matter", "--filter=escrowPct>=10", "--json"),
        **{name: command("view", vault, index, *asked) for name, asked in (NARROW | WIDE).items()},
    }
    times = defaultdict(list)
    for _ in range(rounds):
        database.unlink(missing_ok=True)
        for name, arguments in commands.items():
            times[name].append(seconds(arguments))
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    for name, taken in medians.items():
        against, target = ("filter query", 2) if name in NARROW else ("baseline", 1)
        verdict = f"  {taken / medians[against]:.2f} x the {against}, target {target}" * (name in NARROW | WIDE)
        print(f"{name:40}{taken:6.2f} s{verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="Take CPU time, on a machine that is busy.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        vault, index = Path(scratch, "vault"), Path(scratch, "index")
        write_firm(vault, options.notes)
        for name, text in BASES.items():
            (vault / name).write_text(text)
        process_seconds(command("index", vault, index, "--no-embed"))
        measure(vault, index, options.rounds, cpu_seconds if options.cpu else process_seconds)


if __name__ == "__main__":
    main()
