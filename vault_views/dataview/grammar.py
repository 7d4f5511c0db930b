"""The text of a Dataview query as a tree."""

import re
from typing import Any, NamedTuple

import parsy

from ontology_packs.expressions.syntax import (
    EMOJI,
    Node,
    Parser,
    collections,
    constant,
    mark,
    parsed,
    token,
    with_operators,
    with_suffixes,
)
from vault_views.dataview import literals


class Named(NamedTuple):
    """An expression with the name that AS gives it, or else its own text."""

    name: str
    expression: Node


class Query(NamedTuple):
    kind: str
    shows_id: bool
    columns: list[Named]
    source: Node | None
    steps: list[tuple[str, Any]]  # each a command, such as WHERE, and what follows it


_IN_NAME = rf"[\w{EMOJI}-]"
_NAME = rf"(?:[^\W\d_]|[{EMOJI}]){_IN_NAME}*+"
_STRING_OR_COMMENT = re.compile(rf"{literals.STRING}|{literals.LINK}|(//.*)")
_SPACE = parsy.regex(r"\s*")
_HINTS = {
    "=": "Equality is written `=`.",
    "[&|]": "Write AND and OR.",
    "['“”]": "Text stands in straight double quotes.",
    r"from\b": "FROM comes once, before the other commands.",
    r"order\s+by\b": "Write SORT.",
}


def _keyword(words: str) -> Parser:
    return _SPACE >> token(words.replace(" ", r"\s+") + rf"(?!{_IN_NAME})\s*", words, re.IGNORECASE)


def _literal_call(name: str, inside: str) -> Parser:
    """Parses a call such as `date(today)`, whose argument has no quotes, and gives that argument."""
    return parsy.regex(rf"{name}\(\s*({inside})\s*\)", group=1).desc("a value")


def _operator(pattern: str) -> Parser:
    """Parses one of these operators, or AND or OR, which it gives as `&` and `|`."""
    spellings = {"and": "&", "or": "|"}
    found = _SPACE >> token(rf"(?:{pattern}|(?:and|or)(?!\w))\s*", "an operator", re.IGNORECASE)
    return found.map(lambda text: spellings.get(text.strip().lower(), text.strip()))


def _lambda(head: str, body: Node) -> Node:
    return Node("lambda", tuple(re.findall(_NAME, head)), (body,))


def _with_text(parser: Parser) -> Parser:
    """Parses an expression, and names it by the text that it was written as."""

    def read(text: str, start: int) -> Any:
        result = parser(text, start)
        if result.status:
            result.value = Named(re.sub(r"\s*\n\s*", "", text[start : result.index]), result.value)
        return result

    return parsy.Parser(read)


_string = token(literals.STRING, "a value").map(literals.read_string)
_link = token(literals.LINK, "a value").map(literals.read_link)
_key = token(_NAME, "a name") | _string.desc("a name")
_expression, _operand = parsy.forward_declaration(), parsy.forward_declaration()
_atom = parsy.alt(
    _link.map(constant),
    parsy.seq(token("!", "a value"), _operand).map(lambda parts: Node("unary", "!", (parts[1],))),
    collections(_expression, _key),
    parsy.seq(token(rf"\(\s*(?:{_NAME}\s*(?:,\s*{_NAME}\s*)*)?\)\s*=>\s*", "a value"), _expression).combine(_lambda),
    parsy.seq(mark("(", ""), _expression, mark(")", after="")).map(lambda parts: parts[1]),
    token(rf"(?:[tT]rue|[fF]alse)(?!{_IN_NAME})", "a value").map(lambda word: constant(word.lower() == "true")),
    token(rf"null(?!{_IN_NAME})", "a value").result(constant(None)),
    token(literals.NUMBER, "a value").map(lambda digits: constant(float(digits))),
    _string.map(constant),
    _literal_call("date", f"{literals.DATE}|{literals.NAMED_DATE}").map(lambda text: Node("date", text)),
    _literal_call("dur", literals.DURATION).map(lambda text: constant(literals.read_duration(text))),
    token(rf"(?!(?i:from|where|limit|group|flatten)(?!{_IN_NAME})){_NAME}", "a value").map(lambda n: Node("name", n)),
)
_operand.become(with_suffixes(_atom, _expression, mark(".", "", "") >> token(_NAME, "a name")))
_expression.become(
    with_operators(
        _operand,
        _operator(r"[<>!]=|[-+*/%<>=&|]"),
        [("&", "|"), ("=", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")],  # AND binds no tighter than OR
    )
)

_source, _single_source = parsy.forward_declaration(), parsy.forward_declaration()
_SOURCE = 'a #tag, "folder" or [[link]]'
_single_source.become(
    parsy.alt(
        token(r"\(\s*", _SOURCE) >> _source << mark(")", after=""),
        token(r"[-!]\s*", _SOURCE) >> _single_source.map(lambda source: Node("unary", "!", (source,))),
        token(r"outgoing\(\s*", _SOURCE) >> _link.map(lambda link: Node("outgoing", link)) << mark(")", after=""),
        token(r"csv\(\s*", _SOURCE) >> _string.map(lambda path: Node("csv", path)) << mark(")", after=""),
        _link.desc(_SOURCE).map(lambda link: Node("incoming", link)),
        _string.desc(_SOURCE).map(lambda folder: Node("folder", folder)),
        token(literals.TAG, _SOURCE).map(lambda tag: Node("tag", tag)),
    )
)
_source.become(with_operators(_single_source, _operator("[&|]"), [("&", "|")]))

_named = parsy.seq(_with_text(_expression), (_keyword("AS") >> _key).optional()).combine(
    lambda column, name: column if name is None else column._replace(name=name)
)
_descending = _keyword("DESCENDING") | _keyword("DESC")
_ascending = _keyword("ASCENDING") | _keyword("ASC")
_descends = _descending.result(True) | _ascending.optional().result(False)
_step = parsy.alt(
    _keyword("WHERE") >> _expression.tag("WHERE"),
    _keyword("SORT") >> parsy.seq(_expression, _descends).sep_by(mark(","), min=1).tag("SORT"),
    _keyword("LIMIT") >> _expression.tag("LIMIT"),
    _keyword("GROUP BY") >> _named.tag("GROUP BY"),
    _keyword("FLATTEN") >> _named.tag("FLATTEN"),
)
_shows_id = _keyword("WITHOUT ID").result(False).optional(True)
# A field may be named `sort`, so the command is known by what follows it.
_no_columns = parsy.peek(token(r"sort\s+(?!(?:as|from|where)\b)[\w(]", "a value", re.IGNORECASE)).result([])
# The kind of query, whether it shows each row's id, and its columns.
_head = parsy.alt(
    parsy.seq(_keyword("TABLE").result("table"), _shows_id, _no_columns | _named.sep_by(mark(","))),
    parsy.seq(_keyword("LIST").result("list"), _shows_id, _no_columns | _named.at_most(1)),
    _keyword("TASK").result(["task", True, []]),
    parsy.seq(_keyword("CALENDAR").result("calendar"), parsy.success(True), _named.times(1)),
)
_query = parsy.seq(_head, (_keyword("FROM") >> _source).optional(), _step.many()).combine(
    lambda head, source, steps: Query(head[0], head[1], head[2], source, steps)
)


def _without_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that an error's position stays right."""
    return _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text)


def parse_query(text: str) -> Query:
    query: Query = parsed(_query, text, _HINTS, _without_comments)
    return query


def parse_expression(text: str) -> Node:
    node: Node = parsed(_expression, text, _HINTS)
    return node
