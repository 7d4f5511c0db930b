"""Checks that large notes cost time in proportion, and that a runaway regex soon costs little."""

import json
import tempfile
import time
from pathlib import Path

from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from index_store.disk.locations import locate
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import Workers
from pipelines.stages.run import Run
from pipelines.update import update_facts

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
    "20,000 sentences in one paragraph": lambda share: "The escrow is 12%. " * int(20_000 * share),
    "20,000 bare anchors": lambda share: "escrow\n" * int(20_000 * share),
    "20,000 table heads": lambda share: "| escrow | 12% |\n|---|---|\n" * int(20_000 * share),
    "20,000 anchors among marks": lambda share: "escrow [[(*<1," * int(20_000 * share),
    "unclosed marks, 1 MB": lambda share: "[[ (a:: [b:: `x <!- $y ~~ [c](" * int(33_000 * share),
}


def large_notes() -> None:
    def seconds(body: str) -> float:
        with tempfile.TemporaryDirectory() as vault, tempfile.TemporaryDirectory() as index:
            Path(vault, "large.md").write_text(f"{HEAD}---\n{body}", encoding="utf-8")
            started = time.perf_counter()
            assert update_facts(Run(locate(vault, index), Runner(workers=Workers(processes=1)), direct=True))
            return time.perf_counter() - started

    seconds("The escrow is 12%.")
    for name, make in LARGE_NOTES.items():
        tenth, whole = seconds(make(0.1)), seconds(make(1))
        print(f"{name}: {whole:.1f} s, {whole / tenth:.1f} times a tenth of it", flush=True)
        assert whole < 30 * tenth + 0.05, name


def runaway_regex() -> None:
    field = {"type": "text", "prose": {"regexRules": [{"name": "runaway", "regex": "(?P<value>(a|aa|a+a)+)+b$"}]}}
    pack = PackSource("codes.json", json.dumps({"objectTypes": {"Code": {"fields": {"code": field}}}}))
    entity_type, note = load_catalog((pack,)).types["Code"], parse_note(b"a" * 80 + b"b!")
    started = time.process_time()
    assert all(extract_patterns(note, entity_type).problems for _ in range(100))
    seconds = time.process_time() - started
    assert seconds < 5
    print(f"a runaway regex on 100 notes: {seconds:.1f} s")
