"""What the expressions and commands of Bases and Dataview mean."""

import json
import runpy
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology_packs.expressions.bases.functions import GLOBALS, METHODS
from recall import BadUserInput
from tests.support.vaults import Vault
from vault_views import list_views, run_view
from vault_views.dataview.functions import FUNCTIONS

NOW = "2026-03-11T09:30:00Z"  # a Wednesday
STUDIO = {
    "Pots/Bowl.md": """---
clay: stoneware
height: 12
code: "007"
fired: 2026-02-01
maker: "[[Ada]]"
tags: [pot/bowl, glazed]
glaze: {name: Celadon, coats: 2}
sold: true
---
**Drying Time**:: 3 days
defect:: crack
Weighs [grams:: 410] (kiln:: [[Kiln]]). #favourite

- defect:: chip

> [!note]
> - shelf:: 4

## Next: steps!
- [ ] Photograph it 📅 2026-03-12 #shop ^photo
\t- [x] Borrow a lamp ✅ 2026-03-01
\t- Use the grey cloth
- [>] Price it [due:: 2026-03-04] ⏳ 2026-03-02 🛫 2026-03-01 ➕ 2026-02-20
""",
    "Pots/Jug 10.md": '---\nclay: porcelain\nheight: 30\nfired: 2026-03-04\nmaker: "[[Ada|A.]]"\ntags: pot\nsold: false\n---\n',
    "Pots/Jug 9.md": '---\nclay: porcelain\nheight: 21\nmaker: "[[Bo]]"\ntags: [pot]\n---\n![[Jug.png]]\n',
    "Pots/Jug.png": b"picture",
    "Ada.md": "---\naliases: [Potter]\nborn: 1990-05-20\n---\nFires in the [[Kiln]].\n",
    "Kiln.md": "day:: 2026-01-05\n",
    ".obsidian/bookmarks.json": '{"items": [{"type": "group", "items": [{"type": "file", "path": "Ada.md"}]}]}',
}
BOWL = "[[Pots/Bowl.md]]"
JUG_10 = "[[Pots/Jug 10.md]]"
JUG_9 = "[[Pots/Jug 9.md]]"
ADA = "[[Ada.md]]"


