"""Tick boxes in prose. An unticked option states nothing, and a ticked one reads as if it had no box."""

import re
from collections.abc import Iterator
from itertools import pairwise

from extractors.note import Span

_EMPTY = r"""
      [☐□▢◻◽⬜❏❐❑❒🔲]\ufe0f? | (?<![\w\[\]$])(?:\[[ \xa0_]{0,3}\]|\([ \xa0_]{1,2}\))(?![(\[\]])
    | <input\b(?=[^<>]{0,200}(?:checkbox|radio))(?![^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
_TICKED = r"""
      [☒☑⊠▣🗷🗹🗵◉⦿🔘]\ufe0f? | (?<![\w\[\]])\[[ ]?[xX✓✔✗✘][ ]?\](?![(\[\]])
    | <input\b(?=[^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
_MAY_HOLD_A_BOX = re.compile(r"[☐□▢◻◽⬜❏❐❑❒🔲☒☑⊠▣🗷🗹🗵◉⦿🔘○◯]|\[.{0,3}\]|\([ \xa0_]{1,2}\)|<input")
_BOX = re.compile(rf"(?P<empty>{_EMPTY})|{_TICKED}", re.VERBOSE)
# Alone these are bullets or clause numbers. They are boxes beside one of the other state.
_ANY_BOX = re.compile(rf"(?P<empty>{_EMPTY}|[○◯])|{_TICKED}|[✓✔✅✗✘■◼⬛●]\ufe0f?|\([xX•*]\)", re.VERBOSE)
_CHOSEN_CIRCLE = re.compile("[◉⦿🔘]")
_MARGIN = re.compile(r"[ \t>]*+(?:(?P<item>[-*+•]|\d{1,3}[.)])[ \t]+(?P<task>\[.\](?=[ \t]|$))?)?")
_INDENT = re.compile(r"(?:[ \t]*>)*[ \t]*")
_NEW_BLOCK = re.compile(r"[ \t>]*(?:[#|]|[-*+•][ \t]|\d{1,3}[.)][ \t]|$)")
_WORD = re.compile(r"[^\W_]")
_SENTENCE_END = re.compile(r"(?<=\w{3})[.!?](?=\s+[A-Z]|\s*$)")
_LABEL_END = re.compile(r"[:?|]")
_BEFORE_A_BLANK = re.compile(r"\b(?:of|on|at|dated|for|by|to|in|the|this|and|between)\s+$")
_AFTER_A_BLANK = re.compile(r"\s*[,%]|\s+[a-z(]")
_NO = re.compile(r"\W*(?:no|n/a|not applicable|false)\W*", re.IGNORECASE)
_YES = re.compile(r"\byes\b(?!\s+[a-z]{3})", re.IGNORECASE)
_YES_OR_NO = re.compile(r"\W*(?:yes|no|n/a|not applicable|true|false)\W*", re.IGNORECASE)
_NOT_A_CELL_WALL = re.compile(r"[^|]")
_FULL_LINE = 50  # characters; a shorter line was not wrapped
_MAX_BOXES = 200  # in one line; with more, none of it is read


def without_unticked(prose: str) -> str:
    """The prose at the same offsets, with boxes and unticked options blanked."""
    if not _MAY_HOLD_A_BOX.search(prose):
        return prose
    lines = prose.split("\n")
    has_radio_buttons = bool(_CHOSEN_CIRCLE.search(prose))
    boxes = [_boxes_in(line, has_radio_buttons) for line in lines]
    read = list(lines)
    for at, line in enumerate(lines):
        margin = _margin(line)
        is_open_task = bool(margin["task"]) and margin["task"][1] not in "xX"
        if not (boxes[at] or is_open_task):
            continue
        spans = list(_unstated(line, boxes[at]))
        if is_open_task:
            spans.append((margin.end(), boxes[at][0].start() if boxes[at] else len(line)))
        read[at] = _rewritten(line, boxes[at], spans)
        if any(end == len(line) for _, end in spans) and "|" not in line:
            for below in _continuation(lines, boxes, at):
                read[below] = " " * len(lines[below])
        if spans and not _WORD.search(line[: boxes[at][0].start()] if boxes[at] else ""):
            _drop_unanswered_question(lines, boxes, read, at)
    return "\n".join(read)


def _margin(line: str) -> re.Match[str]:
    margin = _MARGIN.match(line)
    assert margin
    return margin


def _boxes_in(line: str, has_radio_buttons: bool) -> list[re.Match[str]]:
    """A task's own box is not among them: it stays, as part of the note's layout."""
    if not _MAY_HOLD_A_BOX.search(line):
        return []
    start = _margin(line).end()
    boxes = list(_BOX.finditer(line, start))
    if has_radio_buttons or any(box["empty"] for box in boxes) or ("●" in line and "○" in line):
        boxes = list(_ANY_BOX.finditer(line, start))
    return [] if len(boxes) == 1 and _is_a_blank(line, boxes[0]) else boxes


def _is_a_blank(line: str, box: re.Match[str]) -> bool:
    """As in "made on [ ] between"."""
    is_typed = box[0][0] in "[("
    return is_typed and bool(_BEFORE_A_BLANK.search(line, 0, box.start()) and _AFTER_A_BLANK.match(line, box.end()))


def _unstated(line: str, boxes: list[re.Match[str]]) -> Iterator[Span]:
    """The unticked options of a line, and their question unless it is answered."""
    if not boxes:
        return
    start = _margin(line).end()
    if len(boxes) > _MAX_BOXES or any(not _WORD.search(line, a.end(), b.start()) for a, b in pairwise(boxes)):
        yield start, len(line)  # a grid, whose boxes mean what their headings say
        return
    options = _options(line, start, boxes)
    yield from (option for box, option in zip(boxes, options, strict=True) if box["empty"])
    answers = [_words_of(line, box, option) for box, option in zip(boxes, options, strict=True) if not box["empty"]]
    if all(map(_NO.fullmatch, answers)):  # an open or denied question would read as a statement
        question = line[start : options[0][0]].rstrip(" |")
        ends = [found.end() for found in _SENTENCE_END.finditer(question) if found.end() < len(question)]
        yield start + max(question.rfind("|"), *ends, 0), options[0][0]


def _words_of(line: str, box: re.Match[str], option: Span) -> str:
    return line[option[0] : box.start()] + line[box.end() : option[1]]


def _options(line: str, start: int, boxes: list[re.Match[str]]) -> list[Span]:
    """Each box with its words, which follow it unless the line ends with a box."""
    first, last = boxes[0], boxes[-1]
    starts_the_line = not _WORD.search(line, start, first.start())
    if not starts_the_line and not _WORD.search(line, last.end()):
        labels = [end.end() for end in _LABEL_END.finditer(line, start, first.start())]
        opening = max((end for end in labels if _WORD.search(line, end, first.start())), default=start)
        return list(pairwise([opening, *(box.end() for box in boxes)]))
    options = list(pairwise([*(box.start() for box in boxes), len(line)]))
    if starts_the_line:
        return options
    wall = line.find("|", last.end())
    if wall >= 0 and _WORD.search(line, last.end(), wall):
        options[-1] = (last.start(), wall)
    elif len(boxes) > 1 and not _SENTENCE_END.search(line, first.start(), last.start()):
        stop = _SENTENCE_END.search(line, last.end())
        options[-1] = (last.start(), stop.start() if stop else len(line))
    return options


def _rewritten(line: str, boxes: list[re.Match[str]], unstated: list[Span]) -> str:
    letters = list(line)
    for start, end in (*unstated, *(box.span() for box in boxes)):
        letters[start:end] = _NOT_A_CELL_WALL.sub(" ", line[start:end])
    margin = _margin(line)
    if boxes and not margin["item"] and boxes[0].start() == margin.end() and not boxes[0]["empty"]:
        letters[margin.end()] = "*"  # a list item, so that it does not run on from the line above
    return "".join(letters)


def _continuation(lines: list[str], boxes: list[list[re.Match[str]]], at: int) -> Iterator[int]:
    """The lines that an unticked option wraps onto, and those indented under it."""
    indent, above = _indent(lines[at]), lines[at]
    lacks_words = not _WORD.search(above) and not _margin(above)["task"]
    for below in range(at + 1, len(lines)):
        line = lines[below]
        if boxes[below] or _margin(line)["task"]:
            return
        if line.strip(" \t>"):
            if not (lacks_words or _indent(line) > indent or _wraps(above, line)):
                return
            lacks_words = False
            yield below
        above = line


def _indent(line: str) -> int:
    indent = _INDENT.match(line)
    return len(indent[0].expandtabs(4)) if indent else 0


def _wraps(above: str, line: str) -> bool:
    above = above.rstrip(" \t>")
    if not above or above.endswith((".", "!", "?")) or _NEW_BLOCK.match(line):
        return False
    return len(above) >= _FULL_LINE or not line.lstrip(" \t>")[0].isupper()


def _drop_unanswered_question(lines: list[str], boxes: list[list[re.Match[str]]], read: list[str], at: int) -> None:
    """Blanks the line above an unticked "Yes" that stands on a line of its own."""
    if not _YES.search(lines[at]) or _YES.search(read[at]):
        return
    for above in reversed(range(at)):
        words = _ANY_BOX.sub(" ", lines[above])
        if _WORD.search(words) and not _YES_OR_NO.fullmatch(words):
            if not boxes[above]:
                read[above] = " " * len(lines[above])
            return
