"""A note's frontmatter as properties with their lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from extractors.note import Lines, Problem, Property
from extractors.parsing.merge_conflicts import ADVICE, MARKER
from ontology_packs.plain_yaml import AsTypedLoader, Entry, YamlProblem

MAX_FRONTMATTER = 1_000_000  # characters
_OPENING = re.compile(r"\s*^-{3,}[^\S\n]*$", re.MULTILINE)
_KEY_LINE = re.compile(r"(?:\s*+#.*+)*+\s*+[^\s:#][^:\n]{0,80}:")  # after any comments
_KEY = re.compile(r"^(\w[^:\n]{0,80}):(?=[ \t]*\S|\n[ \t-]+\w)", re.MULTILINE)
_ENTRY = r"[^\s:#>*!\[|-][^:\n]{0,80}+:(?:[ \t].*+)?\n"
# Keys, with nothing but their values and comments, up to a `---` line. The opening line may be the last block's end.
_FURTHER_BLOCK = re.compile(
    rf"(?P<opening>[\s\ufeff]*\n\ufeff?-{{3,}}[^\S\n]*+\n\s*+(?:#.*+\n)*+|\n)"
    rf"(?P<block>{_ENTRY}(?:{_ENTRY}|(?:[ \t#]|- ).*+\n|\n)*+)-{{3,}}[^\S\n]*+$",
    re.MULTILINE,
)
# "Note: call them back." is valid YAML too. A property has a key as programs write it, or a value that is no sentence.
_PROGRAM_KEY = re.compile(r"^(?:[a-z][\w-]*+|[^\W_]++_\w++):", re.MULTILINE)
_SHORT_VALUE = re.compile(r"^\w[^:\n]*+:(?: ++\S++){1,2}(?<![.!?]) *$", re.MULTILINE)
_SECOND_BLOCK = (
    "A second frontmatter block stands under the first, and Obsidian reads only the first. "
    "Merge them: delete the `---` lines between them, and keep each key once."
)


class _Handler(YAMLHandler):  # type: ignore[misc, unused-ignore]
    # The library's own boundary swallows the blank lines after it, and with them the line numbers.
    FM_BOUNDARY = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)


_HANDLER = _Handler()


class Frontmatter(NamedTuple):
    properties: list[Property]
    body_start: int
    problem: Problem | None = None
    unread_keys: Sequence[tuple[str, int]] = ()


def read_frontmatter(text: str) -> Frontmatter:
    """Blocks that a plugin stacked are all read, so that a key which two of them give has two candidates."""
    first = _first_block(text)
    properties, end, problem, unread = first.properties, first.body_start, first.problem, [*first.unread_keys]
    lines = None
    while 0 < end < MAX_FRONTMATTER and (found := _FURTHER_BLOCK.match(text, end)) and _holds_properties(found):
        lines = lines or Lines(text)
        line = lines.number(found.start("block"))
        further = _read_block(found["block"], line, found.end())
        properties += further.properties
        unread += further.unread_keys
        end, problem = found.end(), problem or Problem("invalid_frontmatter", line - 1, _SECOND_BLOCK)
    return Frontmatter(properties, end, problem, unread)


def first_block_entries(text: str, loader: type[AsTypedLoader]) -> list[Entry]:
    """Of a note whose frontmatter is known to be valid."""
    return list(_HANDLER.load(_HANDLER.split(text)[0], Loader=loader))


def _holds_properties(found: re.Match[str]) -> bool:
    stands_apart = found["opening"] == "\n" or found["opening"].endswith("\n\n")
    return bool(_PROGRAM_KEY.search(found["block"]) or (not stands_apart and _SHORT_VALUE.search(found["block"])))


def _first_block(text: str) -> Frontmatter:
    if not text.lstrip().startswith("---") or not (opening := _OPENING.match(text)):
        return Frontmatter([], 0)
    first_line = text.count("\n", 0, opening.end()) + 1
    meant_as_properties = _KEY_LINE.match(text, opening.end())
    try:
        block, body = _HANDLER.split(text)
    except ValueError:
        return Frontmatter([], 0, _invalid(first_line, "no `---` line closes it") if meant_as_properties else None)
    read = _read_block(block, first_line, len(text) - len(body))
    if read.problem and not meant_as_properties and not (MARKER.search(block) and _KEY.search(block)):
        return Frontmatter([], 0, read.problem if ":" in block else None)  # prose between two rules
    return read


def _read_block(block: str, first_line: int, body_start: int) -> Frontmatter:
    try:
        if len(block) > MAX_FRONTMATTER:
            raise YamlProblem(f"it is over {MAX_FRONTMATTER:,} characters", 0)
        entries = _HANDLER.load(block, Loader=AsTypedLoader)
    except YamlProblem as cause:
        lines, problem = Lines(block), _invalid(first_line + cause.line, cause)
        if marker := MARKER.search(block):
            problem.line = first_line + lines.number(marker.start()) - 1
            problem.message = f"The frontmatter has Git's merge conflict markers, so it was not read. {ADVICE}"
        unread = [(key[1], first_line + lines.number(key.start()) - 1) for key in _KEY.finditer(block)]
        return Frontmatter([], body_start, problem, unread)
    properties = [
        Property(key, value, first_line + line, "frontmatter", [first_line + item for item in item_lines])
        for key, value, line, item_lines in entries
    ]
    return Frontmatter(properties, body_start)


def _invalid(line: int, cause: object) -> Problem:
    message = (
        f"The frontmatter is not valid YAML ({cause}), so its properties were not read. "
        "Mend this line; a value with `: `, `{{`, `@` or `%` needs quotes."
    )
    return Problem("invalid_frontmatter", line, message)
