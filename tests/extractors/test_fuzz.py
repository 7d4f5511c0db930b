"""Whatever the input, our parsers give a result or their own error."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.machine_readable import extract_machine_readable
from extractors.membership import classify
from extractors.parsing.parser import UnreadableNote, parse_note
from extractors.patterns import extract_patterns
from ontology_packs.errors import BadUserInput, InvalidValue
from ontology_packs.fields import PLAIN_FIELDS
from ontology_packs.format import FieldSpec
from ontology_packs.loading import load_catalog
from ontology_packs.sources import PackSource, read_pack
from pipelines.stages.reading.encoding import encode
from recall import Request
from recall.query.grammars.filters import OPERATORS
from tests.support.notes import MARKET

CATALOG = load_catalog((read_pack("legal"), read_pack("contracts")))
MATTER = CATALOG.types["Matter"]
fuzzing = settings(max_examples=max(400, settings.default.max_examples))


def made_of(pieces, most=30):
    return st.lists(st.sampled_from(pieces.split("¦")) | st.text(max_size=3), max_size=most).map("".join)


NOTES = made_of(
    '---\n¦\n¦\n\n¦\r¦    ¦# ¦- ¦> ¦```¦`¦%%¦<!--¦-->¦~~¦$¦[[¦]]¦[¦]¦(¦)¦|¦|---|¦::¦: ¦=¦&a ¦*a¦{¦}¦"¦\\ud800¦!!x ¦? ¦é¦🏺¦İ¦'
    "matter_id¦MAT-1234¦CLAWQL_ESCROW_PCT¦escrow¦The escrow is ¦non-compete ¦12%¦two years¦tags¦title¦#¦===\n¦[^1]¦\t¦ "
)
VALUES = made_of(
    "1¦0¦12¦000¦2025¦99999999999999999999¦,¦.¦-¦/¦:¦ ¦e¦%¦$¦m¦(¦)¦½¦٣¦²¦one¦and a half¦million¦years¦days¦Mar¦T¦Z¦+¦pm¦EST",
    9,
)
WORDS = st.sampled_from(
    [
        *OPERATORS,
        *MATTER.fields,
        "not",
        "path",
        "field",
        "as",
        "data",
        "exists",
        "number",
        "datetime",
        "client.tier",
        "2025-03-04",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@fuzzing
@given(NOTES.map(str.encode) | NOTES.map(lambda text: f"---\n{text}\n---\n{text}".encode()) | st.binary(max_size=40))
def test_notes(data):
    with suppress(UnreadableNote):
        note = parse_note(data)
        assert encode([note, classify("matters/a.md", note, CATALOG)])
        for entity_type in (MATTER, CATALOG.types["Contract"]):
            for extract in (extract_machine_readable, extract_patterns):
                for item in extract(note, entity_type).evidence:
                    assert item.quote in note.text
                    assert 1 <= item.line <= note.text.count("\n") + 1


@fuzzing
@given(VALUES)
def test_values(text):
    for field in (*MATTER.fields.values(), *PLAIN_FIELDS.values()):
        with suppress(InvalidValue):
            assert json.dumps(field.coerce(text), allow_nan=False)


@fuzzing
@given(
    made_of(
        "escrowPct¦status¦client¦.¦tier¦openedDate¦>=¦=¦!=¦~¦<¦ in ¦ between ¦..¦ is null¦,¦10¦%¦'¦Active¦2025-03-04¦ ",
        6,
    ),
    st.booleans(),
)
def test_conditions(firm, text, typed):
    with suppress(BadUserInput):
        assert firm.query([text], schema="legal.Matter" if typed else None).scanned_entities


FILTERS = st.dictionaries(WORDS, st.dictionaries(st.sampled_from(OPERATORS), JSON, min_size=1, max_size=2), max_size=2)
ADDRESSES = st.fixed_dictionaries(
    {"path": st.lists(WORDS | st.text(max_size=3), min_size=1, max_size=2)},
    optional={"field": st.sampled_from(["data", "properties"]), "as": st.sampled_from(list(PLAIN_FIELDS))},
)
LEAVES = st.builds(
    lambda address, op, operand: address | {op: operand}, ADDRESSES, st.sampled_from([*OPERATORS, "exists"]), JSON
)
METRICS = st.fixed_dictionaries({"op": st.sampled_from(["count", "sum", "median", "min", "max"]), "field": WORDS})
PARTS = st.one_of(
    st.fixed_dictionaries({"filters": FILTERS}),
    st.fixed_dictionaries({"where": LEAVES}),
    st.fixed_dictionaries({"sortProperty": ADDRESSES}),
    st.fixed_dictionaries({"orderBy": st.lists(st.fixed_dictionaries({"field": WORDS}), max_size=2)}),
    st.fixed_dictionaries(
        {"aggregate": st.fixed_dictionaries({"groupBy": WORDS, "metrics": st.lists(METRICS, max_size=2)})}
    ),
    st.fixed_dictionaries({"query": NOTES, "mode": st.sampled_from(["keyword", "regex"])}),
    st.dictionaries(st.sampled_from([field.alias for field in Request.model_fields.values()]), JSON, max_size=1),
)


@fuzzing
@given(
    st.sampled_from([{}, {"schema": "legal.Matter"}, {"confidenceMinimum": "AMBIGUOUS", "schema": "Matter"}]),
    PARTS,
    PARTS,
)
def test_requests(firm, start, one, other):
    for request in (start | one, start | one | other):
        with suppress(BadUserInput):
            assert firm.query(**request).model_dump_json()


FIELD_KEYS = st.sampled_from([field.alias for field in FieldSpec.model_fields.values()])


@fuzzing
@given(st.dictionaries(FIELD_KEYS, JSON, max_size=2), st.sampled_from(["text", "enum", "money"]), NOTES)
def test_packs(keys, kind, noise):
    document = json.dumps({"objectTypes": MARKET["objectTypes"] | {"odd": {"fields": {"a": {"type": kind} | keys}}}})
    for source in (
        PackSource("p.json", document),
        PackSource("p.yaml", document),
        PackSource("p.yaml", f"objectTypes: {noise}"),
    ):
        with suppress(BadUserInput):
            assert load_catalog((source,)).document
