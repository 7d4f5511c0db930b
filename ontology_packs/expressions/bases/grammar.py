"""The text of a filter or a formula as a tree."""

import re

import parsy

from ontology_packs.expressions.javascript import characters
from ontology_packs.expressions.regexes import Regex
from ontology_packs.expressions.syntax import (
    EMOJI,
    Node,
    collections,
    constant,
    mark,
    parsed,
    token,
    with_operators,
    with_suffixes,
)

_NAME = rf"(?:[^\W\d]|[${EMOJI}])[\w$\u0300-\u036f\u0900-\u0dff{EMOJI}]*+"
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_DOUBLE_QUOTED = r'"(?:\\[\s\S]|[^"\\])*+"'
_SINGLE_QUOTED = r"'(?:\\[\s\S]|[^'\\])*+'"
_REGEX_AND_FLAGS = r"/((?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++)/([dgimsuy]*)"
_WORDS = {"true": True, "false": False, "null": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_HINTS = {"=": "Equality is written `==`.", r"(and|or)\b": "In an expression, write `&&` and `||`."}


def _unescaped(written: str) -> str:
    """The text of a string, without its quotes and with its escapes read."""

    def character(found: re.Match[str]) -> str:
        escape = found[1]
        is_unicode = len(escape) > 1
        return chr(int(escape[1:], 16)) if is_unicode else _ESCAPES.get(escape, escape)

    return characters(re.sub(r"\\(u[0-9a-fA-F]{4}|[\s\S])", character, written[1:-1]), "replace")


_string = token(f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}", "a value").map(_unescaped)
_regex = parsy.regex(_REGEX_AND_FLAGS, group=(1, 2)).desc("a value")
_expression = parsy.forward_declaration()
_operand = parsy.forward_declaration()
_atom = parsy.alt(
    token(_NUMBER, "a value").map(lambda text: constant(float(text))),
    _string.map(constant),
    _regex.map(lambda parts: constant(Regex(*parts))),
    token(_NAME, "a value").map(lambda name: constant(_WORDS[name]) if name in _WORDS else Node("name", name)),
    parsy.seq(mark("(", ""), _expression, mark(")", after="")).map(lambda parts: parts[1]),
    collections(_expression, token(_NAME, "a name") | _string.desc("a name")),
)
_operand.become(
    parsy.seq(token(r"[-+!]\s*", "a value"), _operand).combine(lambda sign, node: Node("unary", sign[0], (node,)))
    | with_suffixes(_atom, _expression, mark(".") >> token(_NAME, "a name"))
)
_expression.become(
    with_operators(
        _operand,
        parsy.regex(r"\s*") >> token(r"(?:\|\||&&|[=!<>]=|[-+*/%<>])\s*", "an operator").map(str.strip),
        [("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")],
    )
)


def parse_formula(text: str) -> Node:
    node: Node = parsed(_expression, text, _HINTS)
    return node
