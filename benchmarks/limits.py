"""Tries each limit just past its edge under a memory cap, and checks that large notes cost time in proportion.

python -m benchmarks.limits
"""

import json
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.growth import HEAD, large_notes, runaway_regex
from benchmarks.served_limits import calls_past_the_edge
from benchmarks.timing import ONTOVAULT, cap_memory, command
from extractors.note import MAX_QUOTE
from extractors.parsing.frontmatter_block import MAX_FRONTMATTER
from extractors.parsing.inline_fields import MAX_BRACKETED
from extractors.patterns.anchored import MAX_SENTENCE
from extractors.readers import limits as reader_limits
from index_store.stewardship import decisions
from index_store.vault.listing import MAX_ATTACHMENT_BYTES, MAX_NOTE_BYTES
from ontology_packs import format as pack_format
from ontology_packs import plain_yaml, regexes, sources
from ontology_packs.coercion import quantities
from ontology_packs.expressions import limits as view_limits
from ontovault.actions.decisions.checking import MAX_QUOTE_LENGTH
from ontovault.cli.measuring import MAX_TRIED
from recall import request
from recall.query.compiler import MAX_JOINS
from recall.query.grammars import addresses, filters, operands, where
from recall.search.terms import MAX_TERMS
from tests.support.entity_types import built_in_type


def _nested(depth: int, inner: object, wrap) -> object:
    return inner if depth == 1 else wrap(_nested(depth - 1, inner, wrap))


def _matters(predicate: dict[str, object], field: str = "escrowPct") -> dict[str, object]:
    return {"schema": "legal.Matter", "filters": {field: predicate}}


def _through_references(count: int) -> dict[str, object]:
    ways = [("relatedMatters", "Matter"), ("relatedMatters.relatedMatters", "Matter"), ("client", "Client")]
    ways += [("billingPartner", "Attorney"), ("leadAssociate", "Attorney")]
    names = [f"{way}.{field}" for way, target in ways for field in built_in_type("legal", target).fields]
    return {name: {"isNull": False} for name in names[:count]}


