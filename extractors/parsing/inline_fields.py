"""`KEY=value` lines and Dataview's `key:: value` fields.

Most functions here take a text twice, with the same offsets. Keys are looked for in `outside_code`, where code is
blanked. Values come from `text`, so they may hold inline code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extractors.note import Lines, Property, PropertySource, Span, blanked
from extractors.parsing.markdown import Structure

MAX_BRACKETED = 2000  # characters in which the bracket of `[key:: value]` must close
_MAX_BRACKET_DEPTH = 7

_INDENT = r"[ \t>\xa0]*+"  # with the marks of quotes and callouts
_LIST_MARKER = r"(?:[-*+]|\d+[.)])[ \t]+"

_KEY_LINE = re.compile(rf"^{_INDENT}(?:[-*+] +)?(?P<key>[A-Z][A-Z0-9_]*+)[ \t]*+=(?!=)(?P<value>.*)$", re.MULTILINE)
_FURTHER_PAIR = re.compile(r"[,;|/] +[^\W\d][\w /-]{0,30}=")  # the `, height =` of `W = 3m, height = 2m`

_LINE_WITH_FIELD = re.compile(r"^.*::.*$", re.MULTILINE)
_LINE_PREFIX = re.compile(rf"{_INDENT}(?:{_LIST_MARKER}|#{{1,6}} )?")
_TASK_LINE = rf"^{_INDENT}{_LIST_MARKER}\[.\][ \t].*"
_CONTINUATION_LINE = rf"\n>*+(?:  |\t)[ \t]*+(?!{_LIST_MARKER})\S.*"  # indented, and no item of its own
_TASK = re.compile(rf"{_TASK_LINE}(?:{_CONTINUATION_LINE})*+", re.MULTILINE)
_DATAVIEW_KEY = r"(?P<key>[^\[\]()\n:|.,;!?\"=\0]{1,80})"
_BRACKETED_KEY = re.compile(rf"[\[(]{_DATAVIEW_KEY}::")
_WHOLE_LINE_KEY = re.compile(rf"{_DATAVIEW_KEY}::(?:\*\*|__)?")  # bold may end after the colons: `**Key::** value`
_SCOPED_NAME = re.compile(r" \w+::\w")  # "we use std::vector"
_BRACKETS_LIKE = {"[": re.compile(r"[\[\]]"), "(": re.compile(r"[()]")}
_BLOCK_ID = re.compile(r"\s\^[\w-]+$")  # Obsidian's ` ^name` at a line's end
_BLANKED_GAP = re.compile(" {4,}")  # where a comment stood


class InlineField(NamedTuple):
    """A key and its value in a note's body. The span covers both."""

    key: str
    value: str | None
    span: Span
    source: PropertySource

    def as_property(self, lines: Lines) -> Property:
        start, _end = self.span
        return Property(self.key, self.value, lines.number(start), self.source)


def inline_fields_of(text: str, outside_code: str, comments: list[Span], structure: Structure) -> list[InlineField]:
    """The body's fields in order. Those in comments count, and those in struck text or `$$` math do not."""
    if "=" not in text and "::" not in text:
        return []
    fields: list[InlineField] = []
    for code_block in structure.code_blocks:
        fields += _key_lines(text, code_block, "fenced_key_line")
    display_math = [(start, end) for start, end in structure.math if text.startswith("$$", start)]
    hidden = [*structure.struck, *display_math, *comments]
    fields += _fields_outside_code(blanked(text, hidden), blanked(outside_code, hidden))
    for comment in comments:
        fields += _fields_in_comment(text, outside_code, comment)
    return sorted(fields, key=lambda field: field.span)


def _fields_in_comment(text: str, outside_code: str, comment: Span) -> Iterator[InlineField]:
    """The fields of one comment. It is read alone, so that a field in it stands on a line of its own."""
    start, end = _inside_of_comment(text, comment)
    for field in _fields_outside_code(text[start:end], outside_code[start:end]):
        field_start, field_end = field.span
        yield field._replace(span=(start + field_start, start + field_end))


def _inside_of_comment(text: str, comment: Span) -> Span:
    """A comment without its marks. One that runs to the note's end has no closing mark."""
    start, end = comment
    opener, closer = ("%%", "%%") if text[start] == "%" else ("<!--", "-->")
    start += len(opener)
    if text.endswith(closer, start, end):
        end -= len(closer)
    return start, end


