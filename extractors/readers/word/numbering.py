"""The numbers and bullets that Word shows before paragraphs. A file holds only the rules for them."""

import re
from collections import defaultdict
from string import ascii_lowercase
from typing import Any

from extractors.readers.signs import TICKED, UNTICKED, in_font
from extractors.readers.word.package import W, number, setting

BULLET = "-"
_ORNAMENTS = ("q", "\uf071")  # the shadowed square in Word's own gallery of bullets
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = str.maketrans("iv", "xl")
_LETTERED_BELOW = 100  # a higher count is written in digits
_ROMAN_BELOW = 90
_PLACEHOLDER = re.compile(r"%([1-9])")  # for the count at a level, as in "%1.%2"


class Numbering:
    """Counts the paragraphs of a file's lists as they are read. Lists with one abstract definition count together."""

    def __init__(self, root: Any) -> None:
        self._abstracts = {found.get(f"{W}abstractNumId"): found for found in root.iterfind(f"{W}abstractNum")}
        self._lists = {found.get(f"{W}numId"): found for found in root.iterfind(f"{W}num")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str:
        """The label of the next paragraph of a list at this depth, such as "2.1" or "(a)"."""
        definition = self._lists.get(list_id)
        if definition is None:
            return ""
        level = self._level(definition, depth)
        counts = self._count_one_more(list_id, depth, first=number(level, "start", 1))
        if level is None or setting(level, "numFmt") == "bullet":
            return _bullet(level)

        def count_for(placeholder: re.Match[str]) -> str:
            named_depth = int(placeholder[1]) - 1
            named_level = self._level(definition, named_depth)
            count = counts.get(named_depth, number(named_level, "start", 1))
            style = "decimal" if setting(level, "isLgl") else setting(named_level, "numFmt")
            return _spelled(count, style or "")

        return _PLACEHOLDER.sub(count_for, setting(level, "lvlText") or "").strip()

    def _count_one_more(self, list_id: str, depth: int, first: int) -> dict[int, int]:
        """Counts a paragraph, starts the deeper levels anew, and returns the list's counts by depth."""
        definition = self._lists[list_id]
        counts = self._counts[setting(definition, "abstractNumId")]
        counts[depth] = counts[depth] + 1 if depth in counts else first
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            override = definition.find(f"{W}lvlOverride[@{W}ilvl='{depth}']")
            counts[depth] = number(override, "startOverride", counts[depth])
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        return counts

    def _level(self, definition: Any, depth: int) -> Any:
        """The `w:lvl` that formats a list at this depth: its own, or else that of its abstract definition."""
        path = f".//{W}lvl[@{W}ilvl='{depth}']"
        own = definition.find(path)
        if own is not None:
            return own
        return self._abstracts.get(setting(definition, "abstractNumId"), definition).find(path)


def _bullet(level: Any) -> str:
    """The label of an item with a bullet: a hyphen, or a checklist's tick box."""
    fonts = None if level is None else level.find(f"{W}rPr/{W}rFonts")
    sign = setting(level, "lvlText") or ""
    if sign in _ORNAMENTS:
        return BULLET
    sign = in_font(sign, "" if fonts is None else fonts.get(f"{W}ascii", ""))
    return sign if sign in (TICKED, UNTICKED, "☑", "□") else BULLET


def _spelled(count: int, style: str) -> str:
    """A count in one of Word's styles of numbers, such as `lowerRoman`."""
    if style.endswith("Letter") and 0 < count < _LETTERED_BELOW:
        rounds, letter = divmod(count - 1, len(ascii_lowercase))
        text = ascii_lowercase[letter] * (rounds + 1)  # after z come aa and bb
    elif style.endswith("Roman") and 0 < count < _ROMAN_BELOW:
        tens, ones = divmod(count, 10)
        text = _ROMAN_DIGITS[tens].translate(_ROMAN_TENS) + _ROMAN_DIGITS[ones]
    elif style == "none":
        text = ""
    elif style == "decimalZero":
        text = f"{count:02}"
    else:
        text = str(count)
    return text.upper() if style.startswith("upper") else text
