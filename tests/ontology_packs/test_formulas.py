"""What a formula gives for its inputs, and which formulas a pack may not have."""

import pytest

from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput
from ontology_packs.formulas.trees import formulas_in_order
from ontology_packs.formulas.working_out import KnownInput, work_out
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource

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
