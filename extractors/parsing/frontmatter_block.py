"""A note's frontmatter as properties with their lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from extractors.note import Lines, Problem, Property
from extractors.parsing.merge_conflicts import CONFLICT_ADVICE, CONFLICT_MARKER
from ontology_packs.plain_yaml import AsTypedLoader, Entry, YamlProblem

MAX_FRONTMATTER = 1_000_000  # characters

_DASHES = r"-{3,}[^\S\n]*+"  # the `---` line above or below a block
_OPENING = re.compile(rf"\s*^{_DASHES}$", re.MULTILINE)
_FIRST_KEY = re.compile(r"(?:\s*+#.*+)*+\s*+[^\s:#][^:\n]{0,80}:")  # after any comments
# The value is on the key's line, or is indented or listed on the next.
_KEY_WITH_VALUE = re.compile(r"^(?P<key>\w[^:\n]{0,80}):(?=[ \t]*\S|\n[ \t-]+\w)", re.MULTILINE)

# A stacked block stands right under another. It has nothing but keys, their values and comments, up to a `---` line.
_KEY_LINE = r"[^\s:#>*!\[|-][^:\n]{0,80}+:(?:[ \t].*+)?\n"
_VALUE_OR_COMMENT_LINE = r"(?:[ \t#]|- ).*+\n"
_OWN_OPENING = rf"[\s\ufeff]*\n\ufeff?{_DASHES}\n\s*+(?:#.*+\n)*+"
_STACKED_BLOCK = re.compile(
    rf"(?P<opening>{_OWN_OPENING}|\n)"  # or else the end of the block above opens this one too
    rf"(?P<block>{_KEY_LINE}(?:{_KEY_LINE}|{_VALUE_OR_COMMENT_LINE}|\n)*+)"
    rf"{_DASHES}$",
    re.MULTILINE,
)
_PROGRAM_KEY = re.compile(r"^(?:[a-z][\w-]*+|[^\W_]++_\w++):", re.MULTILINE)  # as `dueDate:` or `Due_date:`
_SHORT_VALUE = re.compile(r"^\w[^:\n]*+:(?: ++\S++){1,2}(?<![.!?]) *$", re.MULTILINE)  # a word or two, no full stop
_STACKED_MESSAGE = (
    "A second frontmatter block stands under the first, and Obsidian reads only the first. "
    "Merge them: delete the `---` lines between them, and keep each key once."
)


class _Handler(YAMLHandler):  # type: ignore[misc, unused-ignore]
    # The library's own boundary swallows the blank lines after it, and with them the line numbers.
    FM_BOUNDARY = re.compile(rf"^{_DASHES}$", re.MULTILINE)


_HANDLER = _Handler()


class Frontmatter(NamedTuple):
    """What the top of a note declares."""

    properties: list[Property]
    body_start: int  # 0 if the note has no frontmatter
    problem: Problem | None = None
    unread_keys: Sequence[tuple[str, int]] = ()  # with their lines, in a block that is not valid


def read_frontmatter(text: str) -> Frontmatter:
    """A note's frontmatter. YAML that is not valid gives a `problem`, and raises nothing.

    Blocks that a plugin stacked are all read, so that a key which two of them give has two candidates.
    """
    first = _first_block(text)
    stacked = _stacked_block_at(text, first.body_start)
    if not stacked:
        return first

    lines = Lines(text)
    properties = list(first.properties)
    unread_keys = list(first.unread_keys)
    line_above = lines.number(stacked.start("block")) - 1
    problem = first.problem or Problem("invalid_frontmatter", line_above, _STACKED_MESSAGE)
    while stacked:
        body_start = stacked.end()
        block = _read_block(stacked["block"], lines.number(stacked.start("block")), body_start)
        properties += block.properties
        unread_keys += block.unread_keys
        stacked = _stacked_block_at(text, body_start)
    return Frontmatter(properties, body_start, problem, unread_keys)


def first_block_entries(text: str, loader: type[AsTypedLoader]) -> list[Entry]:
    """The keys and values of a note's first block, as `loader` reads them. The block must be valid."""
    block, _body = _HANDLER.split(text)
    return list(_HANDLER.load(block, Loader=loader))


