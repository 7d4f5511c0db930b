"""Tick boxes in prose. An unticked option states nothing, and a ticked one reads as if it had no box."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import dropwhile, pairwise, takewhile

from extractors.note import Span, blanked

_EMPTY = r"""
      [☐□▢◻◽⬜❏❐❑❒🔲]\ufe0f? | (?<![\w\[\]$])(?:\[[ \xa0_]{0,3}\]|\([ \xa0_]{1,2}\))(?![(\[\]])
    | &\#(?:9744|x2610); | <input\b(?=[^<>]{0,200}(?:checkbox|radio))(?![^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
_TICKED = r"""
      [☒☑⊠▣🗷🗹🗵◉⦿🔘]\ufe0f? | (?<![\w\[\]])\[[ ]?[xX✓✔✗✘][ ]?\](?![(\[\]])
    | &\#(?:974[56]|x261[12]); | (?<!\S)_+[xX]_+(?!\S) | <input\b(?=[^<>]{0,200}\bchecked)[^<>]{0,200}>
"""
_MAY_HOLD_A_BOX = re.compile(r"[☐□▢◻◽⬜❏❐❑❒🔲☒☑⊠▣🗷🗹🗵◉⦿🔘○◯]|\[.{0,3}\]|\([ \xa0_]{1,2}\)|<input|&#|_[xX]_")
_BOX = re.compile(rf"(?P<empty>{_EMPTY})|{_TICKED}", re.VERBOSE)
# Alone these are bullets or clause numbers. They are boxes beside one of the other state.
_ANY_BOX = re.compile(rf"(?P<empty>{_EMPTY}|[○◯])|{_TICKED}|[✓✔✅✗✘■◼⬛●]\ufe0f?|\([xX•*]\)", re.VERBOSE)
_TICKED_RULE = re.compile(r"^[ \t]*_+[xX]_+[ \t]", re.MULTILINE)
_EMPTY_RULE = re.compile(r"^([ \t]*)(_{2,6})(?=[ \t]+\w)", re.MULTILINE)
_CHOSEN_CIRCLE = re.compile("[◉⦿🔘]")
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
    if _TICKED_RULE.search(prose):  # a typed form, with "_X_" and "___" for boxes
        prose = _EMPTY_RULE.sub(lambda rule: rule[1] + "☐".ljust(len(rule[2])), prose)
    lines = prose.split("\n")
    has_radio_buttons = bool(_CHOSEN_CIRCLE.search(prose))
    boxes = [_boxes_in(line, has_radio_buttons) for line in lines]
    read = list(lines)
    for at, line in enumerate(lines):
        margin = _margin(line)
        is_open_task = bool(margin["task"]) and margin["task"][1] not in "xX"
        if not (boxes[at] or is_open_task):
            continue
        if not is_open_task and _are_open_within_sentences(line, boxes[at]):
            _drop_sentences(lines, boxes, read, at)
            continue
        spans = list(_unstated(line, boxes[at], keeps_denied))
        if is_open_task:
            spans.append((margin.end(), boxes[at][0].start() if boxes[at] else len(line)))
        read[at] = _rewritten(line, boxes[at], spans)
        if any(end == len(line) for _, end in spans) and "|" not in line:
            belonging = _section if _OPTION_TITLE.match(line) else _continuation
            for below in belonging(lines, boxes, at):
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
    has_circles = "●" in line and "○" in line and len(line) <= _MAX_CHOICE
    if has_radio_buttons or has_circles or any(box["empty"] for box in boxes):
        boxes = list(_ANY_BOX.finditer(line, start))
    return [box for box in boxes if not _is_a_blank(line, box)] if all(box["empty"] for box in boxes) else boxes


def _is_a_blank(line: str, box: re.Match[str]) -> bool:
    """As in "made on [ ] between"."""
    if box[0][0] not in "[(" or not _WORD.search(line, 0, box.start()):
        return False
    before = _BEFORE_A_BLANK.search(line, max(0, box.start() - _LOOKED_BACK), box.start())
    return bool((before and _AFTER_A_BLANK.match(line, box.end())) or _ONLY_AFTER_A_BLANK.match(line, box.end()))


def _are_open_within_sentences(line: str, boxes: list[re.Match[str]]) -> bool:
    """Whether no box is ticked, and none opens an option that could run on for several sentences."""
    start = _margin(line).end()
    return "|" not in line and all(
        box["empty"] and _IN_MID_SENTENCE.search(line, max(start, box.start() - _LOOKED_BACK), box.start())
        for box in boxes
    )


def _drop_sentences(lines: list[str], boxes: list[list[re.Match[str]]], read: list[str], at: int) -> None:
    """Blanks each sentence of a line that holds a box, also where it wraps."""
    line = lines[at]
    edges = [_margin(line).end(), *(stop.end() for stop in _ANY_SENTENCE_END.finditer(line)), len(line)]
    ends = {bisect_right(edges, box.start()) for box in boxes[at]}
    read[at] = blanked(read[at], [(edges[edge - 1], edges[edge]) for edge in ends])
    if len(edges) - 1 not in ends:
        return
    for below in range(at + 1, len(lines)):
        if not _wraps(lines[below - 1], lines[below]):
            return
        stop = _ANY_SENTENCE_END.search(lines[below])
        read[below] = blanked(read[below], [(0, stop.end() if stop else len(lines[below]))])
        if stop or boxes[below]:
            return


def _unstated(line: str, boxes: list[re.Match[str]], keeps_denied: bool) -> Iterator[Span]:
    """The unticked options of a line, and their question unless it is answered."""
    if not boxes:
        return
    start = _margin(line).end()
    if len(boxes) > _MAX_BOXES or any(not _WORD.search(line, a.end(), b.start()) for a, b in pairwise(boxes)):
        yield start, len(line)  # a grid, whose boxes mean what their headings say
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
    question = line[start : options[0][0]].rstrip(" |")
    if answers and keeps_denied and question.endswith(":"):
        return
    if all(map(_NO.fullmatch, answers)):  # an open or denied question would read as a statement
        ends = [found.end() for found in _SENTENCE_END.finditer(question) if found.end() < len(question)]
        yield start + max(question.rfind("|"), *ends, 0), options[0][0]


def _blank_boxes(line: str, boxes: list[re.Match[str]]) -> str:
    return blanked(line, [box.span() for box in boxes])


def _first_word(line: str, start: int, boxes: list[re.Match[str]]) -> int:
    word = _WORD.search(_blank_boxes(line, boxes), start)
    return word.start() if word else start


def _unless_yes(line: str, boxes: list[re.Match[str]], pair: re.Match[str]) -> Iterator[Span]:
    """Of a line that opens with its answers, as "☐ Yes ☒ No  It renews." does."""
    yes = boxes[0] if pair[0].lower().startswith("yes") else boxes[1]
    if yes["empty"]:
        yield min(pair.start(), boxes[0].start()), len(line)
    else:
        no_start = pair.start() + pair[0].lower().index("no")
        yield no_start, no_start + len("no")


def _may_stand_on_either_side(line: str, start: int, boxes: list[re.Match[str]]) -> bool:
    """In "Law: Texas ☐ Oregon ☒ Other", words that look like options stand before the boxes and after them."""
    _, colon, before = line[start : boxes[0].start()].rpartition(":")
    words = before.split()
    if len(boxes) < 2 or not words or "|" in before or not _WORD.search(line, boxes[-1].end()):
        return False
    if line[boxes[0].end() : boxes[1].start()].replace("/", " ").split()[:1] == words[-1:]:  # "shall ☐ shall not ☒"
        return True
    is_like_an_option = bool(colon) and not words[-1].islower() and not words[-1].endswith(("?", "."))
    return is_like_an_option or line[boxes[-1].end() :].lstrip().startswith((",", ".", ";"))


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


def _section(lines: list[str], boxes: list[list[re.Match[str]]], at: int) -> Iterator[int]:
    """The lines under "☐ Option A": up to the next option or heading, or if none is near, its first paragraph."""
    for below in range(at + 1, min(at + _MAX_SECTION, len(lines))):
        if boxes[below] or _margin(lines[below])["task"] or lines[below].startswith("#"):
            yield from range(at + 1, below)
            return
    following = dropwhile(lambda below: not lines[below].strip(), range(at + 1, len(lines)))
    yield from takewhile(lambda below: lines[below].strip(), following)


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
