"""Each field type reads a value as people type it, or says why it cannot."""

import pytest

from ontology_packs.coercion.conventions import conventions_of
from ontology_packs.errors import InvalidValue
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec

PERCENT = {"type": "percent", "min": 0, "max": 100}
MONEY = {"type": "money"}
MONTHS = {"type": "duration", "unit": "months"}
DAYS = {"type": "duration", "unit": "days"}
STATUS = {"type": "enum", "values": ["OnHold", "MA"], "synonyms": {"MA": ["M&A"]}}
DATE = {"type": "date"}
TIME = {"type": "datetime"}
NUMBER = {"type": "number"}


def coerce(spec, text, **binding):
    return Field("field", FieldSpec.model_validate(spec), **binding).coerce(text)


@pytest.mark.parametrize(
    ("spec", "value", "spellings"),
    [
        (PERCENT, 12, ["12", "12%", "12 %", "12\xa0%", "１２％", "twelve percent", "12 pct", "**12%**", "1200 bps"]),
        (PERCENT, 12.5, ["12.5", "12,5 %", "12½%", "twelve and a half per cent", "12 1/2%"]),
        (PERCENT, 0.12, ["0.12", ".12", "0,12"]),
        (MONEY, 45_000_000, ["$45M", "45,000,000", "USD 45 million", "45.000.000", "45 000 000", "US$45mm", "4.5e7"]),
        (MONEY, 1_100_000, ["$1.1m", "1,100k", "one million one hundred thousand dollars"]),
        (MONTHS, 24, ["24", "2 years", "two-year", "24mo", "twenty-four (24) months", "730 days", "104 weeks"]),
        (MONTHS, 18, ["1.5 years", "a year and a half", "1 year, 6 months", "one and a half years"]),
        (DAYS, 90, ["90", "ninety (90) days", "3 months"]),
        (
            DATE,
            "2025-03-04",
            ["2025-03-04", "March 4, 2025", "4 Mar 2025", "2025/3/4", "[[2025-03-04]]", "4th March 2025"],
        ),
        (DATE, "2025-04-13", ["13/04/2025", "4/13/2025", "13.04.2025", "2025-04-13T23:30:00-05:00"]),
        (TIME, "2026-04-19T10:00:00Z", ["2026-04-19T10:00", "2026-04-19 12:00+02:00", "Sun, 19 Apr 2026 10:00:00 GMT"]),
        (TIME, "2026-04-19T10:00:00Z", ["Sun Apr 19 2026 12:00:00 GMT+0200 (CEST)", "April 19, 2026 6:00 am EDT"]),
        (
            TIME,
            "2026-04-19T19:00:00Z",
            ["2026-04-19T09:00-10:00", "2026-04-19 14:00-05:00", "2026-04-19 09:00:00-10:00"],
        ),
        (TIME, "2026-01-01T00:00:00Z", ["2026", "2026-01", "2026-01-01"]),
        (STATUS, "OnHold", ["on hold", "ON_HOLD", "On-Hold", "[[On hold]]"]),
        (STATUS, "MA", ["m&a", "M & A"]),
        (NUMBER, 10, ["010", "1e1", "+10", "10.0"]),
        (NUMBER, -1200, ["-1,200", "−1200"]),
        ({"type": "boolean"}, True, ["true", "True", "TRUE"]),
        ({"type": "text"}, "no", ["no", " no "]),
    ],
)
def test_values_read_as_people_type_them(spec, value, spellings):
    assert {text: coerce(spec, text) for text in spellings} == dict.fromkeys(spellings, value)


@pytest.mark.parametrize(
    ("spec", "cause", "texts"),
    [
        (PERCENT, "not a number", ["TBD", "10-12%", "10% or 12%", "10%,15%", "$12", "about 12", "12 months"]),
        (PERCENT, "maximum of 100", ["140 %"]),
        (PERCENT, "words and its digits differ", ["ten (12)"]),
        (MONEY, "the field holds USD", ["€45M", "45 million GBP", "C$45M", "CAD $45M"]),
        (MONEY, "several", ["$100 $200"]),
        (MONEY, "thousands or decimals", ["$1.500"]),
        (
            MONTHS,
            "not",
            ["2-3 years", "12 months, 24 months", "1 year and 18 months", "24 months or so", "12%", "30 business days"],
        ),
        (DATE, "reads two ways", ["03/04/2025"]),
        (DATE, "no such day", ["2024-02-30"]),
        (DATE, "lacks a day", ["March 2025"]),
        (DATE, "not one date", ["March 4-6, 2025", "2025-03-04 to 2025-03-06"]),
        (TIME, "span of time", ["2025-03-04 14:00-15:00", "March 4, 2025 9:00 - 10:30"]),
        (NUMBER, "not a number", ["ten", "NaN", "Infinity", "12%", "1,2,3", "0x1F"]),
        (NUMBER, "too large", ["1e999"]),
        ({"type": "integer"}, "whole", ["1.5"]),
        ({"type": "boolean"}, "neither", ["maybe", "1"]),
        (STATUS, "Did you mean 'OnHold'", ["onhld"]),
    ],
)
def test_invalid_values_name_their_cause(spec, cause, texts):
    for text in texts:
        with pytest.raises(InvalidValue, match=cause):
            coerce(spec, text)


@pytest.mark.parametrize(
    ("document", "text", "day"),
    [
        ("", "02/19/20", "2020-02-19"),
        ("", "19.02.20", "2020-02-19"),
        ("", "2-19-99", "1999-02-19"),
        ("", "03/04/20", None),
        ("", "25-03-04", None),
        ("Due 03/19/20.", "03/04/20", "2020-03-04"),
        ("Due 19.03.2020.", "03/04/20", "2020-04-03"),
        ("Due 03/19/20, paid 19/03/20.", "03/04/20", None),
        ("See section 14.1.10.", "03/04/20", None),
    ],
)
def test_a_date_that_reads_two_ways_needs_the_documents_evidence(document, text, day):
    assert Field("day", FieldSpec(type="date")).coerce_or_none(text, conventions_of(document)) == day


def test_a_field_may_keep_any_currency():
    spec = {"type": "money", "currency": "any", "max": 5e6}
    amounts = {"1 234,50 €": "EUR 1234.5", "-$4,000": "USD -4000", "₩5000": "KRW 5000", "CAD $4 mln": "CAD 4000000"}
    assert {text: coerce(spec, text) for text in amounts} == amounts
    assert [coerce(spec, value) for value in amounts.values()] == list(amounts.values())
    for text, cause in {"1200": "no currency", "12 kr": "several currencies", "€6m": "maximum"}.items():
        with pytest.raises(InvalidValue, match=cause):
            coerce(spec, text)


def test_a_pack_may_set_the_date_order():
    assert coerce(DATE, "03/04/2025", date_order="dmy") == "2025-04-03"
    assert coerce(DATE, "03/04/2025", date_order="mdy") == "2025-03-04"
