"""A note's frontmatter as properties with their lines."""

import re
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from extractors.note import Problem, Property
from ontology_packs.plain_yaml import AsTypedLoader, YamlProblem

MAX_FRONTMATTER = 1_000_000  # characters
_OPENING = re.compile(r"\s*^-{3,}[^\S\n]*$", re.MULTILINE)
_KEY_LINE = re.compile(r"(?:\s*+#.*+)*+\s*+[^\s:#][^:\n]{0,80}:")  # after any comments


class _Handler(YAMLHandler):  # type: ignore[misc, unused-ignore]
    # The library's own boundary swallows the blank lines after it, and with them the line numbers.
    FM_BOUNDARY = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)


_HANDLER = _Handler()


class Frontmatter(NamedTuple):
    properties: list[Property]
    body_start: int
    problem: Problem | None = None


def read_frontmatter(text: str) -> Frontmatter:
    if not text.lstrip().startswith("---") or not (opening := _OPENING.match(text)):
        return Frontmatter([], 0)
    first_line = text.count("\n", 0, opening.end()) + 1
    meant_as_properties = _KEY_LINE.match(text, opening.end())
    try:
        block, body = _HANDLER.split(text)
    except ValueError:
        return Frontmatter([], 0, _invalid(first_line, "no `---` line closes it") if meant_as_properties else None)
    body_start = len(text) - len(body)
    if len(block) > MAX_FRONTMATTER:
        return Frontmatter([], body_start, _invalid(first_line, f"it is over {MAX_FRONTMATTER:,} characters"))
    try:
        entries = _HANDLER.load(block, Loader=AsTypedLoader)
    except YamlProblem as problem:
        if not meant_as_properties and ":" not in block:  # prose between two rules
            return Frontmatter([], 0)
        return Frontmatter([], body_start if meant_as_properties else 0, _invalid(first_line + problem.line, problem))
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