@pytest.fixture(autouse=True)
def _zone(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Vault(tmp_path_factory.mktemp("studio")).publish(STUDIO).open() as opened:
        yield opened


def formulas(memory, expressions, path="Pots/Bowl.md", now=NOW, **more):
    named = {f"f{number}": text for number, text in enumerate(expressions)}
    views = [{"order": [f"formula.{name}" for name in named]}]
    base = {"filters": f'file.path == "{path}"', "formulas": more | named, "views": views}
    return run_view(memory, base=json.dumps(base, ensure_ascii=False), this=path, now=now).rows[0]


def rows(memory, query):
    return run_view(memory, dql=query, this="Ada", now=NOW).rows


def examples(text):
    return [
        pytest.param(expression, json.loads(value), id=expression)
        for expression, _, value in (line.rpartition("  ->  ") for line in text.strip().split("\n"))
    ]


def test_every_recorded_bases_expression_agrees(shared, tmp_path, monkeypatch):
    scorer = runpy.run_path(shared.parent / "tools" / "score_views.py")
    monkeypatch.setenv("TZ", scorer["BASES_ZONE"])
    cases = list(map(json.loads, (shared / "bases/cases.jsonl").read_bytes().splitlines()))
    expressions = [case["expression"] for case in cases]
    with Vault(tmp_path, shared / "bases/vault").publish().open() as memory:
        got = formulas(memory, expressions, scorer["BASES_ROW"], scorer["BASES_NOW"], **scorer["BASES_FORMULAS"])
    for case, value in zip(cases, got, strict=True):
        assert scorer["comparable"](value) == scorer["comparable"](case["expected"]), case["expression"]


def test_every_recorded_dataview_query_agrees(shared, tmp_path):
    scorer = runpy.run_path(shared.parent / "tools" / "score_views.py")
    with Vault(tmp_path, shared / "dataview/vault").publish().open() as memory:
        for case in map(json.loads, (shared / "dataview/cases.jsonl").read_bytes().splitlines()):
            got = {"error": True}
            with suppress(BadUserInput):
                got = run_view(memory, dql=case["query"], this=case["this"], now=scorer["DATAVIEW_NOW"]).rows
            assert scorer["comparable"](got) == scorer["comparable"](case["expected"]), case["query"]


def test_every_view_of_a_real_vault_runs(shared, tmp_path):
    root = shutil.copytree(shared / "vaults/kepano", tmp_path / "vault", copy_function=shutil.copyfile)
    with Vault(tmp_path, root).publish().open() as memory:
        found = list_views(memory)
        results = [run_view(memory, base.path, view=view.name) for base in found.bases for view in base.views]
        results += [block for note in found.notes for block in run_view(memory, note.path).blocks]
        assert run_view(memory, "Kevin Kelly").blocks[0].rows[0][:2] == ["Out of Control", 1992]
    assert len(found.bases) == 30
    assert all(base.views for base in found.bases)
    for result in results:
        assert not getattr(result, "error", None)
        assert not result.dropped.count
        assert '"error"' not in json.dumps(result.rows)


@pytest.mark.parametrize(
    ("expression", "expected"),
    examples(r"""
[height / 8, 7 % 4, -height, 2 - 3 - 4, 1 < 2 == true, !sold || 0, 1 && "a"]  ->  [1.5, 3, -12, -5, true, false, true]
[code, height + " cm", glaze.coats, glaze["name"], note.CLAY, nothing.deeper]  ->  ["007", "12 cm", 2, "Celadon", "stoneware", null]
[grams, nothing.isEmpty(), nothing.contains("a"), nothing > 1, nothing * 2]  ->  [null, true, null, null, null]
[if(0, 1), if(sold, "yes", nosuch()), max(1, 9, 4), list(nothing), random() < 1]  ->  [null, "yes", 9, [], true]
[5.isEmpty(), 0.isTruthy(), 12.toString(), (-2).abs(), 2.347.round(2), 1.5.toFixed(0)]  ->  [false, false, "12", 2, 2.35, "2"]
[clay.containsAll("sto", "war"), clay.startsWith("s"), clay.endsWith("s"), "a pot".title()]  ->  [true, true, false, "A Pot"]
["ab".repeat(2), "ab".reverse(), clay.slice(-4), "🏺".length, "a1b".split(/\d/)]  ->  ["abab", "ba", "ware", 2, ["a", "b"]]
["Ada Byron".replace(/(\w+) (\w+)/, "$2, $1 ($&)"), /^CEL/i.matches(glaze.name)]  ->  ["Byron, Ada (Ada Byron)", true]
[[1, [2, [3]]].flat(), [4, 5].reduce(acc + value * index, 1), [1, 5].filter(value > 2)]  ->  [[1, 2, 3], 6, [5]]
[[2, 4, 9].sum(), [2, 4, 9].mean(), [2, 4, 9].median(), [2, 4].stddev(), [2, 9].max()]  ->  [15, 5, 4, 1, 9]
[glaze.keys(), glaze.values(), {}.isEmpty(), {"a": [1]}.a[0]]  ->  [["name", "coats"], ["Celadon", 2], true, 1]
[fired + "1M" + "90m", fired - "1 week", now().date(), today() + duration("1d") * 2]  ->  ["2026-03-01T01:30:00", "2026-01-25", "2026-03-11", "2026-03-13"]
[(today() - fired).days, number(today() - fired), fired.relative(), now().minute]  ->  [38, 3283200000, "a month ago", 30]
[fired < now() - "4w", fired == "2026-02-01", fired.isEmpty(), now().millisecond]  ->  [true, true, false, 0]
now().format("dddd Do MMM YY [at] h:mm a, [Q]Q, [week] w")  ->  "Wednesday 11th Mar 26 at 9:30 am, Q1, week 11"
[file.name, file.folder, file.ext, file.tags, file("Jug.png").name]  ->  ["Bowl", "Pots", "md", ["#pot/bowl", "#glazed", "#favourite", "#shop"], "Jug.png"]
[file.hasTag("none", "pot"), file.hasTag("po"), file.inFolder("Pots"), file.inFolder("Pot")]  ->  [true, false, true, false]
[maker == file("Ada"), maker.linksTo(file("Kiln")), maker.asFile().properties.born.year]  ->  [true, true, 1990]
[file == this, this.clay, file("Ada").backlinks, file("Jug 9").embeds]  ->  [true, "stoneware", ["[[Pots/Bowl.md]]", "[[Pots/Jug 10.md]]"], ["[[Pots/Jug.png]]"]]
[link("[[Ada]]", "her").toString(), link("https://example.org", "shop"), link("Bo")]  ->  ["[[Ada|her]]", "[shop](https://example.org)", "[[Bo]]"]
[this, [maker].map(value.asFile().properties)]  ->  ["[[Pots/Bowl.md]]", [{"aliases": ["Potter"], "born": "1990-05-20"}]]
[maker.contains(link("Ada")), maker.contains(link("Bo")), list(maker).contains(link("Ada.md"))]  ->  [true, false, true]
number("tall")  ->  {"error": "'tall' is not a number"}
clay.uper()  ->  {"error": "there is no function \"uper\" (did you mean \"upper\"?)"}
formula.f0  ->  {"error": "the formula \"f0\" depends on itself"}
file.__class__  ->  {"error": "a file has no field \"__class__\""}
"""),
)
def test_bases_expressions(memory, expression, expected):
    assert formulas(memory, [expression]) == [expected]


@pytest.mark.parametrize(
    ("expression", "expected"),
    examples(r"""
[drying-time, row["Drying Time"].hours, grams, kiln, code, glaze.coats]  ->  ["P3D", 72, 410, "[[Kiln.md]]", "007", 2]
[defect, shelf, due, maker.born.year, kiln.file.day]  ->  [["chip", "crack"], 4, null, 1990, "2026-01-05T00:00:00Z"]
[file.etags, file.tags]  ->  [["#favourite", "#shop", "#pot/bowl", "#glazed"], ["#favourite", "#shop", "#pot/bowl", "#pot", "#glazed"]]
[this.file.aliases, this.file.starred, file.starred, contains(file, "day"), file = this.file]  ->  [["Potter"], true, false, false, false]
[file.cday = striptime(file.ctime), file.mday <= file.mtime, file.frontmatter.fired]  ->  [true, true, "2026-02-01"]
[file.tasks.status, file.tasks.checked, file.tasks.fullyCompleted]  ->  [[" ", "x", ">"], [false, true, true], [false, true, false]]
[file.tasks.due.day, file.tasks.completion.day, file.tasks.scheduled.day, file.tasks[2].start.day, file.tasks[2].created.day]  ->  [[12, null, 4], [null, 1, null], [null, null, 2], 1, 20]
[file.tasks[0].children.task, file.tasks[0].link, file.tasks[0].tags, meta(file.tasks[0].section).subpath]  ->  [[true, false], "[[Pots/Bowl.md#^photo]]", ["#shop"], "Next steps"]
[date(sow).day, date(eow).day, date(eoy), date(2026-03-01T08:00:00+02:00)]  ->  [9, 15, "2026-12-31T23:59:59.999Z", "2026-03-01T06:00:00Z"]
[date("260301", "yyMMdd"), date("86400000", "x"), date("1 Mar 2026 2pm", "d MMM yyyy ha")]  ->  ["2026-03-01T00:00:00Z", "1970-01-02T00:00:00Z", "2026-03-01T14:00:00Z"]
[dateformat(fired, "DDDD"), dateformat(fired, "'week' W, n; 'Q'q; o"), dateformat(nothing, "y")]  ->  ["Sunday, February 1, 2026", "week 5, 6; Q1; 32", null]
[date(today) - fired, fired - date(today), dur(1s 2m, 3h) / 2, (date(today) - maker.born).years > 35]  ->  ["P1M1W3D", "P-1M-1W-3D", "PT1H31M0.5S", true]
[date(2026-03-08) - date(2026-03-01) = dur(1 week), dur(1 week) <= dur(7 days), dur(6 days) < dur(1 week)]  ->  [true, false, true]
[durationformat(dur(50 hours 5 s), "dd'd' hh:mm:ss"), string(dur(90 min))]  ->  ["02d 02:00:05", "1 hour, 30 minutes"]
["█" * round(height / 4) + "░" * -1, "a" + nothing, 0 / 0 > 1, 0 / 0 = 0 / 0]  ->  ["███", "a\\-", true, false]
[((k) => {"stoneware": 1}[k])(clay), reduce([1, 2, 3], (a, b) => a * b), sort([1, 3], (n) => 0 - n)]  ->  [1, 6, [3, 1]]
[[[1, 2], [3]][1][0], array(1), nonnull([null, 0]), minby(["bb", "a"], (t) => length(t)), reduce([1, 0], "&")]  ->  [3, [1], [0], "a", false]
[containsword(["a chip", "chipped"], "CHIP"), econtains({a: {b: 1}}, "b"), contains(defect, "rac")]  ->  [[true, false], false, true]
[regexreplace("a-b.c d", "[\w-.]+ ", ""), regexmatch("\d+", "12a"), split("a b", "( )(x)?")]  ->  ["d", false, ["a", " ", "", "b"]]
[replace(defect, "c", "k"), truncate(clay, 6, "…"), padright("a", 4, "xy"), round([1.26], 1)]  ->  [["khip", "krakk"], "stone…", "axyx", [1.3]]
[display("[a](https://example.org) *b* [[c]]"), display([fired, maker]), string(embed(link("Jug.png")))]  ->  ["a b c", "February 01, 2026, Ada", "![[Pots/Jug.png|Jug.png]]"]
[hash("a", "b") = hash("a", "b"), hash("a", "b") = hash("a", "b", 1), localtime(fired) = fired]  ->  [true, false, true]
[meta([[Kiln#^top]]).type, meta(![[Kiln]]).embed, [[]].born.month, file["__class__"]]  ->  ["block", true, 5, null]
"""),
)
def test_dataview_expressions(memory, expression, expected):
    assert rows(memory, f'LIST WITHOUT ID {expression} FROM "Pots/Bowl"') == [[expected]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("LIST FROM #pot AND -#glazed SORT file.name DESC", [[JUG_9], [JUG_10]]),
        ("LIST FROM [[]] OR outgoing([[]])", [["[[Kiln.md]]"], [BOWL], [JUG_10]]),
        ("LIST FROM [[Bo]]", [[JUG_9]]),
        ("TABLE sum(rows.height) FROM #pot GROUP BY maker SORT length(rows) LIMIT 1", [["[[Bo]]", 21]]),
        ("TABLE R.height FROM #pot GROUP BY clay WHERE length(rows) > 1 FLATTEN rows AS R", [["porcelain", 30], ["porcelain", 21]]),
        ("TASK WHERE clay AND due < date(today) AND due GROUP BY maker", [[ADA, "Pots/Bowl.md", 24, ">", STUDIO["Pots/Bowl.md"].split("[>] ")[1].strip()]]),
        ("CALENDAR fired WHERE fired.month = 3", [[JUG_10, "2026-03-04T00:00:00Z"]]),
    ],
)  # fmt: skip
def test_dataview_commands(memory, query, expected):
    assert rows(memory, query) == expected


