"""A formula's values in an index: they follow their inputs, decisions and the day."""

from pathlib import Path

import pytest

from extractors.llm.question import askable
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from pipelines.defs.lineage import table_specs
from tests.support.notes import note
from vault_views import run_view

BILLS = """
objectTypes:
  Bill:
    members: [{folder: Bills}]
    fields:
      net: {type: money, prose: {regexRules: [{name: costs, regex: 'costs {value}'}]}}
      sent: {type: date}
      paid: {type: date}
      gross: {type: money, required: true, formula: net * 1.25}
      due: {type: date, formula: 'if(paid.isEmpty(), sent + "30d")'}
      daysLeft: {type: duration, unit: days, formula: due - today()}
"""


def test_no_model_is_asked_for_a_formula():
    [bill] = load_catalog((PackSource("bills.yaml", BILLS),))
    assert [field.name for field in askable(bill)] == ["net", "sent", "paid"]


@pytest.fixture
def bills(vault, set_day):
    set_day("2030-01-10")
    notes = {
        "Bills/a.md": note(net=100, sent="2030-01-01"),
        "Bills/b.md": note("It costs $200.", paid="2030-01-02"),
        "Bills/c.md": note(sent="soon"),
        "Bills/d.md": note(net=100, gross=999, sent="2029-01-01"),
    }
    return vault.publish(notes, packs=[vault.pack(BILLS, "bills.yaml")])


def answer(vault, condition, **request):
    """The names of the bills that match, and by name why others are undecided."""
    result = vault.query([condition], schema="bills.Bill", **request)
    found = [Path(hit.entity_id).stem for hit in result.hits]
    return found, {Path(entity.entity_id).stem: entity.cause for entity in result.undecided.entities}


def test_a_formula_is_asked_like_any_field_and_leads_to_its_inputs(bills):
    causes = {"b": "its input net is only inferred", "c": "its input net is missing"}
    assert answer(bills, "gross>0") == (["a", "d"], causes)
    assert answer(bills, "due is null") == (["b"], {"c": "its input sent is invalid"})
    total = bills.query(schema="bills.Bill", aggregate={"metrics": [{"op": "sum", "field": "gross"}]})
    assert total.groups[0].figures[0].value == 125 + 999
    inputs = [("Bills/b.md", "net", "inferred"), ("Bills/c.md", "net", "missing")]
    assert bills.review("bills.Bill", conditions=["gross>0"]) == inputs
    assert bills.review(field="gross") == inputs
    assert {field for _, field, _ in bills.review()} == {"net", "sent"}
    [used] = bills.explain("Bills/b.md", "gross").inputs
    assert used.field == "net"
    assert used.value == 200
    assert used.evidence[0].quote == "costs $200."
    assert [found.path for found in bills.findings("missing_required")] == ["Bills/c.md"]


def test_a_formula_follows_decisions_and_yields_to_them(bills):
    bills.decide("Bills/b.md", "net", 400)
    assert ("Bills/b.md", "gross", 250, 500, "decision") in bills.changes()
    bills.decide("Bills/a.md", "gross", 125)
    bills.decide("Bills/b.md", "gross", 7)
    assert bills.explain("Bills/a.md", "gross").extraction_method == "steward"
    bills.decide("Bills/b.md", "net", 800)
    bills.publish({"Bills/a.md": note(net=200)})
    assert [bills.explain(f"Bills/{name}.md", "gross").value for name in "ab"] == [250, 7]
    assert ("Bills/a.md", "gross", "lapsed") in bills.review()
    bills.decide("Bills/a.md", "gross", reject=250)
    assert bills.explain("Bills/a.md", "gross").value is None


@pytest.mark.parametrize(("day", "left"), [("2030-01-11", 20), ("2030-01-09", 22)])
def test_no_value_is_served_for_another_day(bills, set_day, day, left):
    assert answer(bills, "daysLeft=21")[0] == ["a"]
    set_day(day)
    found, undecided = answer(bills, "daysLeft>0")
    assert found == []
    assert "published for 2030-01-10" in undecided["a"]
    assert bills.explain("Bills/a.md", "daysLeft").value is None
    assert answer(bills, "gross=125")[0] == ["a"]
    assert answer(bills.publish(), f"daysLeft={left}")[0] == ["a"]
    assert ("Bills/a.md", "daysLeft", 21, left, "day") in bills.changes()


def test_a_view_has_the_values_of_its_own_day(bills):
    with bills.open() as memory:
        found = run_view(
            memory, dql="LIST WITHOUT ID daysLeft WHERE daysLeft > 0", confidence="INFERRED", now="2030-01-30"
        )
    assert found.rows == [[1]]


LEASES = """
objectTypes:
  Lease:
    members: [{folder: Leases}]
    fields:
      start: {type: date, prose: {regexRules: [{name: starts, regex: 'starts {value}'}]}}
      term: {type: duration, unit: months, prose: {regexRules: [{name: lasts, regex: 'lasts {value}'}]}}
      end:
        type: date
        prose:
          regexRules: [{name: ends, regex: 'ends on (?P<value>[^.]+)'}]
          derivedRules: [{name: start-and-term, from: start, plus: term}]
      last:
        type: date
        formula: start + term
        prose: {regexRules: [{name: ends, regex: 'ends on (?P<value>[^.]+)'}]}
"""


def test_a_derived_rule_follows_a_decision_and_stands_in_for_no_words(vault):
    text = "It starts 1 March 2025. It lasts one year."
    notes = {"Leases/a.md": text, "Leases/b.md": f"{text} It ends on delivery."}
    vault.publish(notes, packs=[vault.pack(LEASES, "leases.yaml")])
    assert vault.explain("Leases/a.md", "end").value == "2026-03-01"
    assert vault.explain("Leases/b.md", "end").value is None
    assert vault.explain("Leases/b.md", "last").value is None
    vault.decide("Leases/a.md", "term", 24)
    found = vault.explain("Leases/a.md", "end")
    assert found.value == "2027-03-01"
    assert found.confidence == "INFERRED"
    assert found.evidence[0].rule == "start-and-term"


def test_dagster_has_a_formulas_lineage():
    [table] = [
        spec for spec in table_specs(load_catalog((PackSource("bills.yaml", BILLS),))) if spec.key.path == ["bill"]
    ]
    sources = table.metadata["dagster/column_lineage"].deps_by_column["gross"]
    assert (table.key, "net") in [(source.asset_key, source.column_name) for source in sources]
