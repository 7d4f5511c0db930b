"""The `where` grammar, `sortProperty` and `sort`."""

import os

import pytest

from recall import BadUserInput
from tests.support.notes import MARKET, note
from tests.support.vaults import Vault, undecided


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("market"))
    vault.write(
        {
            "a.md": note("robots", objectType="competitor", name="Zed", stage="Series A", funding_usd="9", isPublic="true",
                         lastRoundAt="2026-04-19T23:30:00", round="{lead: X, size: 5}", labels="[x, y]", title="Zed"),
            "b.md": note("robots", objectType="competitor", name="Bee", stage="seed", fundingUsd='"10"', isPublic="False",
                         lastRoundAt="2026-04-20T01:00:00+03:00", labels="x"),
            "c.md": note(objectType="competitor", name="Cee", fundingUsd="lots", lastRoundAt="2026-04-20"),
            "sub/d.md": note("#Idea/big robots", objectType="insight", fundingUsd=100, Stage="seed"),
            "sub/e.md": note(objectType='" "', stage=""),
        }
    )  # fmt: skip
    os.utime(vault.root / "c.md", (2**32, 2**32))
    return vault.publish(packs=[vault.pack(MARKET)])


def letters(vault, **request):
    return "".join(path[-4] for path in vault.ids(**request))


def leaf(*path, cast=None, **rest):
    return {
        "path": list(path),
        **({"as": cast} if cast else {}),
        **{key.strip("_"): value for key, value in rest.items()},
    }


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (leaf("stage", eq="seed"), "bd"),
        (leaf("stage", ne="seed"), "a"),
        (leaf("name", in_=["Zed", "Cee"]), "ac"),
        (leaf("name", lt="Cee"), "b"),
        (leaf("fundingUsd", cast="number", gt=9), "bd"),
        (leaf("fundingUsd", cast="number", gte="10"), "bd"),
        (leaf("fundingUsd", cast="number", lte=10), "ab"),
        (leaf("fundingUsd", cast="number", between=[9, 10]), "ab"),
        (leaf("fundingUsd", cast="text", lt="2"), "bd"),
        (leaf("lastRoundAt", cast="datetime", eq="2026-04-19"), "ab"),
        (leaf("lastRoundAt", cast="datetime", gt="2026-04-19T22:00:00Z"), "ac"),
        (leaf("isPublic", cast="boolean", eq=False), "b"),
        (leaf("stage", exists=True), "abd"),
        (leaf("stage", exists=False), "ce"),
        (leaf("round", "size", cast="number", eq=5), "a"),
        (leaf("round", exists=True), "a"),
        (leaf("round", contains={"size": 5}), "a"),
        (leaf("labels", contains=["y", "x"]), "a"),
        (leaf("labels", contains="x"), "ab"),
        (leaf("name", contains="Ze"), ""),
        (leaf("a'\"$.b", eq="x"), ""),
        ({"not": leaf("fundingUsd", cast="number", gt=9)}, "a"),
        ({"or": [leaf("name", eq="Cee"), {"and": [leaf("stage", eq="seed"), leaf("labels", exists=True)]}]}, "bc"),
        (leaf("stage", field="data", eq="series-a"), "a"),
        (leaf("fundingUsd", field="data", exists=False), "de"),
    ],
)
def test_operators_over_all_notes(market, where, expected):
    assert letters(market, where=where) == expected


def test_an_omitted_cast_is_the_declared_type(market):
    result = market.query(objectType="competitor", where=leaf("fundingUsd", gte=9))
    assert [hit.fields["fundingUsd"] for hit in result.hits] == [9, 10]
    assert undecided(result) == [("c.md", "fundingUsd", "invalid")]
    assert letters(market, objectType="competitor", where=leaf("stage", eq="series-a")) == "a"
    assert market.query(objectType="competitor").hits[0].fields["isPublic"] is True


