"""The numbers and bullets that Word shows before paragraphs. A file holds only the rules for them."""

import re
from collections import defaultdict
from typing import Any

from extractors.readers.signs import TICKED, UNTICKED, in_font
from extractors.readers.word.package import W, number, setting

BULLET = "-"
_ORNAMENTS = ("q", "\uf071")  # the shadowed square in Word's own gallery of bullets
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


class Numbering:
    def __init__(self, root: Any) -> None:
        self._abstracts = {found.get(f"{W}abstractNumId"): found for found in root.iterfind(f"{W}abstractNum")}
        self._lists = {found.get(f"{W}numId"): found for found in root.iterfind(f"{W}num")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str:
        if (found := self._lists.get(list_id)) is None:
            return ""
        abstract = setting(found, "abstractNumId")
        counts, level = self._counts[abstract], self._level(found, depth)
        counts[depth] = counts[depth] + 1 if depth in counts else number(level, "start", 1)
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            counts[depth] = number(found.find(f"{W}lvlOverride[@{W}ilvl='{depth}']"), "startOverride", counts[depth])
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if level is None or setting(level, "numFmt") == "bullet":
            return _bullet(level)

        def counted(place: re.Match[str]) -> str:
            above = self._level(found, int(place[1]) - 1)
            style = "decimal" if setting(level, "isLgl") else setting(above, "numFmt") or ""
            return _spelled(counts.get(int(place[1]) - 1, number(above, "start", 1)), style)

        return re.sub(r"%([1-9])", counted, setting(level, "lvlText") or "").strip()

    def _level(self, found: Any, depth: int) -> Any:
        path = f".//{W}lvl[@{W}ilvl='{depth}']"
        own = found.find(path)
        return self._abstracts.get(setting(found, "abstractNumId"), found).find(path) if own is None else own


def _bullet(level: Any) -> str:
    """A checklist's bullet is its tick box."""
    fonts = None if level is None else level.find(f"{W}rPr/{W}rFonts")
    sign = setting(level, "lvlText") or ""
    if sign in _ORNAMENTS:
        return BULLET
    sign = in_font(sign, "" if fonts is None else fonts.get(f"{W}ascii", ""))
    return sign if sign in (TICKED, UNTICKED, "☑", "□") else BULLET


def _spelled(count: int, style: str) -> str:
    if style.endswith("Letter") and 0 < count < 100:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.endswith("Roman") and 0 < count < 90:
        text = _ROMAN_DIGITS[count // 10].translate(str.maketrans("iv", "xl")) + _ROMAN_DIGITS[count % 10]
    else:
        text = "" if style == "none" else f"{count:02}" if style == "decimalZero" else str(count)
    return text.upper() if style.startswith("upper") else text
