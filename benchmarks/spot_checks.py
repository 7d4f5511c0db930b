"""Whether a spot check's intervals hold the truth as often as they claim, by a seeded simulation.

python -m benchmarks.spot_checks [TRIALS]
"""

import sys
from collections import defaultdict
from itertools import product

from tests.support.spot_check_simulation import STEWARDS, Case, coverage


def main(trials: int) -> None:
    for steward in STEWARDS:
        shares = defaultdict(list)
        for entities, error_rate, sample in product((60, 400), (0.03, 0.15, 0.4), (20, 60)):
            for figure, share in coverage(Case(entities, error_rate, sample, steward), trials).items():
                shares[figure].append(share)
        print(f"A steward who {steward}: mean and lowest coverage")
        for figure, found in shares.items():
            print(f"  {figure:16} {sum(found) / len(found):.3f} {min(found):.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
