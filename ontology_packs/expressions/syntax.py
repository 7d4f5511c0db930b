"""The expression tree of both languages, and the parts of a grammar that they share."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple

import parsy

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.expressions.limits import MAX_DEPTH, MAX_NESTING, MAX_SOURCE, spend

Parser = Any  # parsy has no types

EMOJI = "\u200d\u20e3\u2190-\u21ff\u231a-\u23ff\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55\ufe0f\U0001f000-\U0001faff"
_NESTING = ContextVar("nesting", default=0)
_LEVELS_PER_THREAD = 8
_SUFFIX_STARTS = {"`(`", "`[`", "`{`", "`.`"}  # which may follow nearly anything, and so tell nothing
_MAX_FOUND = 30  # characters of the text at a fault


class Node(NamedTuple):
    """One node of an expression.

    `value` is a constant, a name, an operator, an object's keys or a lambda's parameters.
    """

    kind: str  # constant, name, list, object, index, call, unary, binary, lambda, or one of a language's own
    value: Any = None
    parts: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.parts


def constant(value: Any) -> Node:
    return Node("constant", value)


def token(pattern: str, description: str, flags: int = 0) -> Parser:
    return parsy.regex(pattern, flags).desc(description)


def mark(text: str, before: str = r"\s*", after: str = r"\s*") -> Parser:
    """A parser for punctuation.

    The space before it is passed first, so that an error points at what is there instead.
    """
    return parsy.regex(before) >> token(re.escape(text) + after, f"`{text}`")


def listed(opener: str, item: Parser, closer: str) -> Parser:
    """A parser for items with commas between them, in brackets."""
    return parsy.seq(mark(opener, ""), item.sep_by(mark(",")), mark(closer, after="")).map(lambda parts: parts[1])


def collections(expression: Parser, key: Parser) -> Parser:
    """A parser for a list, `[1, 2]`, or an object, `{a: 1}`."""

    def as_list(items: list[Node]) -> Node:
        return Node("list", None, tuple(items))

    def as_object(entries: list[list[Any]]) -> Node:
        keys = tuple(name for name, _, _ in entries)
        return Node("object", keys, tuple(value for _, _, value in entries))

    entry = parsy.seq(key, mark(":"), expression)
    return listed("[", expression, "]").map(as_list) | listed("{", entry, "}").map(as_object)


def with_suffixes(atom: Parser, expression: Parser, member: Parser) -> Parser:
    """An atom followed by any of `.member`, `[index]` and `(arguments)`."""

    def attached(node: Node, suffixes: list[Node]) -> Node:
        for suffix in suffixes:
            node = suffix._replace(parts=(node, *suffix.parts))
        return node

    suffix = parsy.alt(
        member.map(lambda name: Node("index", None, (constant(name),))),
        parsy.seq(mark("[", ""), expression, mark("]", after="")).map(lambda parts: Node("index", None, (parts[1],))),
        listed("(", expression, ")").map(lambda arguments: Node("call", None, tuple(arguments))),
    )
    return parsy.seq(atom, suffix.many()).combine(attached)


def with_operators(operand: Parser, operator: Parser, levels: Sequence[Sequence[str]]) -> Parser:
    """Binary operators, which all group to the left. The levels that bind most loosely come first."""
    strength: Mapping[str, int] = {name: level for level, names in enumerate(levels) for name in names}

    def grouped(first: Node, rest: list[tuple[str, Node]]) -> Node:
        operands: list[Node] = [first]
        waiting: list[str] = []

        def apply_last_operator() -> None:
            right = operands.pop()
            left = operands.pop()
            operands.append(Node("binary", waiting.pop(), (left, right)))

        for name, node in rest:
            while waiting and strength[waiting[-1]] >= strength[name]:
                apply_last_operator()
            waiting.append(name)
            operands.append(node)
        while waiting:
            apply_last_operator()
        return operands[0]

    return _nesting(parsy.seq(operand, parsy.seq(operator, operand).many()).combine(grouped).map(_shallow))


def _nesting(expression: Parser) -> Parser:
    """The same parser, able to read deeply nested brackets up to the limit.

    A level of brackets costs parsy some 50 frames, so a chain of twenty `if()` would use up Python's stack. So every
    few levels it goes on in a new thread, which has a stack of its own.
    """

    def read(text: str, start: int, depth: int) -> Any:
        outer = _NESTING.set(depth)
        try:
            return expression(text, start)
        finally:
            _NESTING.reset(outer)

    def entered(text: str, start: int) -> Any:
        depth = _NESTING.get() + 1
        if depth > MAX_NESTING + 1:
            raise RecursionError
        if depth % _LEVELS_PER_THREAD:
            return read(text, start, depth)
        from concurrent.futures import ThreadPoolExecutor

        spend()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, read, text, start, depth).result()

    return parsy.Parser(entered)


def _shallow(root: Node) -> Node:
    """The tree itself. Raises `RecursionError` if it is deeper than the limit."""
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [part for node in level for part in node.parts]
        if not level:
            return root
    raise RecursionError


def parsed(grammar: Parser, text: str, hints: Mapping[str, str], prepare: Callable[[str], str] = str) -> Any:
    """What a grammar makes of a whole text. Raises `BadUserInput`.

    `hints` has advice for the habits of other languages, by a regex for the text at the fault.
    """
    if len(text) > MAX_SOURCE:
        raise BadUserInput(f"The query is over {MAX_SOURCE:,} characters long.")
    try:
        return (parsy.regex(r"\s*") >> grammar << parsy.regex(r"\s*")).parse(prepare(text))
    except RecursionError:
        raise BadUserInput(
            f"The expression is nested too deeply: over {MAX_NESTING} brackets or {MAX_DEPTH} operations. Split it up."
        ) from None
    except parsy.ParseError as error:
        raise BadUserInput(_syntax_message(error, text, hints)) from None


def _syntax_message(error: Any, text: str, hints: Mapping[str, str]) -> str:
    line, column = parsy.line_info_at(text, error.index)
    telling = {"the end" if name == "EOF" else name for name in error.expected} - _SUFFIX_STARTS
    *others, last = sorted(telling or error.expected)
    expected = f"{', '.join(others)} or {last}" if others else last
    rest = text[error.index :].partition("\n")[0].strip()
    found = repr(shorten(rest, _MAX_FOUND)) if rest else "nothing"
    message = f"Syntax error at line {line + 1}, column {column + 1}: expected {expected}, but found {found}."
    for habit, advice in hints.items():
        if re.match(habit, rest, re.IGNORECASE):
            return f"{message} {advice}"
    return message