def _capped(arguments: list[str], given: str = "") -> tuple[int, str, float]:
    started = time.perf_counter()
    done = subprocess.run(
        [*arguments, "--json"],
        input=given,
        capture_output=True,
        text=True,
        preexec_fn=cap_memory,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stdout, time.perf_counter() - started


def _expect_refusal(name: str, arguments: list[str], given: str = "") -> None:
    """Prints the message, which shows that it is this limit that refused."""
    status, message, seconds = _capped(arguments, given)
    assert status == 2, name
    print(f"{name}: refused in {seconds:.1f} s. {' '.join(message.split())[-150:]}")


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


def prose_past_the_edge(vault: Path, index: Path) -> None:
    notes = {
        "MAT-2001": f"[counterparty:: {'x' * MAX_BRACKETED}]",
        "MAT-2002": f"The escrow is 12% for {'x' * MAX_SENTENCE}.",
        "MAT-2003": f"The escrow is 12% for {'x' * MAX_QUOTE}.",
    }
    for name, text in notes.items():
        (vault / f"{name}.md").write_text(f"---\nmatter_id: {name}\n---\n{text}\n")
    assert _capped(command("index", vault, index))[0] == 0

    def evidence(name: str, field: str) -> list[dict[str, str]]:
        return json.loads(_capped(command("explain", vault, index, name, field))[1])["fields"][field].get(
            "evidence", []
        )

    assert not evidence("MAT-2001", "counterparty") and not evidence("MAT-2002", "escrowPct")
    [found] = evidence("MAT-2003", "escrowPct")
    assert "12%" in found["quote"] and len(found["quote"]) <= MAX_QUOTE
    print("bracketed field, sentence: not read; quote: cut around its value")


def requests_past_the_edge(vault: Path, index: Path) -> None:
    leaf, too_many = {"path": ["a"], "exists": True}, range(request.MAX_KEYS + 1)
    requests = {
        "request size": {"folder": "x" * request.MAX_REQUEST_LENGTH},
        "query length": {"query": "x" * (request.MAX_QUERY_LENGTH + 1)},
        "limit": {"limit": request.MAX_LIMIT + 1},
        "maxDepth": {"query": "x", "maxDepth": request.MAX_LINK_DEPTH + 1},
        "undecidedLimit": {"undecidedLimit": request.MAX_LIMIT + 1},
        "tags": {"tags": [f"k{number}" for number in too_many]},
        "folders": {"folder": ["a"] * (request.MAX_FOLDERS + 1)},
        "orderBy": {"orderBy": [{"field": f"k{number}"} for number in too_many]},
        "groupBy": {"aggregate": {"groupBy": [f"k{number}" for number in too_many]}},
        "metrics": {"aggregate": {"metrics": [{"op": "sum", "field": f"k{number}"} for number in too_many]}},
        "groups": {"aggregate": {"groupBy": ["shelf"]}},
        "conditions through references": {"schema": "legal.Matter", "filters": _through_references(MAX_JOINS + 1)},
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
    (vault / "shelves.md").write_text(f"---\nshelf: {list(range(request.MAX_LIMIT + 1))}\n---\n")
    assert _capped(command("index", vault, index))[0] == 0
    recall = command("recall", vault, index, "--request", "-")
    for name, body in requests.items():
        _expect_refusal(name, recall, json.dumps(body))
    words = {"query": " ".join(f"w{number}" for number in range(MAX_TERMS + 1)), "mode": "keyword"}
    print("keywords:", json.loads(_capped(recall, json.dumps(words))[1])["sourceNotes"][0])


def packs_past_the_edge(scratch: Path) -> None:
    def pack(fields: dict[str, object], types: Sequence[str] = ("a",)) -> str:
        return json.dumps({"objectTypes": {name: {"fields": fields} for name in types}})

    text, names = {"type": "text"}, [f"n{number}" for number in range(pack_format.MAX_ITEMS + 1)]
    rule = {"name": "long", "regex": "(?P<value>a)".ljust(regexes.MAX_REGEX_LENGTH + 1, "a")}
    packs = {
        "pack size": " " * (sources.MAX_PACK_BYTES + 1),
        "types": pack({"a": text}, names),
        "fields": pack(dict.fromkeys(names, text)),
        "enum values": pack({"a": {"type": "enum", "values": names}}),
        "name length": pack({"a" * 65: text}),
        "phrase length": pack({"a": text | {"prose": {"anchors": ["a" * 81]}}}),
        "tokens": pack({"a": text | {"prose": {"tokenRules": [{"name": "long", "tokens": [{"lower": "a"}] * 21}]}}}),
        "regex length": pack({"a": text | {"prose": {"regexRules": [rule]}}}),
    }
    for name, document in packs.items():
        (scratch / "pack.json").write_text(document)
        _expect_refusal(name, command("index", scratch / "vault", scratch / "index", "--pack", f"{scratch}/pack.json"))


def documents_past_the_edge(vault: Path, index: Path) -> None:
    import pypdfium2

    vault.mkdir()
    with (vault / "file size.pdf").open("wb") as file:
        file.truncate(MAX_ATTACHMENT_BYTES + 1)
    (vault / "text size.txt").write_bytes(b"word " * (reader_limits.MAX_TEXT_CHARACTERS // 4))
    pages = pypdfium2.PdfDocument.new()
    for _ in range(reader_limits.MAX_PAGES + 1):
        pages.new_page(100, 100)
    pages.save(vault / "pages.pdf")
    with zipfile.ZipFile(vault / "unpacked size.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * (reader_limits.MAX_UNPACKED_BYTES + 1))
    status, _, seconds = _capped(command("index", vault, index, "--no-embed"))
    findings = json.loads(_capped(command("audit", vault, index))[1])["findings"]
    assert status == 0 and {finding["path"] for finding in findings} == {file.name for file in vault.iterdir()}
    print(f"attachments, in one run of {seconds:.1f} s:", *(f"\n  {f['path']}: {f['message']}" for f in findings))


def decisions_past_the_edge(vault: Path, index: Path) -> None:
    decide = command("decide", vault, index, "MAT-2003", "escrowPct", "12")
    _expect_refusal("a decision's quote", [*decide, "--quote", "x" * (MAX_QUOTE_LENGTH + 1)])
    _expect_refusal("a decision's reason", [*decide, "--why", "x" * 10_001])
    _expect_refusal("the text to try", [*ONTOVAULT, "pack", "try", "escrowPct", "x" * (MAX_TRIED + 1)])
    sheets = {
        "rows": "id,escrow\n" + "MAT-2003,12%\n" * 20_001,
        "columns": "id" + ",a" * 1000,
        "size": " " * (21 * 2**20),
    }
    for name, text in sheets.items():
        (sheet := index / "sheet.csv").write_text(text)
        _expect_refusal(f"a sheet's {name}", command("decide", vault, index, "--from", str(sheet)))
    (log := vault / ".ontovault" / "decisions" / "long.jsonl").parent.mkdir(parents=True)
    with log.open("wb") as file:
        file.truncate(decisions.MAX_FILE_BYTES + 1)
    assert _capped(command("index", vault, index))[0] == 0
    [finding] = json.loads(_capped(command("audit", vault, index, "--kind", "unreadable_decision"))[1])["findings"]
    print("a file of decisions:", finding["message"])


def views_past_the_edge(vault: Path, index: Path) -> None:
    thousand = 'split("a" * 1000, "")'
    queries = {
        "a query's length": "LIST".ljust(view_limits.MAX_SOURCE + 1),
        "a query's brackets": "LIST " + "(" * (view_limits.MAX_NESTING + 1),
        "a query's operations": "LIST 1" + " + 1" * view_limits.MAX_DEPTH,
        "a view's text": f'LIST "a" * {view_limits.MAX_LENGTH + 1}',
        "a view's rows": f'LIST LIMIT 1 FLATTEN {thousand} AS a FLATTEN split("a" * 501, "") AS b',
        "a view's values": f"LIST map({thousand}, (a) => a * 1000000)",
        "a view's regex": 'LIST regextest("^(a|aa)+$", "a" * 80 + "b")',
    }
    for name, query in queries.items():
        _expect_refusal(name, command("view", vault, index, "--dql", query))
    (vault / "long.base").write_text(" " * (view_limits.MAX_SOURCE + 1))
    _expect_refusal("a base's length", command("view", vault, index, "long.base"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "vault").mkdir()
        notes_past_the_edge(scratch / "vault", scratch / "index")
        prose_past_the_edge(scratch / "vault", scratch / "index")
        requests_past_the_edge(scratch / "vault", scratch / "index")
        views_past_the_edge(scratch / "vault", scratch / "index")
        packs_past_the_edge(scratch)
        documents_past_the_edge(scratch / "documents", scratch / "documents index")
        decisions_past_the_edge(scratch / "vault", scratch / "index")
        calls_past_the_edge(scratch / "served", scratch / "served index")
    large_notes()
    runaway_regex()


if __name__ == "__main__":
    main()