def test_a_base_filters_sorts_limits_groups_and_sums_up(memory):
    base = """
filters:
  or: [file.hasTag("pot"), file.ext == "png"]
properties: {note.height: {displayName: Height}}
summaries: {Twice: values.sum() * 2}
views:
  - {name: Tallest, order: [file.name, height], sort: [{property: height, direction: DESC}], limit: 2}
  - {name: By name, filters: {not: [sold]}, sort: [{property: file.name}], type: map}
  - name: By maker
    filters: maker
    order: [height]
    groupBy: {property: maker, direction: DESC}
    summaries: {height: Twice, fired: Range, sold: Checked}
  - {name: Board, type: kanban, groupBy: {property: clay}, groupOrder: [stoneware, null]}
"""
    tallest = run_view(memory, base=base)
    assert tallest.columns == ["file.name", "Height"]
    assert tallest.rows == [["Jug 10", 30], ["Jug 9", 21]]
    by_name = run_view(memory, base=base, view="by name")
    assert by_name.kind == "map"
    assert by_name.rows == [["Jug 9"], ["Jug 10"], ["Jug.png"]]
    by_maker = run_view(memory, base=base, view="By maker")
    assert [(group.key, group.summaries[0].value) for group in by_maker.groups] == [("[[Bo]]", 42), (ADA, 84)]
    assert [summary.value for summary in by_maker.summaries] == [126, "a month", 1]
    assert run_view(memory, base=base, view="Board").rows == [["Bowl"], ["Jug.png"]]


