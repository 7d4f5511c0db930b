"""Fields that follow from other fields."""

from datetime import date, timedelta

import pytest
from icalendar import Calendar

from extractors.llm.question import askable
from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput
from ontology_packs.formulas.trees import formulas_in_order
from ontology_packs.formulas.working_out import KnownInput, work_out
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource
from pipelines.defs.lineage import table_specs
from tests.support.notes import note
from vault_views import run_view
from vault_views.other_days import values_on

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
INPUTS = {
    "net": ("{type: money}", 100),
    "fee": ("{type: money, currency: EUR}", 10),
    "price": ("{type: money, currency: any}", "GBP 1.1"),
    "vat": ("{type: percent}", 20),
    "start": ("{type: date}", "2024-01-31"),
    "months": ("{type: duration, unit: months}", 1),
    "years": ("{type: duration, unit: years}", 2),
    "parts": ("{type: money, list: true}", [1, 2, 2]),
    "sent-on": ("{type: date}", "2024-05-01"),
    "none": ("{type: number}", []),
    "lacking": ("{type: number}", None),
    "guess": ("{type: number}", 5),
    "either": ("{type: number}", [1, 2]),
}
STATES = {"none": State.ABSENT, "guess": State.INFERRED, "either": State.AMBIGUOUS}


def type_with(fields):
    lines = "".join(f"\n      {name}: {spec}" for name, spec in fields.items())
    return load_catalog((PackSource("t.yaml", f"objectTypes:\n  T:\n    fields:{lines}"),)).types["T"]


def outcome_of(kind, formula):
    specs = {name: spec for name, (spec, _) in INPUTS.items()}
    owner = type_with(specs | {"out": f"{{type: {kind}, formula: '{formula}'}}"})
    fields = {}
    for name, (_, given) in INPUTS.items():
        if given is not None:
            values = given if isinstance(given, list) else [given]
            fields[name] = KnownInput(STATES.get(name, State.EXTRACTED), values)
    return work_out(owner, owner.fields["out"], formulas_in_order(owner)["out"], fields, "2024-06-15")


@pytest.mark.parametrize(
    ("kind", "formula", "values", "state"),
    [
        ("money", "net * (1 + vat / 100)", [120], "EXTRACTED"),
        ("money", "net * years + parts.sum()", [205], "EXTRACTED"),
        ("money", "number(fee) * 1.1", [11], "EXTRACTED"),
        ("money, currency: any", "(price * 100).round(2)", ["GBP 110"], "EXTRACTED"),
        ("money, list: true", "parts.map(value * 2)", [2, 4, 4], "EXTRACTED"),
        ("date", "start + months", ["2024-02-29"], "EXTRACTED"),
        ("date", 'start + (months + "M")', ["2024-02-29"], "EXTRACTED"),
        ("date", "start + years - months * 2", ["2025-11-30"], "EXTRACTED"),
        ("date", 'note["sent-on"] + "1w"', ["2024-05-08"], "EXTRACTED"),
        ("date", 'recur(start, months, date("2024-03-01"))', ["2024-03-31"], "EXTRACTED"),
        ("date", 'recur(start, "1y", today())', ["2025-01-31"], "EXTRACTED"),
        ("date", "recur(today(), lacking, start)", ["2024-06-15"], "EXTRACTED"),
        ("duration, unit: months", "years", [24], "EXTRACTED"),
        ("duration, unit: months", "years + months", [25], "EXTRACTED"),
        ("duration, unit: days", "today() - start", [136], "EXTRACTED"),
        ("boolean", 'years > months && months < 2 && months < "6w"', [True], "EXTRACTED"),
        ("number", "none + 1", [], "ABSENT"),
        ("text", 'none + "d"', [], "ABSENT"),
        ("boolean", "none > 1 || none <= 1", [False], "EXTRACTED"),
        ("number", "if(lacking.isEmpty(), 0, lacking)", [0], "EXTRACTED"),
        ("number", "if(net > 1, 1, guess + lacking)", [1], "EXTRACTED"),
        ("boolean", "lacking > 1 || guess > 9 || net > 1", [True], "EXTRACTED"),
        ("number", "guess + 1", [6], "INFERRED"),
        ("number", "if(guess > 9, 1)", [], "INFERRED"),
        ("number", "either * 10 + either", [11, 22], "AMBIGUOUS"),
        ("number", "if(lacking, 1, 2)", [], "UNREAD"),
        ("boolean", "lacking > 1 && net > 1", [], "UNREAD"),
    ],
)
def test_what_a_formula_gives(kind, formula, values, state):
    outcome = outcome_of(kind, formula)
    assert outcome.values == values
    assert outcome.state.name == state
    assert outcome.failure is None


