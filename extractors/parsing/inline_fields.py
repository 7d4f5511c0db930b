"""`KEY=value` lines and Dataview's `key:: value` fields."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extractors.note import PropertySource, Span

_KEY_LINE = re.compile(r"^[ \t>\xa0]*+(?:[-*+] +)?([A-Z][A-Z0-9_]*+)[ \t]*+=(?!=)(.*)$", re.MULTILINE)
_FURTHER_PAIR = re.compile(r"[,;|/] +[^\W\d][\w /-]{0,30}=")
_LINE_WITH_FIELD = re.compile(r"^.*::.*$", re.MULTILINE)
_ITEM = r"(?:[-*+]|\d+[.)])[ \t]+"
_LINE_PREFIX = re.compile(rf"[ \t>\xa0]*+(?:{_ITEM}|#{{1,6}} )?")
# With the indented lines that continue it. Its fields are the task's own.
_TASK = re.compile(rf"^[ \t>\xa0]*+{_ITEM}\[.\][ \t].*(?:\n>*+(?:  |\t)[ \t]*+(?!{_ITEM})\S.*)*+", re.MULTILINE)
_SCOPED_NAME = re.compile(r" \w+::\w")  # "we use std::vector"
_KEY = r"[^\[\]()\n:|.,;!?\"=\0]{1,80}"
_BRACKETED_KEY = re.compile(rf"[\[(]({_KEY})::")
_WHOLE_LINE_KEY = re.compile(rf"({_KEY})::(?:\*\*|__)?")
_BRACKET = {"[": re.compile(r"[\[\]]"), "(": re.compile(r"[()]")}
_BLOCK_ID = re.compile(r"\s\^[\w-]+$")
MAX_BRACKETED = 2000


class InlineField(NamedTuple):
    key: str
    value: str | None
    span: Span
    source: PropertySource


def key_lines(text: str, span: Span, source: PropertySource) -> Iterator[InlineField]:
    """A line such as `W = 3m, height = 2m` is someone's shorthand, and so prose."""
    for found in _KEY_LINE.finditer(text, *span):
        if "_" in found[1] or not _FURTHER_PAIR.search(found[2]):
            yield InlineField(found[1], _tidy(found[2]), found.span(), source)


def dataview_fields(text: str, outside_code: str) -> Iterator[InlineField]:
    """Keys are looked for in `outside_code`; values come from `text`, so they may hold inline code."""
    outside_code = _TASK.sub(lambda task: " " * len(task[0]), outside_code)
    for line in _LINE_WITH_FIELD.finditer(outside_code):
        prefix = _LINE_PREFIX.match(outside_code, *line.span())
        assert prefix
        bracketed = list(_bracketed(text, outside_code, prefix.end(), line.end()))
        yield from bracketed
        if not bracketed and (key := _WHOLE_LINE_KEY.match(outside_code, prefix.end(), line.end())):
            value = _BLOCK_ID.sub("", text[key.end() : line.end()].rstrip())
            is_prose = key[1].count(" ") > 1 and _SCOPED_NAME.search(outside_code, key.start(), key.end() + 1)
            if (name := _without_emphasis(key[1])) and not is_prose:
                yield InlineField(name, _tidy(value), (key.start(), line.end()), "inline_field")


def _bracketed(text: str, outside_code: str, position: int, end: int) -> Iterator[InlineField]:
    while key := _BRACKETED_KEY.search(outside_code, position, end):
        opener, depth, position = key[0][0], 1, key.end()
        for bracket in _BRACKET[opener].finditer(outside_code, key.end(), min(end, key.end() + MAX_BRACKETED)):
            depth += 1 if bracket[0] == opener else -1
            if depth == 0:
                position = bracket.end()
                if name := _without_emphasis(key[1]):
                    value = _tidy(text[key.end() : bracket.start()])
                    yield InlineField(name, value, (key.start(), position), "bracketed_field")
            if not 0 < depth < 8:
                break


def _without_emphasis(key: str) -> str:
    return key.strip(" \t\xa0*_~`")


def _tidy(value: str) -> str | None:
    value = re.sub(" {4,}", " ", value.strip())  # where a comment stood
    if len(value) > 1 and value[0] in "\"'" and value[0] == value[-1] and value[0] not in value[1:-1]:
        value = value[1:-1].strip()
    return value or None
