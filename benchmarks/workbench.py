"""How soon the workbench opens, and what a page costs beyond its query. Run as `python -m benchmarks.workbench`."""

import argparse
import html
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks.timing import command, process_seconds, warm_seconds
from recall import Recall
from tests.support.generated_firm import matter_path, write_firm

_MATTERS = {"schema": "legal.Matter", "limit": 50}
_FILTER = "/ask?schema=legal.Matter&filter=escrowPct%3E%3D10"


def read(address: str, form: dict[str, str] | None = None) -> str:
    with urlopen(address, urlencode(form).encode() if form else None) as response:
        return response.read().decode()


@contextmanager
def opened(vault: Path, index: Path) -> Iterator[tuple[str, float]]:
    """The address, and the seconds from the command's start to the whole overview."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    started, address, page = time.perf_counter(), f"http://127.0.0.1:{port}", None
    arguments = command("open", vault, index, "--no-browser", "--port", str(port))
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while page is None:
                assert process.poll() is None
                time.sleep(0.02)
                with suppress(OSError):
                    page = read(address)
            assert "Waiting for review" in page
            yield address, time.perf_counter() - started
        finally:
            process.terminate()


def time_pages(address: str, vault: Path, memory: Recall) -> None:
    escrow = partial(memory.query, conditions=["escrowPct>=10"])
    totals = {"groupBy": ["status"], "metrics": [{"op": "sum", "field": "dealValueUSD"}]}
    pages = {
        "Overview": ("/", lambda: memory.changes(limit=8)),
        "Ask, a filter": (_FILTER, lambda: escrow(_MATTERS)),
        "Ask, with totals": (
            f"{_FILTER}&total=sum&group=status&column=dealValueUSD",
            lambda: escrow(_MATTERS | {"aggregate": totals}),
        ),
        "Ask, a search of all notes": (
            "/ask?q=pension+survey",
            lambda: memory.query({"query": "pension survey", "mode": "keyword", "limit": 50}),
        ),
        "an entity": ("/entity?id=MAT-1002", lambda: memory.explain("MAT-1002")),
        "Review": ("/review", lambda: memory.review(limit=2)),
        "Fields": ("/fields", partial(memory.scores, "legal.Matter")),
        "Audit": ("/audit", lambda: memory.audit(limit=50, brief=True)),
    }
    print(
        "| screen | its query, ms | the page | after a change: the query | the page |\n| --- | --- | --- | --- | --- |"
    )
    for name, (route, query) in pages.items():
        page = partial(read, address + route)
        warm = warm_seconds(query, page, repeats=10)
        first = map(
            statistics.median, zip(*(_after_a_change(vault, memory, query, page) for _ in range(3)), strict=True)
        )
        print(f"| {name} | {' | '.join(f'{1000 * seconds:.0f}' for seconds in (*warm, *first))} |")


def _after_a_change(vault: Path, memory: Recall, *calls: Callable[[], object]) -> list[float]:
    """A page keeps its counts from one publication to the next."""
    with (vault / matter_path(0)).open("a") as note:
        note.write("\nOne more line.\n")
    while memory.audit(["stale_note"]).findings:
        time.sleep(0.3)
    time.sleep(2)  # the watcher records its run
    taken = []
    for call in calls:
        started = time.perf_counter()
        call()
        taken.append(time.perf_counter() - started)
    return taken


def time_decisions(address: str) -> None:
    """One every two seconds, so that each meets the publishing of the one before."""
    page, taken = read(f"{address}/review"), []
    for _ in range(20):
        inputs = re.findall(r'<input type="(?:hidden|radio)" name="(\w+)" value="([^"]*)"', page)
        form = {name: html.unescape(value) for name, value in inputs} | {"action": "accept"}
        started = time.perf_counter()
        page = read(f"{address}/review", form)
        taken.append(time.perf_counter() - started)
        time.sleep(2)
    print(f"From a decision to the next item: {statistics.median(taken):.2f} s, and at most {max(taken):.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as folder:
        vault, index = Path(folder, "vault"), Path(folder, "index")
        write_firm(vault, parser.parse_args().notes)
        process_seconds(command("index", vault, index, "--no-embed"))
        starts = []
        for _ in range(5):
            with opened(vault, index) as (_, seconds):
                starts.append(seconds)
        print(f"From the command to the overview: {statistics.median(starts):.2f} s.")
        with opened(vault, index) as (address, _), Recall.open(vault, index=index) as memory:
            time.sleep(10)  # the watcher loads Dagster
            time_pages(address, vault, memory)
            time_decisions(address)


if __name__ == "__main__":
    main()