def _first_block(text: str) -> Frontmatter:
    """The block that opens the note. Prose between two `---` lines is none, and stays in the body."""
    opening = _OPENING.match(text) if text.lstrip().startswith("---") else None
    if not opening:
        return Frontmatter([], body_start=0)
    first_line = text.count("\n", 0, opening.end()) + 1
    starts_with_key = _FIRST_KEY.match(text, opening.end())
    try:
        block, body = _HANDLER.split(text)
    except ValueError:
        problem = _invalid_yaml(first_line, "no `---` line closes it") if starts_with_key else None
        return Frontmatter([], body_start=0, problem=problem)

    frontmatter = _read_block(block, first_line, body_start=len(text) - len(body))
    if not frontmatter.problem or starts_with_key or _has_keys_in_conflict(block):
        return frontmatter
    may_have_keys = ":" in block
    return Frontmatter([], body_start=0, problem=frontmatter.problem if may_have_keys else None)


def _has_keys_in_conflict(block: str) -> bool:
    """Whether a block has both keys and Git's conflict markers, which may stand before its first key."""
    return bool(CONFLICT_MARKER.search(block) and _KEY_WITH_VALUE.search(block))


def _stacked_block_at(text: str, previous_end: int) -> re.Match[str] | None:
    """The block of properties right under the one that ends at `previous_end`, if there is one."""
    if not 0 < previous_end < MAX_FRONTMATTER:
        return None
    found = _STACKED_BLOCK.match(text, previous_end)
    if found and _holds_properties(found["opening"], found["block"]):
        return found
    return None


def _holds_properties(opening: str, block: str) -> bool:
    """Whether a stacked block is properties, and not prose such as "Note: call them back.", which is YAML too.

    A key as programs write it is enough. So is a short value, if the block starts right under a `---` of its own.
    """
    if _PROGRAM_KEY.search(block):
        return True
    shares_dashes = opening == "\n"
    follows_blank_line = opening.endswith("\n\n")
    if shares_dashes or follows_blank_line:
        return False
    return bool(_SHORT_VALUE.search(block))


def _read_block(block: str, first_line: int, body_start: int) -> Frontmatter:
    """The properties in the YAML of one block, which starts on the note's line `first_line`."""
    try:
        if len(block) > MAX_FRONTMATTER:
            raise YamlProblem(f"it is over {MAX_FRONTMATTER:,} characters", 0)
        entries = _HANDLER.load(block, Loader=AsTypedLoader)
    except YamlProblem as cause:
        return _unreadable_block(block, first_line, body_start, cause)
    properties = []
    for key, value, line, item_lines in entries:
        item_lines_in_note = [first_line + item_line for item_line in item_lines] if item_lines else []
        properties.append(Property(key, value, first_line + line, "frontmatter", item_lines_in_note))
    return Frontmatter(properties, body_start)


def _unreadable_block(block: str, first_line: int, body_start: int, cause: YamlProblem) -> Frontmatter:
    """What is known of a block that is not valid: what to mend, and the keys that it seems to have."""
    lines = Lines(block)
    lines_above = first_line - 1
    if marker := CONFLICT_MARKER.search(block):
        message = f"The frontmatter has Git's merge conflict markers, so it was not read. {CONFLICT_ADVICE}"
        problem = Problem("invalid_frontmatter", lines_above + lines.number(marker.start()), message)
    else:
        problem = _invalid_yaml(first_line + cause.line, str(cause))
    keys = [(found["key"], lines_above + lines.number(found.start())) for found in _KEY_WITH_VALUE.finditer(block)]
    return Frontmatter([], body_start, problem, unread_keys=keys)


def _invalid_yaml(line: int, cause: str) -> Problem:
    message = (
        f"The frontmatter is not valid YAML ({cause}), so its properties were not read. "
        "Mend this line; a value with `: `, `{{`, `@` or `%` needs quotes."
    )
    return Problem("invalid_frontmatter", line, message)