@pytest.mark.parametrize(
    ("kind", "formula", "cause"),
    [
        ("money", "net + fee", "mixes USD and EUR"),
        ("money", "max(net, price)", "mixes USD and GBP"),
        ("money", "fee * 1.1", "in EUR, not in USD"),
        ("money, currency: any", "vat", "no currency"),
        ("duration, unit: months", "years * 12", "in years, not in months"),
        ("number", "net / 0", "divides by zero"),
        ("integer", "net / 3", "not a whole number"),
        ("number, max: 5", "vat", "over the maximum"),
        ("date", "start + 30", "no meaning"),
        ("boolean", "today() - start > 30", "bare number"),
        ("date", 'recur(start, "0d", today())', "a day or more"),
        ("text", '"a".repeat(1e9)', "too much"),
    ],
)
def test_what_has_no_meaning_gives_no_value(kind, formula, cause):
    outcome = outcome_of(kind, formula)
    assert outcome.state == State.INVALID
    assert cause in outcome.failure


@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("nett * 2", "unknown field 'nett'.*'net'"),
        ("net *", "Syntax error at line 1, column 6"),
        ("net.rund()", 'no function "rund"'),
        ("net.yaer", "no member 'yaer'"),
        ("now()", "Use today"),
        ("file.name", "own fields"),
        ("b + 1", "circle: (a needs b needs a|b needs a needs b)"),
    ],
)
def test_a_pack_with_a_bad_formula_is_refused(formula, problem):
    fields = {"net": "{type: money}", "a": f"{{type: number, formula: '{formula}'}}", "b": "{type: number, formula: a}"}
    with pytest.raises(BadUserInput, match=rf"fields\.[ab]\.formula: .*{problem}"):
        type_with(fields)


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
    result = vault.query([condition], schema="bills.Bill", **request)
    found = [hit.entity_id[6] for hit in result.hits]
    return found, {entity.entity_id[6]: entity.cause for entity in result.undecided.entities}


def test_a_formula_is_asked_like_any_field_and_leads_to_its_inputs(bills):
    causes = {"b": "its input net is only inferred", "c": "its input net is missing"}
    assert answer(bills, "gross>0") == (["a", "d"], causes)
    assert answer(bills, "due is null") == (["b"], {"c": "its input sent is invalid"})
    total = bills.query(schema="bills.Bill", aggregate={"metrics": [{"op": "sum", "field": "gross"}]})
    assert total.groups[0].figures[0].value == 125 + 999
    inputs = [("Bills/b.md", "net", "inferred"), ("Bills/c.md", "net", "missing")]
    assert bills.review("bills.Bill", conditions=["gross>0"]) == bills.review(field="gross") == inputs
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


@pytest.fixture
def set_day(monkeypatch):
    return lambda day: monkeypatch.setattr("index_store.generation.days.today", lambda: day)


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
    assert [vault.explain("Leases/b.md", name).value for name in ("end", "last")] == [None, None]
    vault.decide("Leases/a.md", "term", 24)
    found = vault.explain("Leases/a.md", "end")
    assert found.value == "2027-03-01"
    assert found.confidence == "INFERRED"
    assert found.evidence[0].rule == "start-and-term"


def contract(**changes):
    usual = {"expirationDate": "2029-08-31", "autoRenews": "true", "renewalTermMonths": 6, "renewalNoticeDays": 30}
    return note(**{key: value for key, value in (usual | changes).items() if value is not None})


UNDECIDED = "undecided"
CONTRACTS = {
    "renews": (contract(), "2030-02-28", "2030-08-01"),
    "last-day": (contract(renewalNoticeDays=18), "2030-02-28", "2030-02-10"),
    "long-notice": (contract(renewalTermMonths=1, renewalNoticeDays=90), "2030-02-28", "2030-03-02"),
    "first-term": (contract(expirationDate="2031-01-31", renewalTermMonths=None), "2031-01-31", "2031-01-01"),
    "from-term": (contract(expirationDate=None, effectiveDate="2029-06-30", termMonths=12), "2030-06-30", "2030-05-31"),
    "set-by-hand": (contract(currentTermEnd="2030-02-15"), "2030-02-15", "2030-07-16"),
    "months": (contract(expirationDate="2030-05-31", renewalNoticeDays="3 months"), "2030-05-31", "2030-02-28"),
    "weeks": (contract(expirationDate="2030-05-31", renewalNoticeDays="8 weeks"), "2030-05-31", "2030-04-05"),
    "term-in-days": (contract(expirationDate="2029-12-31", renewalTermMonths="60 days"), "2030-03-01", "2030-03-31"),
    "ends": (contract(autoRenews="false", renewalNoticeDays=None), "2029-08-31", None),
    "terminated": (note(terminatedOn="2030-05-01"), "2030-05-01", None),
    "amendment": (note(amends='"[[ends]]"', effectiveDate="2029-01-01"), None, None),
    "silent": (contract(autoRenews=None), UNDECIDED, UNDECIDED),
    "no-notice": (contract(renewalNoticeDays=None), "2030-02-28", UNDECIDED),
}


