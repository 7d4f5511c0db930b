"""A quantity is read whole or not at all, however it is spelled, in a property, in prose and in a sheet."""

import json
import random
from contextlib import nullcontext
from datetime import date, timedelta
from decimal import Decimal

import pytest
import yaml
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_currency, format_percent, get_territory_currencies

from extractors.llm.claims import Claim, Ungrounded, evidence_for
from extractors.machine_readable import extract_machine_readable
from extractors.parsing.parser import parse_note
from extractors.patterns import extract_patterns
from extractors.patterns.mentions import find_quantities
from ontology_packs.coercion.locale_words import TABLE
from ontology_packs.errors import InvalidValue
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource, read_pack
from ontovault.actions.decisions.sheets.cells import SheetCell, _cell
from ontovault.actions.decisions.sheets.values import SheetConventions
from tests.make_locale_words import AS_OF, locale_words

LOCALES = (
    "en_US en_GB en_IN en_CA en_AU en_ZA de_DE de_CH de_AT fr_FR fr_CA fr_CH es_ES es_MX it_IT pt_BR pt_PT nl_NL sv_SE "
    "da_DK nb_NO fi_FI pl_PL cs_CZ hu_HU ro_RO ru_RU uk_UA tr_TR el_GR ja_JP ko_KR zh_CN hi_IN id_ID vi_VN he_IL ar_EG"
)
SPECS = {
    "dollars": {"type": "money"},
    "money": {"type": "money", "currency": "any"},
    "months": {"type": "duration", "unit": "months"},
    "share": {"type": "percent"},
    "day": {"type": "date"},
    "count": {"type": "integer"},
}
RULES = {
    "anchor": {"anchors": ["figure"]},
    "regex": {"regexRules": [{"name": "after", "regex": r"figure\b.*?{value}"}]},
}


def type_with(field):
    text = yaml.safe_dump({"objectTypes": {"Deal": {"fields": {"figure": field}}}})
    return load_catalog((PackSource(location="deals.yaml", text=text),)).types["Deal"]


TYPES = {(name, rule): type_with({**SPECS[name], "prose": RULES[rule]}) for name in SPECS for rule in RULES}


def in_prose(name, words, more=""):
    note = parse_note(f"The figure is {words} and is final.\n\n{more}".encode())
    return {rule: [found.value for found in extract_patterns(note, TYPES[name, rule]).evidence] for rule in RULES}


def in_sheet(name, cell):
    field = TYPES[name, "anchor"].fields["figure"]
    try:
        return [field.coerce(SheetConventions(",", [("figure", field, cell, set())]).value(field, cell))]
    except InvalidValue:
        return []


def readings(name, words):
    """The values that each way of stating it gives."""
    note = parse_note(f"---\nfigure: {json.dumps(words, ensure_ascii=False)}\n---\n".encode())
    declared = [found.value for found in extract_machine_readable(note, TYPES[name, "anchor"]).evidence]
    declared = [value for value in declared if value is not None]
    return {"property": declared, "sheet": in_sheet(name, SheetCell(words)), **in_prose(name, words)}


def spelled(draw):
    """A field, a random quantity as a random locale writes it, and its value."""
    locale = draw.choice(LOCALES.split())
    kind = draw.choice(["money", "money", "compact", "share", "day", "day"])
    if kind == "day":
        day = date(1990, 1, 1) + timedelta(draw.randrange(20_000))
        return "day", format_date(day, draw.choice(["short", "medium", "long"]), locale), day.isoformat()
    if kind == "share":
        share = Decimal(draw.randrange(-999, 9999)) / 10
        return "share", format_percent(share / 100, locale=locale, decimal_quantization=False), float(share)
    if kind == "compact":
        amount = draw.randrange(11, 99) * 10 ** draw.randrange(3, 9)
        words = format_compact_decimal(
            amount, format_type=draw.choice(["short", "long"]), locale=locale, fraction_digits=2
        )
        if locale == "id_ID" and words.endswith("M"):  # a billion there, and a million to us, as the manual says
            return spelled(draw)
        return "money", f"{words} €", f"EUR {amount}"
    # At home a shared sign such as $ means the country's own currency, which only a pack can say.
    [own, *_] = get_territory_currencies(locale[-2:], AS_OF)
    code = draw.choice(["USD", "EUR", "GBP", "CHF", own])
    amount = Decimal(draw.randrange(-(10 ** draw.randrange(2, 9)), 10 ** draw.randrange(2, 11))) / draw.choice([1, 100])
    words = format_currency(
        amount, code, locale=locale, currency_digits=False, format_type=draw.choice(["standard", "accounting"])
    )
    if code == own and own not in ("USD", "GBP", "JPY") and set(words) & set("$£¥￥"):
        return spelled(draw)
    return "money", words, f"{code} {amount.normalize():f}"