def _fields_outside_code(text: str, outside_code: str) -> Iterator[InlineField]:
    """The `KEY=value` lines and then the Dataview fields whose keys are not in code."""
    if "=" in text:
        for without_code in _key_lines(outside_code, (0, len(text)), "key_line"):
            # The line is read again with its inline code, which the value may hold.
            start, end = without_code.span
            for field in _key_lines(text[start:end], (0, end - start), "key_line"):
                yield field._replace(span=(start, end))
    if "::" in text:
        yield from _dataview_fields(text, outside_code)


def _key_lines(text: str, span: Span, source: PropertySource) -> Iterator[InlineField]:
    """The `KEY=value` lines within a span. One such as `W = 3m, height = 2m` is someone's shorthand, and so prose."""
    for line in _KEY_LINE.finditer(text, *span):
        is_shorthand = "_" not in line["key"] and _FURTHER_PAIR.search(line["value"])
        if not is_shorthand:
            yield InlineField(line["key"], _clean_value(line["value"]), line.span(), source)


def _dataview_fields(text: str, outside_code: str) -> Iterator[InlineField]:
    """Each line's fields in brackets, or else the one that fills the line. A task's fields are not the note's."""
    outside_code = _TASK.sub(lambda task: " " * len(task[0]), outside_code)
    for line in _LINE_WITH_FIELD.finditer(outside_code):
        prefix = _LINE_PREFIX.match(outside_code, *line.span())
        assert prefix  # it may be empty, so it always matches
        if bracketed := _bracketed_fields(text, outside_code, prefix.end(), line.end()):
            yield from bracketed
        elif field := _whole_line_field(text, outside_code, prefix.end(), line.end()):
            yield field


def _whole_line_field(text: str, outside_code: str, start: int, end: int) -> InlineField | None:
    """The field of a line that reads `key:: value` from `start` on."""
    found = _WHOLE_LINE_KEY.match(outside_code, start, end)
    if not found:
        return None
    key = _without_emphasis(found["key"])
    has_several_words = found["key"].count(" ") > 1
    is_prose = has_several_words and _SCOPED_NAME.search(outside_code, start, found.end() + 1)
    if not key or is_prose:
        return None
    value = _BLOCK_ID.sub("", text[found.end() : end].rstrip())
    return InlineField(key, _clean_value(value), (start, end), "inline_field")


def _bracketed_fields(text: str, outside_code: str, start: int, end: int) -> list[InlineField]:
    """Each `[key:: value]` and `(key:: value)` in one line."""
    fields = []
    position = start
    while found := _BRACKETED_KEY.search(outside_code, position, end):
        opener = outside_code[found.start()]
        value_start = found.end()
        value_end = _closing_bracket(outside_code, opener, value_start, min(end, value_start + MAX_BRACKETED))
        if value_end is None:
            position = value_start
            continue
        position = value_end + 1
        if key := _without_emphasis(found["key"]):
            value = _clean_value(text[value_start:value_end])
            fields.append(InlineField(key, value, (found.start(), position), "bracketed_field"))
    return fields


def _closing_bracket(text: str, opener: str, start: int, end: int) -> int | None:
    """The offset of the bracket that closes one opened before `start`. None if there is none, or it nests too deep."""
    depth = 1
    for bracket in _BRACKETS_LIKE[opener].finditer(text, start, end):
        depth += 1 if bracket[0] == opener else -1
        if depth == 0:
            return bracket.start()
        if depth > _MAX_BRACKET_DEPTH:
            break
    return None


def _without_emphasis(key: str) -> str:
    return key.strip(" \t\xa0*_~`")


def _clean_value(value: str) -> str | None:
    """A value without the space and the quotes around it, or None if nothing is left."""
    value = _BLANKED_GAP.sub(" ", value.strip())
    if _is_quoted(value):
        value = value[1:-1].strip()
    return value or None


def _is_quoted(value: str) -> bool:
    """Whether one pair of quotes holds the whole value, as it does not in `"a" or "b"`."""
    return value.startswith(('"', "'")) and value.endswith(value[0]) and value.count(value[0]) == 2