def test_the_deadlines_of_contracts(vault, set_day):
    set_day("2030-02-10")
    vault.publish({f"Contracts/{name}.md": text for name, (text, *_) in CONTRACTS.items()}, packs=["contracts"])
    found = {
        hit.title: (hit.fields.get("currentTermEnd", UNDECIDED), hit.fields.get("noticeDeadline", UNDECIDED))
        for hit in vault.query(schema="contracts.Contract").hits
    }
    assert found == {name: tuple(dates) for name, (_, *dates) in CONTRACTS.items()}
    assert vault.review("contracts.Contract", conditions=["noticeDeadline>2030-01-01"]) == [
        ("Contracts/no-notice.md", "renewalNoticeDays", "missing"),
        ("Contracts/silent.md", "autoRenews", "missing"),
    ]


def test_a_notice_in_months_is_counted_on_the_calendar(vault, set_day):
    def deadline():
        return vault.explain("Contracts/a.md", "noticeDeadline").value

    set_day("2030-01-30")
    clause = "This Agreement renews unless a party gives three (3) months' notice."
    text = contract(expirationDate="2030-04-30", renewalTermMonths=3, renewalNoticeDays=None) + clause
    vault.publish({"Contracts/a.md": text}, packs=["contracts"])
    assert vault.ids(["renewalNoticeDays=90"], schema="Contract", confidenceMinimum="INFERRED") == ["Contracts/a.md"]
    assert deadline() == "2030-01-30"
    set_day("2030-01-31")
    vault.publish()
    assert deadline() == "2030-04-30"
    for decided, quote, day in [(90, clause, "04-30"), ("90 days", None, "05-01"), ("5 months", None, "02-28")]:
        vault.decide("Contracts/a.md", "renewalNoticeDays", decided, quote=quote)
        assert deadline() == f"2030-{day}"
    with vault.open() as memory, memory.snapshot() as snapshot:
        [owner] = snapshot.catalog
        assert values_on(snapshot, owner, "Contracts/a.md", "2030-03-01")["noticeDeadline"].values == ["2030-05-30"]


@pytest.mark.parametrize(("length", "day"), [("(notice + 1)", "02-27"), ("notice * 2", "11-30"), ("-notice", "08-31")])
def test_arithmetic_keeps_the_unit_that_a_length_was_written_in(length, day):
    specs = {"notice": "{type: duration, unit: days}", "end": "{type: date}"}
    owner = type_with(specs | {"out": f"{{type: date, formula: end - {length}}}"})
    fields = {
        "notice": KnownInput(State.EXTRACTED, [90], ["3 months"]),
        "end": KnownInput(State.EXTRACTED, ["2030-05-31"]),
    }
    [found] = work_out(owner, owner.fields["out"], formulas_in_order(owner)["out"], fields, "2030-01-01").values
    assert found.endswith(day)


def test_a_command_catches_up_with_the_day_and_writes_a_calendar(vault, set_day):
    set_day("2001-01-01")
    end = date.today() + timedelta(days=40)
    notes = {"Contracts/a, b.md": contract(expirationDate=end), "Contracts/silent.md": contract(autoRenews=None)}
    vault.publish(notes, packs=["contracts"])
    asked = ("recall", "--schema", "contracts.Contract", "--ics", "noticeDeadline")
    done = vault.run(*asked)
    [event] = Calendar.from_ical(done.stdout).events
    assert event.start == end - timedelta(days=30)
    assert event["summary"] == "a, b: noticeDeadline"
    assert "Contracts/silent.md: its input autoRenews is missing" in done.stderr
    vault.publish({"Contracts/a, b.md": contract(expirationDate=end, renewalNoticeDays=20)})
    [moved] = Calendar.from_ical(vault.run(*asked).stdout).events
    assert moved.start == end - timedelta(days=20)
    assert moved["uid"] == event["uid"]


def test_dagster_has_a_formulas_lineage():
    [table] = [
        spec for spec in table_specs(load_catalog((PackSource("bills.yaml", BILLS),))) if spec.key.path == ["bill"]
    ]
    sources = table.metadata["dagster/column_lineage"].deps_by_column["gross"]
    assert (table.key, "net") in [(source.asset_key, source.column_name) for source in sources]
