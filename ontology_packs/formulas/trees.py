"""A type's formulas as trees, in the order in which they can be worked out, and what is wrong with them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, shorten, suggestion
from ontology_packs.expressions.bases.evaluation import OVER_ITEMS, missing_function
from ontology_packs.expressions.bases.functions import FIELDS
from ontology_packs.expressions.bases.grammar import parse_formula
from ontology_packs.expressions.limits import limited
from ontology_packs.expressions.syntax import Node
from ontology_packs.format import FieldSpec, TypeSpec
from ontology_packs.formula_text import formula_texts, is_worked_out

RECUR = "recur"
_HOLDERS = ("note", "formula")  # as in `note.net` and `note["due-date"]`
_ITEM_VARIABLES = frozenset({"value", "index", "acc"})
_MEMBERS = sorted({name for kind, members in FIELDS.items() if kind != "file" for name in members})
_NO_FILES = "a formula reads only the entity's own fields"
_REFUSED_FUNCTIONS = {
    "now": "values are worked out for a whole day. Use today()",
    "relative": "values are worked out for a whole day. Subtract today()",
    "random": "the same fields must give the same value",
    **dict.fromkeys(("file", "link", "image", "asFile", "asLink", "hasLink", "linksTo"), _NO_FILES),
}


class Formula(NamedTuple):
    rule: str
    text: str
    tree: Node  # in which each use of a field is a node of the kind `field`


def _formulas_of(spec: FieldSpec) -> list[Formula]:
    return [Formula(rule, text, _tree(source)) for rule, text, source in formula_texts(spec)]


def inputs_of(spec: FieldSpec) -> list[str]:
    """Every field that a field's formulas name."""
    nodes = (node for formula in _formulas_of(spec) for node in formula.tree.walk())
    return sorted({node.value for node in nodes if node.kind == "field"})


@lru_cache(maxsize=256)
def formulas_in_order(owner: EntityType) -> dict[str, list[Formula]]:
    """The formulas of each field that has any. A field comes after its inputs."""
    return {name: _formulas_of(owner.spec.fields[name]) for name in _in_working_order(owner.spec.fields)}


def _in_working_order(fields: Mapping[str, FieldSpec]) -> list[str]:
    """The fields that are worked out, each after its inputs. Raises `CycleError`."""
    inputs = {name: inputs_of(spec) for name, spec in fields.items() if is_worked_out(spec)}
    return [name for name in TopologicalSorter(inputs).static_order() if name in inputs]


def formula_problems(owner: TypeSpec) -> list[str]:
    """What is wrong with a type's formulas, each as `place: message`."""
    problems = [
        f"fields.{name}.formula: {problem}"
        for name, spec in owner.fields.items()
        for problem in dict.fromkeys(_field_problems(name, spec, owner))
    ]
    if problems:
        return problems
    try:
        _in_working_order(owner.fields)
    except CycleError as error:
        circle = error.args[1][::-1]
        return [f"fields.{circle[0]}.formula: it goes in a circle: {' needs '.join(circle)}. Take one step out"]
    return []


@lru_cache(maxsize=1024)
def _tree(source: str) -> Node:
    with limited():
        return _with_fields(parse_formula(source), frozenset())


def _with_fields(node: Node, variables: frozenset[str]) -> Node:
    """The tree with a `field` node for each name that is neither a function nor one of the `variables`."""
    if node.kind == "name":
        return node if node.value in variables else Node("field", node.value)
    if node.kind == "call":
        called, *arguments = node.parts
        in_first_argument = variables
        if called.kind == "index":
            owner, method = called.parts
            if method.value in OVER_ITEMS:
                in_first_argument = variables | _ITEM_VARIABLES
            called = called._replace(parts=(_with_fields(owner, variables), method))
        parts = [called]
        for at, argument in enumerate(arguments):
            parts.append(_with_fields(argument, in_first_argument if at == 0 else variables))
        return node._replace(parts=tuple(parts))
    if node.kind == "index":
        holder, key = node.parts
        if holder.kind == "name" and holder.value in _HOLDERS and key.kind == "constant":
            return Node("field", str(key.value))
    return node._replace(parts=tuple(_with_fields(part, variables) for part in node.parts))


def _field_problems(name: str, spec: FieldSpec, owner: TypeSpec) -> Iterator[str]:
    if spec.formula is None:
        return
    if spec.to or (owner.identity and owner.identity.field == name):
        yield "an id or a reference cannot be worked out"
    try:
        yield from _tree_problems(_tree(spec.formula), owner)
    except BadUserInput as error:
        yield str(error)


def _tree_problems(node: Node, owner: TypeSpec) -> Iterator[str]:
    parts = node.parts
    if node.kind == "field" and node.value not in owner.fields:
        hint = f"Here {_NO_FILES}." if node.value in ("file", "this") else suggestion(node.value, owner.fields)
        yield f"unknown field {shorten(node.value)!r}. {hint}"
    elif node.kind == "call":
        called, *arguments = parts
        yield from _call_problems(called, len(arguments))
        parts = (*called.parts[:1], *arguments)  # a method's owner may be a field, but its name is none
    elif node.kind == "index" and parts[0].kind == "field" and parts[0].value in owner.fields:
        member = parts[1].value
        if parts[1].kind == "constant" and isinstance(member, str) and member not in _MEMBERS:
            hint = f"Here {_NO_FILES}." if owner.fields[parts[0].value].to else suggestion(member, _MEMBERS)
            yield f"{parts[0].value} has no member {shorten(member)!r}. {hint}"
    for part in parts:
        yield from _tree_problems(part, owner)


def _call_problems(called: Node, argument_count: int) -> Iterator[str]:
    name = called.parts[1].value if called.kind == "index" else called.value
    if name in _REFUSED_FUNCTIONS:
        yield f"{name}() cannot be used here, since {_REFUSED_FUNCTIONS[name]}"
    elif called.kind == "name" and name == RECUR:
        if argument_count != 3:
            yield "recur() takes a first date, the length of a step, and the date to reach"
    elif called.kind == "name" and name == "if" and argument_count not in (2, 3):
        yield "if() takes a condition and one or two results"
    elif missing := missing_function(called):
        yield str(missing)
