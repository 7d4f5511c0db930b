"""The SQL compiler against plain Python, over random predicates, values and confidence."""

import operator
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall import BadUserInput
from recall.query.grammars.filters import MAX_DEPTH, MAX_OPERATORS
from tests.support.vaults import Vault

PACK = """
objectTypes:
  item:
    identity: {format: 'IT-\\d+', keys: [item_id], proseFolders: [items]}
    fields:
      id: {type: text}
      load: {type: percent, prose: {anchors: [load]}}
      label: {type: text}
      sizes: {type: number, list: true}
      parent: {type: reference, to: item}
      peers: {type: reference, to: item, list: true}
"""
MISSING, INVALID, AMBIGUOUS, INFERRED, EXTRACTED = range(5)
LEVELS = {"AMBIGUOUS": AMBIGUOUS, "INFERRED": INFERRED, "EXTRACTED": EXTRACTED}
NUMBERS = [0, 1, 2.5, 3, 40]
LABELS = ["ab", "Äb", "b%", "c_d"]
IDS = [f"IT-{number}" for number in range(10, 70)]
ORDER = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def make_item(entity_id, draw):
    """Its note, and per field the state and values that the note should give."""
    lines = []
    prose = []
    fields = {}
    pools = {"load": NUMBERS, "label": LABELS, "sizes": NUMBERS, "parent": [*IDS[:20], "IT-99", "nobody"], "peers": IDS}
    for name, pool in pools.items():
        kind = draw.choice(["missing", "one", "one", "one", "two", "invalid", "prose", "prose"])
        values = draw.sample(pool[:20], 2) if kind == "two" else [draw.choice(pool)]
        if kind == "invalid" and pool is NUMBERS:
            lines.append(f"{name}:: junk")
            fields[name] = (INVALID, [])
        elif kind == "prose" and name == "load":
            prose.append(f"The load is {values[0]}%.")
            fields[name] = (INFERRED, values)
        elif kind in ("one", "two"):
            lines += [f"{name}:: {value}" for value in values]
            is_in_conflict = kind == "two" and name not in ("sizes", "peers")
            fields[name] = (AMBIGUOUS if is_in_conflict else EXTRACTED, values)
        else:
            fields[name] = (MISSING, [])
    identity = INFERRED if draw.random() < 0.2 else EXTRACTED
    lines.append(f"This is {entity_id}." if identity == INFERRED else f"item_id:: {entity_id}")
    raw = {name: [line.split(":: ")[1] for line in lines if line.startswith(f"{name}::")] for name in pools}
    return "\n\n".join(lines + prose), {"identity": identity, "fields": fields, "raw": raw}


class World(tuple):
    """An open index and the items that it should hold. Its short repr keeps Hypothesis's reports readable."""

    def __repr__(self):
        return "world"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    draw = random.Random(7)
    vault = Vault(tmp_path_factory.mktemp("oracle"))
    made = {entity_id: make_item(entity_id, draw) for entity_id in IDS}
    vault.publish({f"items/n{key[3:]}.md": text for key, (text, _) in made.items()}, packs=[vault.pack(PACK, "p.yaml")])
    with vault.open() as memory:
        yield World([memory, {entity_id: item for entity_id, (_, item) in made.items()}])


def any_of(truths):
    """`or` over True, False and None, which stands for unknown."""
    truths = list(truths)
    if True in truths:
        return True
    return None if None in truths else False


def negated(truth):
    return None if truth is None else not truth


def all_of(truths):
    return negated(any_of(map(negated, truths)))


def holds(op, operand, value):
    if op in ("eq", "in"):
        operands = operand if op == "in" else [operand]
        return None if value == "nobody" and value not in operands and set(operands) - {value} else value in operands
    if op == "between":
        return operand[0] <= value <= operand[1]
    if op in ("contains", "startsWith"):
        return operand.casefold() in value.casefold()[: len(operand) if op == "startsWith" else None]
    return False if op == "isNull" else ORDER[op](value, operand)


def each_operator(predicate, test):
    def one(op, operand):
        if op in ("and", "or"):
            return (all_of if op == "and" else any_of)(each_operator(part, test) for part in operand)
        if op in ("ne", "nin") or (op == "isNull" and not operand):
            return negated(test({"ne": "eq", "nin": "in"}.get(op, op), True if op == "isNull" else operand))
        return test(op, operand)

    return all_of(one(*entry) for entry in predicate.items())


def on_field(items, item, path, predicate, minimum):
    name, _, rest = path.partition(".")
    state, values = item["fields"][name]
    if state == MISSING and not rest:
        return each_operator(predicate, lambda op, _: True if op == "isNull" else None)
    if state < minimum:
        return None

    def through(value, inner):
        reached = items.get(value)
        return on_field(items, reached, rest, inner, minimum) if reached and reached["identity"] >= minimum else None

    def test(op, operand, value):
        return through(value, {op: operand}) if rest else holds(op, operand, value)

    if name in ("sizes", "peers"):
        return each_operator(predicate, lambda op, operand: any_of(test(op, operand, value) for value in values))
    if rest:
        return any_of(through(value, predicate) for value in values)
    return any_of(each_operator(predicate, lambda op, operand, v=value: holds(op, operand, v)) for value in values)


