"""The structured route."""

import datetime

import pytest

from recall import BadUserInput, IndexUnavailable, Request, StaleCursor
from tests.support.notes import matter, note
from tests.support.vaults import Vault, ids, undecided


@pytest.fixture(scope="module")
def deals(tmp_path_factory):
    return Vault(tmp_path_factory.mktemp("deals")).publish(
        {
            "a.md": matter(1, escrow=5, title="Straße 100%", status="on hold", opened="2025-03-04", client="CLT-1"),
            "b.md": matter(2, escrow=10, title="a_b", status="Active", opened="2025-03-05", client="CLT-2"),
            "c.md": matter(3, escrow=15, title="ÉCOLE'; --", client="CLT-3"),
            "d.md": matter(4),
            "e.md": matter(5, escrow="[8, 20]"),
            "f.md": matter(6, "The escrow is 12%."),
            "g.md": matter(7, escrow="TBD"),
            "x.md": note(client_id="CLT-1", client_name="X", tier="Gold", primary_partner="ATY-1"),
            "y.md": note(client_id="CLT-2", client_name="Y", tier="[Gold, Silver]"),
            "z.md": note(attorney_id="ATY-1", name="Z", title="Partner", bar_admissions="NY, CA"),
        }
    )


def numbers(result):
    return [int(entity_id[4:]) for entity_id in ids(result)]


@pytest.mark.parametrize(
    ("field", "predicate", "expected"),
    [
        ("escrowPct", {"eq": 10}, [2]),
        ("escrowPct", {"ne": 10}, [1, 3]),
        ("escrowPct", {"gt": 10}, [3]),
        ("escrowPct", {"gte": 10}, [2, 3]),
        ("escrowPct", {"lt": 10}, [1]),
        ("escrowPct", {"lte": 10}, [1, 2]),
        ("escrowPct", {"in": [5, 15]}, [1, 3]),
        ("escrowPct", {"nin": [5, 15]}, [2]),
        ("escrowPct", {"in": []}, []),
        ("escrowPct", {"between": [5, 10]}, [1, 2]),
        ("escrowPct", {"isNull": True}, [4]),
        ("escrowPct", {"isNull": False}, [1, 2, 3]),
        ("escrowPct", {"gt": 5, "lt": 15}, [2]),
        ("escrowPct", {"and": [{"gt": 5}, {"lt": 150}]}, [2, 3]),
        ("escrowPct", {"or": [{"isNull": True}, {"lt": 6}]}, [1, 4]),
        ("title", {"contains": "STRASSE"}, [1]),
        ("title", {"contains": "%"}, [1]),
        ("title", {"contains": "_"}, [2]),
        ("title", {"startsWith": "école'; -"}, [3]),
        ("status", {"eq": "paused"}, [1]),
        ("openedDate", {"lte": "2025-03-04"}, [1]),
        ("openedDate", {"gt": datetime.date(2025, 3, 4)}, [2]),
        ("id", {"in": ["mat-0002"]}, [2]),
        ("client.tier", {"eq": "Gold"}, [1]),
        ("client.primaryPartner.barAdmissions", {"eq": "CA"}, [1]),
        ("client.primaryPartner.barAdmissions", {"ne": "CA"}, []),
    ],
)
def test_operators(deals, field, predicate, expected):
    assert numbers(deals.matters({field: predicate})) == expected


def test_undecided_entities_come_in_the_order_of_their_reasons(deals):
    result = deals.matters({"escrowPct": {"gte": 10}}, undecidedLimit=3)
    assert result.scanned_entities == 7
    assert result.filtered_entities == 2
    assert result.undecided.count == 4
    assert [reason for _, _, reason in undecided(result)] == ["conflict", "below_confidence", "invalid"]


def test_an_undecided_entity_names_the_step_of_a_path_that_failed(deals):
    assert undecided(deals.matters({"client.tier": {"eq": "Gold"}}))[:3] == [
        ("MAT-0002", "client.tier", "conflict"),
        ("MAT-0003", "clientId", "unresolved"),
        ("MAT-0004", "clientId", "missing"),
    ]


def test_one_candidate_must_satisfy_the_whole_predicate(deals):
    assert 5 not in numbers(deals.matters({"escrowPct": {"gt": 9, "lt": 19}}, confidenceMinimum="AMBIGUOUS"))
    ordered = deals.matters({"escrowPct": {"gt": 12}}, confidenceMinimum="AMBIGUOUS", orderBy=[{"field": "escrowPct"}])
    assert numbers(ordered) == [3, 5]
    [hit] = deals.matters({"escrowPct": {"gt": 19}}, confidenceMinimum="AMBIGUOUS").hits
    assert hit.fields["escrowPct"] == 20
    assert hit.candidates == {"escrowPct": [8, 20]}
    assert hit.confidence == "AMBIGUOUS"


def test_a_hit_shows_only_trusted_values_and_its_weakest_source(deals):
    assert deals.matters({"id": {"eq": "MAT-0006"}}).hits[0].fields == {}
    [hit] = deals.matters({"escrowPct": {"eq": 12}}, confidenceMinimum="INFERRED").hits
    assert hit.confidence == "INFERRED"
    assert hit.extraction_method == "pattern"
    assert hit.evidence["escrowPct"].line == 4
    [plain] = deals.matters({"escrowPct": {"eq": 5}}, includeConfidenceTags=False).model_dump()["hits"]
    assert not {"confidence", "extractionMethod", "fieldConfidence"} & plain.keys()


