"""Kills ontovault at random moments, and checks what readers see and what the next run makes of it.

python -m benchmarks.faults [--kills 132] [--seed 0] [--only SCENARIO ...]

What is done and checked is described in tests/support/kills/.
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.kills.rounds import SCENARIOS, kill_rounds

_KILLS_PER_SCENARIO = 12


def main() -> None:
    by_name = {kind.name: kind for kind in SCENARIOS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=_KILLS_PER_SCENARIO * len(SCENARIOS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    arguments = parser.parse_args()
    kinds = [by_name[name] for name in arguments.only]
    with tempfile.TemporaryDirectory() as folder:
        outcomes = kill_rounds(Path(folder), arguments.kills, arguments.seed, kinds)
    for (scenario, seen), number in sorted(outcomes.items()):
        print(f"{number:4}  {scenario}: readers saw {seen}")
    print(f"{outcomes.total()} kills, and no fault")


if __name__ == "__main__":
    main()
