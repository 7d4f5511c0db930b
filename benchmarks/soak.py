"""Uses one vault in every way at once, and checks that nothing hangs and nothing is lost.

python -m benchmarks.soak [--seconds 600] [--seed 0] [--no-embed]

What is done and checked is described in tests/support/soak.py.
"""

import argparse
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

from pipelines.runtime.ui import HOST
from tests.support.soak import (
    soak,
)


def _free_ports() -> tuple[int, int]:
    with ExitStack() as held:
        first, second = (held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(2))
    return first, second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--embed", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        done = soak(Path(folder), arguments.seconds, arguments.seed, _free_ports(), embed=arguments.embed)
    for action, number in sorted(done.items()):
        print(f"{number:4}  {action}")
    print(f"{arguments.seconds:.0f} seconds, no hang and nothing lost")


if __name__ == "__main__":
    main()