def test_random_quantities_in_many_locales_never_give_another_value():
    draw = random.Random(22)
    cases = [spelled(draw) for _ in range(800)]
    results = [(words, value, way, got) for name, words, value in cases for way, got in readings(name, words).items()]
    assert [result for result in results if result[3] not in ([], [result[1]])] == []
    for way in ("property", "sheet", "anchor", "regex"):
        assert sum(bool(got) for _, _, own, got in results if own == way) > 0.7 * len(cases), way


@pytest.mark.parametrize(
    ("name", "value", "spellings"),
    [
        ("dollars", 85000.5, ["USD 85 000.50", "USD 85'000.50", "85 000,50 USD", "US $85,000.50", "$85,000.50 (USD)"]),
        ("dollars", 4_000_000, ["$4 mln", "$4 Mio.", "4 million US dollars", "Four Million Dollars ($4,000,000)"]),
        ("dollars", -4000, ["-$4,000", "$-4,000", "USD −4,000"]),
        ("dollars", 500.5, ["five hundred dollars and fifty cents"]),
        ("money", "EUR 4000000", ["4 Mio. €", "€4m", "4.000.000,- EUR"]),
        ("money", "CAD 750", ["$750 (Canadian)", "Canadian $750", "CAD $750", "750 Canadian dollars"]),
        ("months", 18, ["one (1) year and six (6) months", "1 year 6 months", "a year and a half"]),
        ("day", "2026-03-20", ["20. März 2026", "20 de marzo de 2026", "2026年3月20日", "20-Mar-26", "03/20/26"]),
        ("day", "2025-03-21", ["twenty-first of March, two thousand twenty-five", "21. March 2025"]),
    ],
)
def test_what_touches_a_quantity_is_read_with_it(name, value, spellings):
    for words in spellings:
        assert readings(name, words) == {way: [value] for way in ("property", "sheet", *RULES)}, words


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        (
            "dollars",
            ["$85, 000", "85.000 USD", "($4,000)", "$750 (Canadian)", "MXN $750", "$10-15", "$10 to $15 million"],
        ),
        ("dollars", ["$4 bil", "$4xyz", "$4,000+", "Five Thousand Dollars ($6,000)", "$4 (in thousands)"]),
        ("money", ["4 mil €", "4,8 mM €", "500 kr"]),
        ("months", ["12-18 months", "12 to 18 months", "one year less one day", "2 years and one-third"]),
        ("share", ["10-12%", "±5%", "ten percent (12%)"]),
        ("day", ["03/04/25", "4-6 March 2025", "5 listopad 2025", "twenty-first (22nd) day of March, 2025"]),
        ("count", ["85.000", "4 million", "1/2"]),
    ],
)
def test_a_quantity_that_is_not_understood_is_passed_over_with_a_reason(name, spellings):
    for words in spellings:
        assert not any(readings(name, words).values()), words
        note = parse_note(f"The figure is {words} and is final.".encode())
        assert extract_patterns(note, TYPES[name, "regex"]).passed_over[0].reason, words


def reasons(name, words):
    """Why each way of reading prose passes the words over."""
    note = parse_note(f"The figure is {words} and is final.".encode())
    return {rule: [each.reason for each in extract_patterns(note, TYPES[name, rule]).passed_over] for rule in RULES}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *(("dollars", f"${digits}") for digits in ("1,___", "1,5__", "1,250,______", "1.__ million", r"1,\_\_\_")),
        *(("dollars", f"${digits}") for digits in ("1,XXX", "1,[***]", "1,[●]", "1,***", "1,???")),
        ("dollars", "**$1,___**"),
        ("count", "12,___"),
        ("count", "__,500"),
    ],
)
def test_a_number_with_blank_digits_is_passed_over(name, words):
    assert in_prose(name, words) == {rule: [] for rule in RULES}
    assert reasons(name, words) == {rule: ["some of its digits are left blank"] for rule in RULES}


