"""Tries each limit just past its edge under a memory cap, and checks that large notes cost time in proportion.

python -m benchmarks.limits
"""

import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.timing import command
from extractors.frontmatter_block import MAX_FRONTMATTER
from index_store.listing import MAX_NOTE_BYTES
from index_store.place import locate
from ontology_packs import format as pack_format
from ontology_packs import plain_yaml, quantities, regexes, sources
from pipelines.indexer import Indexer
from pipelines.publishing import publish
from pipelines.workers import Workers
from recall import addresses, filters, operands, request, where

MEMORY_CAP = 2**30
HEAD = "---\nmatter_id: MAT-1000\n"
LARGE_NOTES = {
    "prose, 10 MB": lambda share: (
        "The escrow is 12%. The board met again to go over the schedules.\n\n" * int(150_000 * share)
    ),
    "one line, 10 MB": lambda share: "escrow 12% and (more) [words] " * int(330_000 * share),
    "50,000 links": lambda share: "".join(f"[[Note {number}]]\n" for number in range(int(50_000 * share))),
    "50,000 links on one line": lambda share: "".join(f"[[Note {number}]] " for number in range(int(50_000 * share))),
    "50,000 fields": lambda share: "".join(f"escrow:: {number % 100}\n" for number in range(int(50_000 * share))),
    "50,000 headings": lambda share: "".join(f"## Part {number}\né\n" for number in range(int(50_000 * share))),
    "20,000 list items": lambda share: "- escrow: 12%\n" * int(20_000 * share),
    "20,000 table rows": lambda share: "| term | value |\n|---|---|\n" + "| escrow | 12% |\n" * int(20_000 * share),
    "unclosed marks, 1 MB": lambda share: "[[ (a:: [b:: `x <!- $y ~~ [c](" * int(33_000 * share),
}


def _nested(depth: int, inner: object, wrap) -> object:
    return inner if depth == 1 else wrap(_nested(depth - 1, inner, wrap))


def _matters(predicate: dict[str, object], field: str = "escrowPct") -> dict[str, object]:
    return {"schema": "legal.Matter", "filters": {field: predicate}}


def _capped(arguments: list[str], given: str = "") -> tuple[int, str, float]:
    started = time.perf_counter()
    done = subprocess.run(
        [*arguments, "--json"],
        input=given,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stdout, time.perf_counter() - started


def notes_past_the_edge(vault: Path, index: Path) -> None:
    aliases = f"a: &a {'x' * plain_yaml.MAX_ALIASED_SIZE}\nb: *a"
    notes = {
        "note size": "x" * (MAX_NOTE_BYTES + 1),
        "frontmatter size": f"---\na: {'x' * MAX_FRONTMATTER}\n---\n",
        "frontmatter depth": f"---\na: {'[' * (plain_yaml.MAX_DEPTH + 1)}{']' * (plain_yaml.MAX_DEPTH + 1)}\n---\n",
        "frontmatter aliases": f"---\n{aliases}\n---\n",
        "value length": f"{HEAD}client: CLT-1\nescrow: {'0' * (quantities.MAX_LENGTH + 1)}\n---\n",
    }
    for name, text in notes.items():
        (vault / f"{name}.md").write_text(text)
    status, _, seconds = _capped(command("index", vault, index, "--no-embed"))
    findings = json.loads(_capped(command("audit", vault, index))[1])["findings"]
    assert status == 0 and {f"{name}.md" for name in notes} <= {finding["path"] for finding in findings}
    print(f"{', '.join(notes)}: each a finding, in one run of {seconds:.1f} s")


def requests_past_the_edge(vault: Path, index: Path) -> None:
    leaf = {"path": ["a"], "exists": True}
    requests = {
        "request size": {"folder": "x" * request.MAX_REQUEST_LENGTH},
        "query length": {"query": "x" * (request.MAX_QUERY_LENGTH + 1)},
        "limit": {"limit": request.MAX_LIMIT + 1},
        "maxDepth": {"query": "x", "maxDepth": request.MAX_LINK_DEPTH + 1},
        "tags": {"tags": ["a"] * (request.MAX_KEYS + 1)},
        "filter depth": _matters(_nested(filters.MAX_DEPTH + 1, {"eq": 1}, lambda inner: {"and": [inner]})),
        "filter operators": _matters({"or": [{"eq": 1}] * filters.MAX_OPERATORS}),
        "list operand": _matters({"in": [1] * (operands.MAX_OPERANDS + 1)}),
        "list of dates": _matters({"in": ["2025-01-01"] * (operands.MAX_TIME_OPERANDS + 1)}, "openedDate"),
        "hops": _matters({"eq": "x"}, "relatedMatters." * (addresses.MAX_HOPS + 1) + "title"),
        "where depth": {"where": _nested(where.MAX_DEPTH + 1, leaf, lambda inner: {"not": inner})},
        "where leaves": {"where": {"or": [leaf] * (where.MAX_LEAVES + 1)}},
        "where path": {"where": leaf | {"path": ["a"] * (request.MAX_PATH_SEGMENTS + 1)}},
        "regex repeats": {"query": f"a{{{regexes.MAX_REPEATS + 1}}}", "mode": "regex"},
    }
    for name, body in requests.items():
        status, _, seconds = _capped(command("recall", vault, index, "--request", "-"), json.dumps(body))
        assert status == 2, name
        print(f"{name}: refused in {seconds:.1f} s")


def packs_past_the_edge(scratch: Path) -> None:
    fields = {f"f{number}": {"type": "text"} for number in range(pack_format.MAX_ITEMS + 1)}
    packs = {
        "pack size": " " * (sources.MAX_PACK_BYTES + 1),
        "fields": json.dumps({"objectTypes": {"a": {"fields": fields}}}),
    }
    for name, text in packs.items():
        (scratch / "pack.json").write_text(text)
        status, _, seconds = _capped(
            command("index", scratch / "vault", scratch / "index", "--pack", str(scratch / "pack.json"))
        )
        assert status == 2, name
        print(f"{name}: refused in {seconds:.1f} s")


def large_notes() -> None:
    def seconds(body: str) -> float:
        with tempfile.TemporaryDirectory() as vault, tempfile.TemporaryDirectory() as index:
            Path(vault, "large.md").write_text(f"{HEAD}---\n{body}", encoding="utf-8")
            started = time.perf_counter()
            with Indexer(locate(vault, index), workers=Workers(processes=1)).step() as step:
                assert publish(step).notes == 1
            return time.perf_counter() - started

    seconds("The escrow is 12%.")
    for name, make in LARGE_NOTES.items():
        tenth, whole = seconds(make(0.1)), seconds(make(1))
        print(f"{name}: {whole:.1f} s, {whole / tenth:.1f} times a tenth of it", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "vault").mkdir()
        notes_past_the_edge(scratch / "vault", scratch / "index")
        requests_past_the_edge(scratch / "vault", scratch / "index")
        packs_past_the_edge(scratch)
    large_notes()


if __name__ == "__main__":
    main()