def test_an_undeclared_type_is_queryable_and_a_name_that_nothing_has_is_said(market):
    assert letters(market, objectType="insight") == "d"
    for request, meant in [
        ({"objectType": "insigt"}, "insight"),
        ({"folder": "sbu"}, "sub"),
        ({"where": leaf("lables", eq=1)}, "labels"),
    ]:
        assert meant in market.query(**request).source_notes[0]


def test_where_folder_and_tags_compose(market):
    assert letters(market, folder="Sub/", tags=["#idea"], where=leaf("stage", eq="seed")) == "d"
    for mode in ("keyword", "regex", "hybrid"):
        assert sorted(letters(market, query="robots", mode=mode, where=leaf("stage", eq="seed"))) == ["b", "d"]


def nested(depth):
    return leaf("name", exists=True) if depth == 1 else {"and": [nested(depth - 1)]}


def test_the_caps_themselves_are_allowed(market):
    assert letters(market, where=nested(4)) == "abc"
    assert letters(market, where={"or": [nested(1)] * 32}) == "abc"
    assert letters(market, where=leaf(*"abcdefgh", exists=True)) == ""


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (nested(5), "depth of at most 4"),
        ({"or": [nested(1)] * 33}, "at most 32 leaves"),
        (leaf(*"abcdefghi", exists=True), "where.path: .*at most 8"),
        ({"and": [nested(1)], "or": [nested(1)]}, "exactly one of"),
        ({"not": nested(1), "path": ["a"]}, "exactly one of"),
        (leaf("a", gt="1", lt="2"), "exactly one operator"),
        (leaf("a"), "exactly one operator"),
        ({"eq": 1}, "where.path: Field required"),
        (leaf("a", nin=[1]), "unknown key 'nin'"),
        (leaf("a", cast="date", eq=1), "where.as"),
        (leaf("a", between=["x"]), r"\[low, high\]"),
        (leaf("a", gte=7), "as: number"),
        (leaf("a", cast="number", gte="many"), "not a number"),
        (leaf("fundng", field="data", eq=1), "Did you mean 'fundingUsd'"),
    ],
)
def test_malformed_trees_are_refused(market, where, message):
    with pytest.raises(BadUserInput, match=message):
        market.query(where=where)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"sortProperty": leaf("fundingUsd", cast="number")}, "abdce"),
        ({"sortProperty": leaf("fundingUsd", cast="number", direction="desc"), "sort": "modified"}, "dbace"),
        ({"sortProperty": leaf("fundingUsd", cast="text")}, "bdace"),
        ({"sortProperty": leaf("lastRoundAt", cast="datetime")}, "bacde"),
        ({"sortProperty": leaf("fundingUsd", field="data", direction="desc")}, "bacde"),
        (
            {"sortProperty": leaf("fundingUsd", cast="number", direction="desc"), "query": "robots", "mode": "keyword"},
            "dba",
        ),
        ({"sort": "title"}, "bcdea"),
        ({"sort": "path"}, "abcde"),
        ({"sort": "relevance"}, "abcde"),
        ({"sort": "modified", "limit": 1}, "c"),
    ],
)
def test_sorting(market, request_, expected):
    assert letters(market, **request_) == expected


def test_one_line_may_spell_a_list(vault):
    vault.publish({"a.md": note("author:: [[Ada]], [[Bo]]", tags="film, noir"), "b.md": note(author="Ada, Countess")})
    assert vault.ids(["author=Ada"]) == ["a.md"]
    assert vault.ids(where=leaf("tags", contains=["noir"])) == ["a.md"]


def test_a_stray_word_is_neither_first_nor_greatest(vault):
    vault.publish(
        {
            "a.md": note(seen="TBD", zip="01234"),
            "b.md": note(seen="2025-03-04", zip=1234),
            "c.md": note(seen="May 5, 2025"),
        }
    )
    assert letters(vault, orderBy=[{"field": "seen", "direction": "desc"}]) == "cba"
    [figure] = vault.query(aggregate={"metrics": [{"op": "max", "field": "seen"}]}).groups[0].figures
    assert figure.value == "2025-05-05"
    assert figure.left_out == 1
    assert vault.ids(["zip=01234"]) == ["a.md"]