@pytest.mark.parametrize("words", ["__$750__", "__$750.__", "__$750,__", "***$750,***", "$750______", "$750.______"])
def test_emphasis_and_a_forms_line_are_no_blank_digits(words):
    assert in_prose("dollars", words) == {rule: [750] for rule in RULES}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *(("dollars", f"$750{factor}") for factor in (" x 12", "x12", " × 12 months", " * 12", " times twelve")),
        *(("dollars", f"{factor}$750") for factor in ("12 x ", "12x ", "12 * ", "12 months × ")),
        *(("dollars", f"$750{factor}") for factor in ("  x  12", " ✕ 12", r" \* 12", " x (12)", " x\n12")),
        ("dollars", "**$750** x 12"),
        ("share", "2% x 3"),
        ("dollars", "750 USD X 12"),
        ("dollars", "$1.5 million x 2"),
        ("count", "3 x 4"),
    ],
)
def test_a_factor_of_a_product_is_passed_over(name, words):
    assert in_prose(name, words) == {rule: [] for rule in RULES}
    assert reasons(name, words)["regex"] == ["it is multiplied, so it may be the value or only a part"]


@pytest.mark.parametrize(
    ("name", "words", "value"), [("share", "10% x 18 months", 10), ("months", "$5M x 18 months", 18)]
)
def test_shorthand_for_a_period_is_no_product(name, words, value):
    assert in_prose(name, words) == {rule: [value] for rule in RULES}


def test_the_document_settles_what_reads_two_ways():
    assert in_prose("day", "03/04/25", "Paid on 19/04/2025.")["regex"] == ["2025-04-03"]
    assert in_prose("money", "85.000 €", "Tax was 1.234,50 €.")["regex"] == ["EUR 85000"]
    note = parse_note(b"---\nfigure: 03/04/25\n---\nPaid on 04/19/25.")
    assert extract_machine_readable(note, TYPES["day", "anchor"]).evidence[0].value == "2025-03-04"
    assert type_with({"type": "money", "decimalMark": ","}).fields["figure"].coerce("$85.000") == 85000


@pytest.mark.parametrize(
    ("words", "claimed", "holds"),
    [("-$4,000", 4000, False), ("$4 mln", 4, False), ("$750 (Canadian)", 750, False), ("$4 mln", 4_000_000, True)],
)
def test_a_models_value_must_be_the_whole_quantity(words, claimed, holds):
    field = TYPES["dollars", "anchor"].fields["figure"]
    note = parse_note(f"The figure is {words} now.".encode())
    with nullcontext() if holds else pytest.raises(Ungrounded):
        assert evidence_for(field, Claim(claimed, f"is {words}"), note, note.text, "model").value == claimed


def test_neighbours_stay_apart():
    text = "02/19/20 150.00\n2 $75.00 $150.00\n5 € 20 €\nTotal 3 USD 40, all 500 ft"
    words = [text[start:end] for start, end, _ in find_quantities(text)]
    assert words == ["02/19/20", "150.00", "2", "$75.00", "$150.00", "5 €", "20 €", "3", "USD 40", "500"]


@pytest.mark.parametrize(
    ("number_format", "code"),
    [
        ('"$"#,##0.00', "USD"),
        ("[$$-409]#,##0", "USD"),
        ("[$$-1009]#,##0", "CAD"),
        ("[$$-en-AU]#,##0", "AUD"),
        ("[$₩-412]#,##0", "KRW"),
        ("₩#,##0", "KRW"),
        ("#,##0\\ [$kr-414]", "NOK"),
        ('#,##0.00\\ "zł"', "PLN"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\)', "USD"),
    ],
)
def test_a_cells_format_names_its_currency(number_format, code):
    import openpyxl

    stored = openpyxl.Workbook().active["A1"]
    stored.value = -1.234
    stored.number_format = number_format
    assert in_sheet("money", _cell(stored)) == [f"{code} -1.234"]
    assert in_sheet("dollars", _cell(stored)) == ([-1.234] if code == "USD" else [])


@pytest.mark.parametrize("denial", ["won’t", "won't", "doesn’t", "will never", "shall not"])
def test_a_contract_that_denies_renewal_does_not_renew(denial):
    contract = load_catalog((read_pack("contracts"),)).types["Contract"]
    note = parse_note(f"This Agreement {denial} automatically renew for one year.".encode())
    assert [(found.field, found.value) for found in extract_patterns(note, contract).evidence] == [
        ("autoRenews", False)
    ]


def test_the_table_of_words_is_babels():
    assert json.loads(TABLE.read_bytes()) == locale_words()
