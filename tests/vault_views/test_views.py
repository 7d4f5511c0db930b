"""Views through each door, with entities' values, and at their limits."""

import shutil

import openpyxl
import pytest

from ontology_packs.expressions import limits, regexes
from ontovault.cli.tables import show_table
from recall import BadUserInput, IndexUnavailable
from tests.support.agents import call, in_graphql, server_of
from tests.support.examples import EXAMPLES
from tests.support.made_files import lines, pdf
from tests.support.notes import matter, note
from tests.support.processes import imported_by
from tests.support.released_indexes import released
from tests.support.vaults import Vault
from vault_views import remarks, run_view

SHELF = """\
filters: file.inFolder("Pots")
views:
  - {type: cards, name: All, order: [file.name, height, fired], summaries: {height: Sum}}
  - {type: table, name: Mine, filters: maker == this}
"""
ADA = """\
---
city: Leeds
---
She works in `= upper(this.city)`.

![[Shelf.base#Mine]]

> ```dataview
> TASK WHERE !completed
> ```

```dataview
TABLE height +
```

```dataviewjs
dv.list([1])
```

```base
filters: height > 20
```

````markdown
```dataview
LIST
```
````
"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    notes = {
        "Pots/Bowl.md": note(
            "- [ ] Glaze it\n", height=12, fired="2026-02-01", maker='"[[Ada]]"', mark='"=1+1|\\e[2J"'
        ),
        "Pots/Jug.md": note(height=30),
        "Shelf.base": SHELF,
        "Ada.md": ADA,
    }
    return Vault(tmp_path_factory.mktemp("studio")).publish(notes)


@pytest.fixture
def memory(studio):
    with studio.open() as opened:
        yield opened


def test_the_command_lists_the_views_and_prints_a_table_with_nothing_heavy_imported(studio):
    assert studio.run("view").stdout == "Shelf.base: All, Mine\nAda.md: 6 queries\n"
    shown = " ".join(studio.run("view", "Shelf.base").stdout.split())
    assert shown.endswith("Bowl 12 2026-02-01 Jug 30 – 2 rows. Sum of height: 42")
    assert imported_by(studio, "view", "Ada") == set()


def test_a_long_table_is_drawn_as_a_short_one_is(capsys):
    rows = [["漢🏺", 12, None], ["a\x1b b", 3.5, True]]
    show_table(["name", "height", "sold"], rows)
    short = capsys.readouterr().out
    show_table(["name", "height", "sold"], rows * 100)
    long = capsys.readouterr().out
    assert long.startswith(short)
    assert long.count("\n") == 202


def test_json(studio):
    answer = studio.json("view", "Shelf.base", "--view", "Mine", "--this", "Ada")
    assert answer["kind"] == "table"
    assert answer["columns"] == ["file.name"]
    assert answer["rows"] == [["Bowl"]]


def test_a_value_stays_text_in_markdown(studio):
    markdown = studio.run("view", "--dql", "TABLE mark WHERE mark", "--markdown").stdout
    assert "| [[Pots/Bowl.md\\|Bowl]] | =1+1\\|" in markdown
    assert "\x1b" not in markdown


def test_a_value_stays_text_in_csv(studio):
    assert "Bowl,'=1+1" in studio.run("view", "--dql", "TABLE mark WHERE mark", "--csv").stdout


def test_two_formats_at_once_are_refused(studio):
    refused = studio.run("view", "--dql", "TABLE mark WHERE mark", "--csv", "--markdown", status=2)
    assert "only one" in refused.stderr


def test_a_workbook_has_a_sheet_for_each_table_of_a_note(studio, tmp_path):
    studio.run("view", "Ada", "--xlsx", tmp_path / "ada.xlsx")
    book = openpyxl.load_workbook(tmp_path / "ada.xlsx")
    assert book.sheetnames == ["Line 6", "Line 8", "Line 20", "About"]
    assert list(book["Line 8"].values)[1] == ("Pots/Bowl.md", 7, " ", "Glaze it")
    assert "JavaScript is never run" in str(list(book["About"].values))


def test_a_note_has_its_results_in_place_and_one_failure_stops_no_other(memory):
    result = run_view(memory, "Ada")
    assert [(block.kind, block.line, bool(block.error)) for block in result.blocks] == [
        ("inline", 4, False),
        ("table", 6, False),
        ("task", 8, False),
        ("dataview", 12, True),
        ("dataviewjs", 16, True),
        ("table", 20, False),
    ]
    for part in ("works in LEEDS.", "| [[Pots/Bowl.md\\|Bowl]] |", "\n> - [ ] Glaze it\n", "(Not run. Syntax error"):
        assert part in result.markdown
    assert result.markdown.endswith("````markdown\n```dataview\nLIST\n```\n````\n")


def test_an_agent_runs_a_query(studio):
    query = 'TABLE fired FROM "Pots" SORT height DESC'
    reply = call(server_of(studio), "run_view", dql=query, limit=1).structured_content
    assert reply["rows"] == [["[[Pots/Jug.md]]", None]]
    assert reply["totalRows"] == 2
    assert reply["truncated"] is True


def test_an_agent_runs_a_base_as_seen_from_a_note(studio):
    reply = call(server_of(studio), "run_view", path="Shelf.base", view="Mine", this="Ada").structured_content
    assert reply["rows"] == [["Bowl"]]


def test_an_agent_reads_a_note_with_its_results(studio):
    reply = call(server_of(studio), "read_note", path="Ada", runViews=True, startLine=4, endLine=4).structured_content
    assert reply["text"] == "She works in LEEDS."


def test_an_agent_is_told_where_its_query_is_wrong(studio):
    assert "line 1, column 11" in call(server_of(studio), "run_view", dql="LIST FROM Pots").content[0].text


def test_graphql_runs_a_view(studio):
    assert in_graphql(studio, '{ runView(path: "Shelf.base") { totalRows } }') == {"runView": {"totalRows": 2}}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"dql": "LIST\nWHERE height == 1"}, "line 2, column 15: expected a value, but found '= 1'. Equality is written `=`"),
        ({"dql": 'LIST FROM "None" WHERE contain(a, 1)'}, 'no function "contain" (did you mean "contains"?)'),
        ({"dql": "LIST WHERE this.city"}, "--this"),
        ({"dql": 'LIST height - "a"'}, "fails for every row, such as Pots/Jug.md"),
        ({"dql": 'TABLE a FROM csv("a.csv")'}, "csv() is not supported"),
        ({"base": "filters: height = 1"}, "'height = 1': Syntax error at line 1, column 8"),
        ({"base": "filters: file.hasTags(1)"}, 'no function "hasTags"'),
        ({"base": "views:\n  - name: a: b"}, "not valid YAML at line 2"),
        ({"base": "views: [{limit: many}]"}, "limit"),
        ({"file": "Shelf.base", "view": "Mien"}, "Did you mean 'Mine'"),
        ({"file": "../Outside.base"}, "no note or base"),
        ({"file": "Shelf.base", "now": "soon"}, "not a time"),
        ({"file": "Shelf.base", "dql": "LIST"}, "one thing"),
    ],
)  # fmt: skip
def test_errors_say_where_and_what_to_do(studio, memory, asked, message):
    (studio.folder / "Outside.base").write_text(SHELF)
    with pytest.raises(BadUserInput) as raised:
        run_view(memory, **asked)
    assert message in str(raised.value)


def test_a_result_says_what_it_may_lack(vault):
    notes = {
        "a.md": note(size=1),
        "b.md": note(size="big"),
        "c.md": note(size="a: b"),
        "Mine.base": "filters: by == this",
    }
    with vault.publish(notes).write({"d.md": ""}).open() as memory:
        result = run_view(memory, dql='LIST FROM "" OR "Gone" WHERE size AND size * 2 - 1')
        assert "--this" in run_view(memory, "Mine.base").notes[0]
    assert result.rows == [["[[a.md]]"]]
    assert result.dropped.count == 2
    said = " ".join(remarks(result))
    for part in ("b.md (WHERE: string - number", "'Gone'", "1 file changed", "invalid frontmatter, such as c.md"):
        assert part in said


def test_inferred_adds_values_from_prose_documents_and_decisions(vault):
    pack = vault.pack({"extends": "legal", "objectTypes": {"Matter": {"attachments": True}}})
    notes = {
        "Declared.md": matter(1, "The escrow is 5%.", escrow=10),
        "Prose.md": matter(2, "The escrow is 11% of the price."),
        "Signed.md": matter(3),
        "Signed.pdf": pdf(lines("The escrow is 12% of the price.")),
        "Decided.md": matter(4),
        "Unclear.md": matter(5, "The escrow is 14%. The escrow is 15%."),
    }
    vault.publish(notes, packs=[pack]).decide("MAT-0004", "escrowPct", "13")
    base = (
        "filters: file.ext == 'md' && escrow >= 10\nviews: [{order: [file.name, escrow], sort: [{property: escrow}]}]"
    )
    with vault.open() as memory:
        plain = run_view(memory, base=base, confidence="EXTRACTED")
        inferred = run_view(memory, base=base, confidence="INFERRED")
        query = run_view(
            memory, dql="LIST WITHOUT ID escrowPct WHERE escrowPct > 10 SORT escrowPct", confidence="INFERRED"
        )
    assert plain.rows == [["Declared", 10]]
    assert "With confidence INFERRED" in plain.notes[0]
    assert inferred.rows == [["Declared", 10], ["Prose", 11], ["Signed", 12], ["Decided", 13]]
    assert inferred.notes == ["escrow has conflicting values, and so is empty, for Unclear.md."]
    assert query.rows == [[11], [12], [13]]


def test_the_renewals_example_rolls_a_contract_over(tmp_path):
    vault = Vault(tmp_path, shutil.copytree(EXAMPLES / "contracts", tmp_path / "vault")).publish(packs=["contracts"])
    with vault.open() as memory:
        assert run_view(memory, "Renewals due.base", confidence="INFERRED", now="2028-01-01").rows == [
            ["Courier agreement", "2028-01-20", True, "2028-01-05"],
            ["Cold storage agreement.pdf", "2028-03-03", True, "2028-11-03"],
        ]


def test_an_index_of_format_1_says_what_to_do_and_then_serves_views(tmp_path):
    vault = released(tmp_path, 1)
    query = 'LIST FROM "Clients"'
    with vault.open() as memory, pytest.raises(IndexUnavailable, match="Run `ontovault index`"):
        run_view(memory, dql=query)
    with vault.publish().open() as memory:
        assert run_view(memory, dql=query).total_rows == 2


THOUSAND = 'split("a" * 1000, "")'


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"dql": "LIST".ljust(limits.MAX_SOURCE + 1)}, "over 100,000 characters"),
        ({"base": " " * (limits.MAX_SOURCE + 1)}, "over 100,000 characters"),
        ({"dql": "LIST " + "(" * (limits.MAX_NESTING + 1)}, "nested too deeply"),
        ({"base": "filters: 1" + " + 1" * limits.MAX_DEPTH}, "nested too deeply"),
        ({"dql": f'LIST "a" * {limits.MAX_LENGTH + 1}'}, "longer than 2,000,000"),
        ({"base": f"filters: '\"a\".repeat({limits.MAX_LENGTH + 1})'"}, "longer than 2,000,000"),
        ({"dql": f"LIST FLATTEN {THOUSAND} AS a"}, "more than 2,000 rows"),
        ({"dql": f"LIST map({THOUSAND}, (a) => a * 1000000)"}, "over 200 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else next(iter(value)),
)
def test_limits_on_size(memory, monkeypatch, asked, message):
    monkeypatch.setattr(limits, "MAX_ROWS", 2000)  # benchmarks/limits.py tries the real number
    with pytest.raises(BadUserInput, match=message):
        run_view(memory, **asked)


def test_a_long_chain_of_conditions_runs(memory):
    chain = "{0}(false, 0, " * limits.MAX_NESTING + "height = 12" + ")" * limits.MAX_NESTING
    assert run_view(memory, dql="LIST WHERE " + chain.format("choice")).rows == [["[[Pots/Bowl.md]]"]]
    assert run_view(memory, base="filters: " + chain.format("if").replace("=", "==")).rows == [["Bowl"]]
    with pytest.raises(BadUserInput, match="column 216"):
        run_view(memory, dql="LIST " + "list(1," * 30 + "*")


def test_limits_on_time(memory, monkeypatch):
    monkeypatch.setattr(regexes, "REGEX_SECONDS", 0.05)
    with pytest.raises(BadUserInput, match="takes too long"):
        run_view(memory, dql='LIST regextest("^(a|aa)+$", "a" * 80 + "b")')
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    with pytest.raises(BadUserInput, match="timed out"):
        run_view(memory, dql="LIST any(l, (a) => any(l, (b) => any(l, (c) => !c))) FLATTEN [" + THOUSAND + "] AS l")