def on_where(items, item, node, minimum):
    if "not" in node:
        return negated(on_where(items, item, node["not"], minimum))
    for word, combine in (("and", all_of), ("or", any_of)):
        if word in node:
            return combine(on_where(items, item, part, minimum) for part in node[word])
    [(op, operand)] = [entry for entry in node.items() if entry[0] not in ("path", "field", "as")]
    predicate = {"isNull": not operand} if op == "exists" else {op: operand}
    if node["field"] == "data":
        return on_field(items, item, ".".join(node["path"]), predicate, minimum)
    raw = item["raw"][node["path"][0]]
    if op == "exists":
        return bool(raw) == operand
    values = [None if text == "junk" else float(text) for text in raw] or [None]
    return each_operator(predicate, lambda o, x: any_of(None if v is None else holds(o, x, v) for v in values))


def comparisons_for(name, where=False):
    pool = {"label": LABELS, "parent": [*IDS[:6], "nobody"], "peers": IDS[:20]}.get(name, NUMBERS)
    value = st.sampled_from(pool)
    operands = {
        "eq": value,
        "ne": value,
        "in": st.lists(value, max_size=10),
        "exists" if where else "isNull": st.booleans(),
    }
    if pool is NUMBERS:
        operands |= dict.fromkeys(ORDER, value) | {"between": st.lists(value, min_size=2, max_size=2).map(sorted)}
    if not where:
        operands["nin"] = operands["in"]
        if name == "label":
            operands |= dict.fromkeys(("contains", "startsWith"), st.sampled_from(["ä", "B", "%", "_", "a"]))
    return st.one_of([st.fixed_dictionaries({op: operand}) for op, operand in operands.items()])


PATHS = ["load", "label", "sizes", "parent", "peers", "parent.load", "parent.sizes", "peers.label", "parent.peers.load"]


def predicates(path):
    def nested(inner):
        lists = st.lists(inner, min_size=1, max_size=3)
        return st.one_of(
            st.builds(operator.or_, inner, inner), st.dictionaries(st.sampled_from(["and", "or"]), lists, min_size=1)
        )

    return st.recursive(comparisons_for(path.rpartition(".")[2]), nested, max_leaves=4)


def leaves():
    def leaf(path, column):
        address = {"path": path.split("."), "field": column} | ({"as": "number"} if column == "properties" else {})
        return comparisons_for(path.rpartition(".")[2], where=True).map(lambda test: address | test)

    return st.one_of([*(leaf(path, "data") for path in PATHS), leaf("load", "properties"), leaf("sizes", "properties")])


def wheres(depth=4):
    if depth == 1:
        return leaves()
    inner = wheres(depth - 1)
    parts = st.lists(inner, min_size=1, max_size=3)
    return st.one_of(
        leaves(),
        *(st.fixed_dictionaries({key: value}) for key, value in [("not", inner), ("and", parts), ("or", parts)]),
    )


def check(world, request, level, truth):
    memory, items = world
    result = memory.query(
        {"schema": "p.item", "confidenceMinimum": level, "limit": 99, "undecidedLimit": 99, **request}
    )
    expected = {key: all_of([item["identity"] >= LEVELS[level] or None, truth(item)]) for key, item in items.items()}
    assert [hit.entity_id for hit in result.hits] == [key for key in IDS if expected[key]]
    assert {entity.entity_id for entity in result.undecided.entities} == {key for key in IDS if expected[key] is None}
    assert result.filtered_entities + result.undecided.count == sum(truth is not False for truth in expected.values())


@settings(max_examples=max(300, settings.default.max_examples))
@given(
    st.data(),
    st.lists(st.sampled_from(PATHS), max_size=3, unique_by=lambda path: path.split(".")[0]),
    st.sampled_from(list(LEVELS)),
)
def test_filters_equal_plain_python(world, data, paths, level):
    filters = {path: data.draw(predicates(path)) for path in paths}
    items = world[1]
    minimum = LEVELS[level]
    check(
        world,
        {"filters": filters},
        level,
        lambda item: all_of(on_field(items, item, *f, minimum) for f in filters.items()),
    )


@settings(max_examples=max(300, settings.default.max_examples))
@given(wheres(), st.sampled_from(["INFERRED", "EXTRACTED"]))
def test_where_equals_plain_python(world, where, level):
    check(world, {"where": where}, level, lambda item: on_where(world[1], item, where, LEVELS[level]))


@pytest.mark.parametrize("path", ["load", "sizes", "parent.parent.sizes", "peers.label"])
def test_the_deepest_and_widest_requests_compile(world, path):
    predicate = {"isNull": False, "nin": []}
    for _ in range(MAX_DEPTH - 1):
        predicate = {"nin": [], "or": [{"in": []}, predicate]}
    where = {"path": path.split("."), "field": "data", "exists": True}
    for word in ("or", "and", "or"):
        where = {word: [{"path": ["sizes"], "contains": [1]}, where]}
    for request in (
        {"filters": {path: predicate}},
        {"filters": {path: {"or": [{"nin": []}] * (30 if "peers" in path else MAX_OPERATORS - 1)}}},
    ):
        predicates_ = request["filters"]
        check(
            world, request, "AMBIGUOUS", lambda item, p=predicates_[path]: on_field(world[1], item, path, p, AMBIGUOUS)
        )
    assert world[0].query({"where": where, "confidenceMinimum": "AMBIGUOUS"}).scanned_entities == len(IDS)


def test_a_query_that_runs_too_long_is_an_error(world, monkeypatch):
    monkeypatch.setattr("recall.api.MAX_QUERY_SECONDS", 0)
    monkeypatch.setattr("index_store.generation.snapshot._STEPS_BETWEEN_CLOCK_READS", 100)
    with pytest.raises(BadUserInput, match="timed out"):
        world[0].query(
            {"schema": "p.item", "filters": {"peers.peers.load": {"or": [{"eq": -n} for n in range(1, 30)]}}}
        )
