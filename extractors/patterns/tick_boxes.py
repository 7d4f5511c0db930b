"""Tick boxes in prose. An unticked option states nothing, and a ticked one reads as if it had no box."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from extractors.note import Span, blanked

_Box = re.Match[str]  # its group "empty" is set if it is not ticked

# ---- Boxes: as symbols, as brackets, and in HTML

_EMPTY = r"""
      [☐□▢◻◽⬜❏❐❑❒🔲]\ufe0f? | (?<![\w\[\]$])(?:\[[ \xa0_]{0,3}\]|\([ \xa0_]{1,2}\))(?![(\[\]])
    | &\#(?:9744|x2610); | <input\b(?=[^<>]{0,200}(?:checkbox|radio))(?![^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
_TICKED = r"""
      [☒☑⊠▣🗷🗹🗵◉⦿🔘]\ufe0f? | (?<![\w\[\]])\[[ ]?[xX✓✔✗✘][ ]?\](?![(\[\]])
    | &\#(?:974[56]|x261[12]); | (?<!\S)_+[xX]_+(?!\S) | <input\b(?=[^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
# Each alternative starts with one fixed character, which lets the search skip all others.
_MAY_HOLD_A_BOX = re.compile(
    "|".join([*"☐□▢◻◽⬜❏❐❑❒🔲☒☑⊠▣🗷🗹🗵◉⦿🔘○◯", r"\[.{0,3}\]|\([ \xa0_]{1,2}\)|<input|&#|_[xX]_"])
)
_BOX = re.compile(rf"(?P<empty>{_EMPTY})|{_TICKED}", re.VERBOSE)
# Alone these are bullets or clause numbers. They are boxes beside one of the other state.
_ANY_BOX = re.compile(rf"(?P<empty>{_EMPTY}|[○◯])|{_TICKED}|[✓✔✅✗✘■◼⬛●]\ufe0f?|\([xX•*]\)", re.VERBOSE)
_TICKED_RULE = re.compile(r"^[ \t]*_+[xX]_+[ \t]", re.MULTILINE)
_EMPTY_RULE = re.compile(r"^([ \t]*)(_{2,6})(?=[ \t]+\w)", re.MULTILINE)
_CHOSEN_CIRCLE = re.compile("[◉⦿🔘]")

# ---- The words around them

_MARGIN = re.compile(r"[ \t>]*+(?:(?P<item>[-*+•]|\d{1,3}[.)])[ \t]+(?P<task>\[.\](?=[ \t]|$))?)?")
_INDENT = re.compile(r"(?:[ \t]*>)*[ \t]*")
_NEW_BLOCK = re.compile(r"[ \t>]*(?:[#|]|[-*+•][ \t]|\d{1,3}[.)][ \t]|$)")
_WORD = re.compile(r"[^\W_]")
_SENTENCE_END = re.compile(r"(?<=\w{3})[.!?](?=\s+[A-Z]|\s*$)")
_LABEL_END = re.compile(r"[:?|]")
_BEFORE_A_BLANK = re.compile(r"(?:\b(?:of|on|at|dated|for|by|to|in|the|this|and|between)\s+|\w-|\()$")
_AFTER_A_BLANK = re.compile(r"\s*[,.;%]|\s+[a-z(]")
_ONLY_AFTER_A_BLANK = re.compile(r",\s+(?:19|20)|\s*\((?:the|an?)\s")  # a year, or a defined term
_IN_MID_SENTENCE = re.compile(r"[\w,\]]\s*$")
_ANY_SENTENCE_END = re.compile(r"(?:(?<=\w{3})|(?<=[\])\"”]))[.!?](?=\s+[A-Z\d(]|\s*$)")
_LOOKED_BACK = 12  # characters
_NO = re.compile(r"\W*(?:no|n/a|not applicable|false)\W*", re.IGNORECASE)
_YES = re.compile(r"\byes\b(?!\s+[a-z]{3})", re.IGNORECASE)
_YES_OR_NO = re.compile(r"\W*(?:yes|no|n/a|not applicable|true|false)\W*", re.IGNORECASE)
_NOT_A_CELL_WALL = re.compile(r"[^|]")
_OPTION_TITLE = re.compile(r"#|\W*(?:option|alternative|variant|plan) \w{1,3}\b[^.]*$|[^-*+].*:\s*$", re.IGNORECASE)
_YES_THEN_NO = re.compile(r"\b(?:yes\W{1,12}no|no\W{1,12}yes)\b", re.IGNORECASE)
_MAX_SECTION = 16  # lines
_FULL_LINE = 50  # characters; a shorter line was not wrapped
_MAX_CHOICE = 300  # characters; in a longer line, "●" and "○" are two levels of bullets
_MAX_BOXES = 200  # in one line; with more, none of it is read


def without_unticked(prose: str, *, keeps_denied: bool) -> str:
    """The prose at the same offsets, with boxes and unticked options blanked.

    `keeps_denied` leaves "Renews: No" in, for a method that will not stop reading after "Renews".
    """
    if not _MAY_HOLD_A_BOX.search(prose):
        return prose
    return _as_ticked(prose, keeps_denied=keeps_denied)


@lru_cache(maxsize=2)  # each part of a type reads the same note in turn, with and without its denied questions
def _as_ticked(prose: str, *, keeps_denied: bool) -> str:
    if _TICKED_RULE.search(prose):  # a typed form, with "_X_" and "___" for boxes
        prose = _EMPTY_RULE.sub(lambda rule: rule[1] + "☐".ljust(len(rule[2])), prose)
    return _Form(prose, keeps_denied=keeps_denied).stated()


class _Form:
    """Prose with tick boxes. The lines stay as written, and a copy of each loses what is not stated."""

    def __init__(self, prose: str, *, keeps_denied: bool) -> None:
        self._keeps_denied = keeps_denied
        self._lines = prose.split("\n")
        has_radio_buttons = bool(_CHOSEN_CIRCLE.search(prose))
        self._boxes = [_boxes_in(line, has_radio_buttons) for line in self._lines]
        self._stated = list(self._lines)

    def stated(self) -> str:
        for at, line in enumerate(self._lines):
            if _is_open_task(line):
                self._drop_options(at)
            elif not self._boxes[at]:
                continue
            elif _are_open_within_sentences(line, self._boxes[at]):
                self._drop_sentences(at)
            else:
                self._drop_options(at)
        return "\n".join(self._stated)

    def _drop_options(self, at: int) -> None:
        """Blanks a line's boxes and unticked options, and what belongs to those on other lines."""
        line = self._lines[at]
        boxes = self._boxes[at]
        unstated = list(_unstated(line, boxes, self._keeps_denied))
        if _is_open_task(line):
            unstated.append((_margin(line).end(), boxes[0].start() if boxes else len(line)))
        self._stated[at] = _rewritten(line, boxes, unstated)
        ends_unstated = any(end == len(line) for _, end in unstated)
        if ends_unstated and "|" not in line:
            belonging = self._section(at) if _OPTION_TITLE.match(line) else self._continuation(at)
            for below in belonging:
                self._drop_line(below)
        has_own_question = bool(boxes and _WORD.search(line, 0, boxes[0].start()))
        if unstated and not has_own_question:
            self._drop_unanswered_question(at)

    def _drop_sentences(self, at: int) -> None:
        """Blanks each sentence of a line that holds a box, also where it wraps."""
        line = self._lines[at]
        edges = [_margin(line).end(), *(stop.end() for stop in _ANY_SENTENCE_END.finditer(line)), len(line)]
        ends = {bisect_right(edges, box.start()) for box in self._boxes[at]}
        self._stated[at] = blanked(self._stated[at], [(edges[edge - 1], edges[edge]) for edge in ends])
        last_sentence_has_box = len(edges) - 1 in ends
        if not last_sentence_has_box:
            return
        for below in range(at + 1, len(self._lines)):
            line = self._lines[below]
            if not _wraps(self._lines[below - 1], line):
                return
            stop = _ANY_SENTENCE_END.search(line)
            self._stated[below] = blanked(self._stated[below], [(0, stop.end() if stop else len(line))])
            if stop or self._boxes[below]:
                return

    def _drop_unanswered_question(self, at: int) -> None:
        """Blanks the line above an unticked "Yes" that stands on a line of its own."""
        if not _YES.search(self._lines[at]) or _YES.search(self._stated[at]):
            return
        for above in reversed(range(at)):
            words = _ANY_BOX.sub(" ", self._lines[above])
            if _WORD.search(words) and not _YES_OR_NO.fullmatch(words):
                if not self._boxes[above]:
                    self._drop_line(above)
                return

    def _drop_line(self, at: int) -> None:
        self._stated[at] = " " * len(self._lines[at])

    def _is_option(self, at: int) -> bool:
        return bool(self._boxes[at] or _margin(self._lines[at])["task"])

    def _continuation(self, at: int) -> Iterator[int]:
        """The lines that an unticked option wraps onto, and those indented under it."""
        option = self._lines[at]
        indent = _indent(option)
        lacks_words = not _WORD.search(option) and not _margin(option)["task"]
        for below in range(at + 1, len(self._lines)):
            line = self._lines[below]
            if self._is_option(below):
                return
            if not line.strip(" \t>"):
                continue
            if not (lacks_words or _indent(line) > indent or _wraps(self._lines[below - 1], line)):
                return
            lacks_words = False
            yield below

    def _section(self, at: int) -> range:
        """The lines under "☐ Option A": up to the next option or heading, or if none is near, its first paragraph."""
        lines = self._lines
        for below in range(at + 1, min(at + _MAX_SECTION, len(lines))):
            if self._is_option(below) or lines[below].startswith("#"):
                return range(at + 1, below)
        start = at + 1
        while start < len(lines) and not lines[start].strip():
            start += 1
        end = start
        while end < len(lines) and lines[end].strip():
            end += 1
        return range(start, end)


def _is_open_task(line: str) -> bool:
    box = _margin(line)["task"]
    return bool(box) and box.lower() != "[x]"


def _margin(line: str) -> re.Match[str]:
    """A line's indentation and quote marks, with its list marker and its task's box."""
    margin = _MARGIN.match(line)
    assert margin
    return margin


def _boxes_in(line: str, has_radio_buttons: bool) -> list[_Box]:
    """A line's boxes. A task's own is not among them: it stays, as part of the note's layout."""
    if not _MAY_HOLD_A_BOX.search(line):
        return []
    start = _margin(line).end()
    boxes = list(_BOX.finditer(line, start))
    has_circles = "●" in line and "○" in line and len(line) <= _MAX_CHOICE
    if has_radio_buttons or has_circles or any(box["empty"] for box in boxes):
        boxes = list(_ANY_BOX.finditer(line, start))
    return [box for box in boxes if not _is_a_blank(line, box)] if all(box["empty"] for box in boxes) else boxes


def _is_a_blank(line: str, box: _Box) -> bool:
    """Whether empty brackets are a gap to fill in, as in "made on [ ] between"."""
    if box[0][0] not in "[(" or not _WORD.search(line, 0, box.start()):
        return False
    before = _BEFORE_A_BLANK.search(line, max(0, box.start() - _LOOKED_BACK), box.start())
    return bool((before and _AFTER_A_BLANK.match(line, box.end())) or _ONLY_AFTER_A_BLANK.match(line, box.end()))


def _are_open_within_sentences(line: str, boxes: list[_Box]) -> bool:
    """Whether no box is ticked, and none opens an option that could run on for several sentences."""
    start = _margin(line).end()
    return "|" not in line and all(
        box["empty"] and _IN_MID_SENTENCE.search(line, max(start, box.start() - _LOOKED_BACK), box.start())
        for box in boxes
    )


def _unstated(line: str, boxes: list[_Box], keeps_denied: bool) -> Iterator[Span]:
    """The unticked options of a line, and their question unless it is answered."""
    if not boxes:
        return
    start = _margin(line).end()
    if len(boxes) > _MAX_BOXES or _is_a_grid(line, boxes):
        yield start, len(line)
        return
    if len(boxes) == 2 and (pair := _YES_THEN_NO.match(_blank_boxes(line, boxes), _first_word(line, start, boxes))):
        yield from _unless_yes(line, boxes, pair)
        return
    if _may_stand_on_either_side(line, start, boxes):
        yield start, len(line)
        return
    options = _options(line, start, boxes)
    yield from (option for box, option in zip(boxes, options, strict=True) if box["empty"])
    answers = [_words_of(line, box, option) for box, option in zip(boxes, options, strict=True) if not box["empty"]]
    options_start, _ = options[0]
    question = line[start:options_start].rstrip(" |")
    if answers and keeps_denied and question.endswith(":"):
        return
    if all(map(_NO.fullmatch, answers)):  # an open or denied question would read as a statement
        ends = [found.end() for found in _SENTENCE_END.finditer(question) if found.end() < len(question)]
        yield start + max(question.rfind("|"), *ends, 0), options_start


def _is_a_grid(line: str, boxes: list[_Box]) -> bool:
    """Whether two boxes have no words between them, and so mean what their headings say."""
    return any(not _WORD.search(line, box.end(), following.start()) for box, following in pairwise(boxes))


def _blank_boxes(line: str, boxes: list[_Box]) -> str:
    return blanked(line, [box.span() for box in boxes])


def _first_word(line: str, start: int, boxes: list[_Box]) -> int:
    word = _WORD.search(_blank_boxes(line, boxes), start)
    return word.start() if word else start


def _unless_yes(line: str, boxes: list[_Box], pair: re.Match[str]) -> Iterator[Span]:
    """What is unstated in a line that opens with its answers, as "☐ Yes ☒ No  It renews." does."""
    yes = boxes[0] if pair[0].lower().startswith("yes") else boxes[1]
    if yes["empty"]:
        yield min(pair.start(), boxes[0].start()), len(line)
    else:
        no_start = pair.start() + pair[0].lower().index("no")
        yield no_start, no_start + len("no")


def _may_stand_on_either_side(line: str, start: int, boxes: list[_Box]) -> bool:
    """In "Law: Texas ☐ Oregon ☒ Other", words that look like options stand before the boxes and after them."""
    _, colon, before = line[start : boxes[0].start()].rpartition(":")
    words = before.split()
    if len(boxes) < 2 or not words or "|" in before or not _WORD.search(line, boxes[-1].end()):
        return False
    between = line[boxes[0].end() : boxes[1].start()].replace("/", " ").split()
    if between and between[0] == words[-1]:  # "shall ☐ shall not ☒"
        return True
    is_like_an_option = bool(colon) and not words[-1].islower() and not words[-1].endswith(("?", "."))
    return is_like_an_option or line[boxes[-1].end() :].lstrip().startswith((",", ".", ";"))


def _words_of(line: str, box: _Box, option: Span) -> str:
    return line[option[0] : box.start()] + line[box.end() : option[1]]


def _options(line: str, start: int, boxes: list[_Box]) -> list[Span]:
    """Each box with its words, which follow it unless the line ends with a box."""
    first = boxes[0]
    last = boxes[-1]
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


def _rewritten(line: str, boxes: list[_Box], unstated: list[Span]) -> str:
    """The line with its boxes and unstated spans blanked. A table keeps its bars."""
    letters = list(line)
    for start, end in (*unstated, *(box.span() for box in boxes)):
        letters[start:end] = _NOT_A_CELL_WALL.sub(" ", line[start:end])
    margin = _margin(line)
    if boxes and not margin["item"] and boxes[0].start() == margin.end() and not boxes[0]["empty"]:
        letters[margin.end()] = "*"  # a list item, so that it does not run on from the line above
    return "".join(letters)


def _indent(line: str) -> int:
    indent = _INDENT.match(line)
    return len(indent[0].expandtabs(4)) if indent else 0


def _wraps(above: str, line: str) -> bool:
    """Whether a line goes on with the sentence of the one above."""
    above = above.rstrip(" \t>")
    if not above or above.endswith((".", "!", "?")) or _NEW_BLOCK.match(line):
        return False
    return len(above) >= _FULL_LINE or not line.lstrip(" \t>")[0].isupper()