@pytest.mark.parametrize(("direction", "expected"), [("asc", [1, 2, 3, 4, 5, 6, 7]), ("desc", [3, 2, 1, 4, 5, 6, 7])])
def test_unknown_values_sort_last(deals, direction, expected):
    assert numbers(deals.matters(orderBy=[{"field": "escrowPct", "direction": direction}])) == expected


def test_cursors_page_through_one_request_and_generation(vault):
    vault.publish({f"{number}.md": matter(number) for number in range(25)})
    first = vault.matters()
    last = vault.matters(cursor=first.next_cursor)
    assert len(first.hits) == 20
    assert first.truncated is True
    assert last.truncated is False
    assert last.next_cursor is None
    whole = vault.matters(idsOnly=True)
    assert ids(first) + ids(last) == whole.entity_ids
    assert "hits" not in whole.model_dump()
    with pytest.raises(StaleCursor, match="another request"):
        vault.matters({"escrowPct": {"isNull": True}}, cursor=first.next_cursor)
    with pytest.raises(StaleCursor, match="changed"):
        vault.publish({"0.md": matter(99)}).matters(cursor=first.next_cursor)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"schema": "legal.Mater"}, "Did you mean 'legal.Matter'"),
        ({"filter": {}}, "filter: unknown key. Did you mean 'filters'"),
        ({"schema": None, "filters": {}}, "needs `schema`"),
        ({"objectType": "Client"}, "contradicts"),
        ({"filters": {"escrow": {"eq": 1}}}, "filters.escrow: .*Did you mean 'escrowPct'"),
        ({"filters": {"escrowPct": {"gteq": 1}}}, "filters.escrowPct.gteq: .*Did you mean 'gte'"),
        ({"filters": {"escrowPct": {"gte": "10"}}}, "expected a number"),
        ({"filters": {"escrowPct": {"gte": True}}}, "expected a number"),
        ({"filters": {"escrowPct": {"gte": float("nan")}}}, "not plain JSON"),
        ({"filters": {"escrowPct": 10}}, '{"eq": 10}'),
        ({"filters": {"escrowPct": {"between": [9, 1]}}}, "Swap"),
        ({"filters": {"escrowPct": {"eq": None}}}, "isNull"),
        ({"filters": {"status": {"eq": "Activ"}}}, "Did you mean 'Active'"),
        ({"filters": {"title": {"gt": "a"}}}, "no order"),
        ({"filters": {"openedDate": {"gt": "soon"}}}, "not a date"),
        ({"orderBy": [{"field": "x; DROP TABLE matters"}]}, "orderBy.0.field"),
        ({"limit": 10_001}, "limit"),
        ({"mode": "keyword"}, "needs a `query`"),
        ({"cursor": "abc"}, "not a cursor"),
        ({"confidenceMinimum": "HIGH"}, "EXTRACTED"),
    ],
)
def test_nothing_is_ignored_silently(deals, request_, message):
    with pytest.raises(BadUserInput, match=message):
        deals.query(**{"schema": "legal.Matter"} | request_)


def test_a_query_beside_filters_is_a_hint_and_other_products_are_named(deals):
    with deals.open() as memory:
        result = memory.query(Request(query="escrow", schema="legal.Matter", filters={}, sources=["onyx"]))
    assert result.query_type == "structured_predicate"
    assert result.index_used == "ontology"
    assert len(result.hits) == 7
    assert "onyx" in result.source_notes[0]


def test_the_switch_gives_an_error_and_never_a_search(deals, monkeypatch):
    monkeypatch.setenv("CLAWQL_ONTOLOGY_DB", "0")
    with pytest.raises(IndexUnavailable, match="CLAWQL_ONTOLOGY_DB"):
        deals.matters(query="escrow")


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["escrowPct >= 10%", "escrowPct<15"], [2]),
        (["escrowPct!=5", "escrowPct!=15"], [2]),
        (["status in on hold, Active"], [1, 2]),
        (["openedDate between March 5, 2025..2026-01-01"], [2]),
        (["title~'100%'"], [1]),
        (["escrowPct is null"], [4]),
    ],
)
def test_conditions_in_short_form(deals, conditions, expected):
    assert numbers(deals.query(conditions, schema="legal.Matter")) == expected


def test_totals_say_what_they_left_out(deals):
    metrics = [{"op": op, "field": "escrowPct"} for op in ("count", "sum", "average", "median", "minimum", "maximum")]
    [whole] = deals.matters(aggregate={"metrics": metrics}, limit=1).groups
    assert [figure.value for figure in whole.figures] == [3, 30, 10, 10, 5, 15]
    assert {figure.left_out for figure in whole.figures} == {4}
    groups = deals.matters(aggregate={"groupBy": "client.tier", "metrics": metrics[1:2]}).groups
    assert [(g.key["client.tier"], g.count, g.figures[0].value) for g in groups] == [("Gold", 1, 5), (None, 6, 25)]


def test_an_order_may_follow_a_reference(deals):
    assert numbers(deals.matters(orderBy=[{"field": "client.name", "direction": "desc"}]))[:3] == [2, 1, 3]
