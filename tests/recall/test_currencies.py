"""Money that keeps its currency is compared and totalled within each, and never converted."""

import pytest

from recall import BadUserInput
from tests.support.notes import note
from tests.support.vaults import Vault, undecided

PACK = {
    "objectTypes": {
        "bill": {
            "members": [{"folder": "Bills"}],
            "fields": {"supplier": {"type": "text"}, "total": {"type": "money", "currency": "any"}},
        }
    }
}
BILLS = {
    "a": ("Lux", "1 234,50 €"),
    "b": ("Lux", "EUR 90"),
    "c": ("Lux", "$500"),
    "d": ("Echo", "£7"),
    "e": ("Echo", ""),
}


@pytest.fixture(scope="module")
def bills(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("bills"))
    notes = {f"Bills/{name}.md": note(supplier=supplier, total=total) for name, (supplier, total) in BILLS.items()}
    return vault.publish(notes, packs=[vault.pack(PACK)])


def test_a_comparison_is_decided_only_within_its_currency(bills):
    result = bills.query(["total>=100 EUR"], schema="bill")
    assert [hit.fields["total"] for hit in result.hits] == ["EUR 1234.5"]
    assert undecided(result) == [
        ("Bills/c.md", "total", "unresolved"),
        ("Bills/d.md", "total", "unresolved"),
        ("Bills/e.md", "total", "missing"),
    ]
    assert "another currency" in result.undecided.entities[0].cause


def test_not_equal_is_undecided_across_currencies(bills):
    result = bills.query(schema="bill", filters={"total": {"ne": "90 €"}})
    assert [hit.entity_id for hit in result.hits] == ["Bills/a.md"]
    assert result.undecided.count == 3


@pytest.mark.parametrize("condition", [{"gte": 100}, {"gte": "100"}, {"between": ["EUR 1", "USD 9"]}])
def test_a_comparison_names_one_currency(bills, condition):
    with pytest.raises(BadUserInput, match=r"currency|converted"):
        bills.query(schema="bill", filters={"total": condition})


def test_totals_are_per_currency(bills):
    asked = {"groupBy": "supplier", "metrics": [{"op": "sum", "field": "total"}]}
    groups = bills.query(schema="bill", aggregate=asked).groups
    assert [(*group.key.values(), group.figures[0].value, group.figures[0].left_out) for group in groups] == [
        ("Lux", "EUR", 1324.5, 0),
        ("Echo", "GBP", 7, 0),
        ("Lux", "USD", 500, 0),
        ("Echo", None, None, 1),
    ]


def test_an_order_is_by_amount_within_each_currency(bills):
    result = bills.query(schema="bill", orderBy=[{"field": "total", "direction": "desc"}])
    assert [hit.fields.get("total") for hit in result.hits] == ["EUR 1234.5", "EUR 90", "GBP 7", "USD 500", None]
    assert "within each currency" in result.source_notes[0]
