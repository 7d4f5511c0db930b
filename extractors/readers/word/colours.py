"""Whether a run of Word's text has the colour of what lies behind it."""

import re
from collections.abc import Iterator
from typing import Any

from extractors.readers.word.package import W, setting

_WHITE = "FFFFFF"
_BLACK = "000000"
_HIGHLIGHTS = {"white": _WHITE, "black": _BLACK}
_UNKNOWN = "unknown"
_RGB = re.compile(r"[0-9A-Fa-f]{6}")
_FAINT = 20  # of 255, between two shades
_ANCHOR = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}anchor"


def colour_of(element: Any) -> str:
    """The colour that a `w:color` gives. A theme's first background is white in all of Office's light themes."""
    is_paper = element.get(f"{W}themeColor") in ("background1", "light1") and not element.get(f"{W}themeShade")
    return _WHITE if is_paper else str(element.get(f"{W}val", "auto"))


def has_backdrop(document: Any) -> bool:
    """Whether the pages have a colour, or a drawing behind their text."""
    page = document.find(f"{W}background")
    if page is not None and page.get(f"{W}color", "").upper() != _WHITE:
        return True
    return any(anchor.get("behindDoc") in ("1", "true") for anchor in document.iter(_ANCHOR))


def blends_in(run: Any, colour: str | None, styles: list[Any], *, on_backdrop: bool) -> bool:
    """Whether a run's colour is that of its ground. Where the ground is in doubt, the text shows.

    `styles` are those of the run, its paragraph and its table.
    """
    highlight = setting(run, "rPr/highlight")
    if highlight is not None and highlight != "none":
        return _is_alike(_BLACK if colour in (None, "auto") else colour, _HIGHLIGHTS.get(highlight))
    paper = _UNKNOWN if on_backdrop else _WHITE
    return _is_alike(colour, next(_grounds(run, styles), paper))


def _grounds(run: Any, styles: list[Any]) -> Iterator[str]:
    """The colours that lie behind a run, the nearest first."""
    is_styled = any(_fill(shading) for style in styles for shading in style.iter(f"{W}shd", f"{W}highlight"))
    for element in (run, *run.iterancestors(f"{W}p", f"{W}tc", f"{W}tbl", f"{W}txbxContent")):
        if element.tag == f"{W}txbxContent":
            yield _UNKNOWN
        elif fill := _fill(element.find(f"{element.tag}Pr/{W}shd")):
            yield fill
        elif is_styled:
            yield _UNKNOWN


def _fill(shading: Any) -> str | None:
    """The colour of a `w:shd`, or None if it paints nothing."""
    if shading is None or shading.get(f"{W}val") == "nil":
        return None
    if shading.get(f"{W}val", "clear") != "clear":  # a pattern
        return _UNKNOWN
    fill: str = shading.get(f"{W}fill", "auto")
    return None if fill == "auto" else fill


def _is_alike(first: str | None, second: str | None) -> bool:
    if not (first and second and _RGB.fullmatch(first) and _RGB.fullmatch(second)):
        return False
    return all(abs(a - b) < _FAINT for a, b in zip(bytes.fromhex(first), bytes.fromhex(second), strict=True))