def test_the_zone_moves_today_and_a_day_keeps_its_hour_when_the_clocks_change(memory, monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    got = formulas(memory, ["today()", 'now() + "1d"', 'now() + "24h"'], now="2026-03-08T03:00:00Z")
    assert got == ["2026-03-07", "2026-03-08T22:00:00", "2026-03-08T23:00:00"]
    assert rows(memory, 'LIST WITHOUT ID fired FROM "Pots/Bowl"') == [["2026-02-01T05:00:00Z"]]


def expressions_of(values, calls, operators):
    def larger(inner):
        listed = st.lists(inner, max_size=3).map(", ".join)
        return st.one_of(
            st.builds("({} {} {})".format, inner, st.sampled_from(operators.split()), inner),
            st.builds("{}[{}]".format, inner, inner),
            listed.map("[ {} ]".format),
            *[st.builds(str.format, st.sampled_from(calls), inner, listed)] * 3,
        )

    return st.recursive(st.sampled_from(values.split("¦")), larger, max_leaves=6)


SHARED_VALUES = 'null¦true¦0¦-1¦2.5¦(1 / 0)¦(0 / 0)¦99999999999999999999¦""¦"🏺"¦"(a"¦"1d"¦"yyyy"¦height¦fired¦maker¦glaze¦tags¦file¦this'
BASES = expressions_of(
    f'{SHARED_VALUES}¦/a|/g¦value¦note¦duration("1y")¦now()¦html("a")¦link("https://example.org")',
    [f"{name}({{1}})" for name in GLOBALS.forms] + [f"({{0}}).{name}({{1}})" for name in [*METHODS.forms, "map"]],
    "+ - * / % < == &&",
)
DATAVIEW = expressions_of(
    f'{SHARED_VALUES}¦((x) => x)¦dur(1 year)¦file.tasks¦[[Bo#a]]¦elink("a")',
    [f"{name}({arguments})" for name in FUNCTIONS.forms for arguments in ("{0}", "{1}")],
    "+ - * / % < = and",
)
PIECES = "TABLE ¦TASK ¦ FROM ¦ WHERE ¦ GROUP BY ¦ SORT ¦ AS ¦(¦)¦[¦]¦[[¦]]¦{¦}¦\"¦'¦\\¦/¦//¦.¦,¦:¦!¦-¦=¦=>¦#¦\n¦1¦a¦date(¦dur(¦2026-13¦\ud800"
SCRAPS = st.lists(st.sampled_from(PIECES.split("¦")) | st.text(max_size=2), max_size=12).map("".join)
fuzzing = settings(max_examples=max(250, settings.default.max_examples))


@fuzzing
@given(BASES | SCRAPS)
def test_any_formula_gives_a_value_or_our_own_error(memory, text):
    base = {"formulas": {"a": text}, "views": [{"order": ["formula.a"], "groupBy": {"property": "formula.a"}}]}
    with suppress(BadUserInput):
        assert run_view(memory, base=json.dumps(base, ensure_ascii=False), this="Bowl").model_dump_json()


@fuzzing
@given(
    DATAVIEW.map("TABLE {0} FROM #pot SORT {0} GROUP BY {0}".format)
    | DATAVIEW.map("LIST {}".format)
    | SCRAPS.map("TABLE {}".format)
)
def test_any_query_gives_rows_or_our_own_error(memory, text):
    with suppress(BadUserInput):
        assert run_view(memory, dql=text, this="Bowl").model_dump_json()
