"""How a run of Word's text looks, once the defaults and the styles of its table, paragraph and characters apply."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from extractors.readers.word.colours import blends_in, colour_of, has_backdrop
from extractors.readers.word.package import ON, W, setting

_MAX_STYLE_DEPTH = 50
_HEIGHTS = {"superscript": 1, "subscript": -1}
_RAISED_POSITION = re.compile(r"[4-9]|[1-9]\d+|(?:[2-9]|[1-9]\d+)(?:\.\d+)?pt")  # from two points, in halves by default
_TINY_SIZES = ("1", "2", "3", "4")  # in halves of a point
# The parts of a table that its style may set apart, each with its switch and its bit in `tblLook`.
_TABLE_PARTS = {
    "firstRow": ("firstRow", 0x20),
    "lastRow": ("lastRow", 0x40),
    "firstCol": ("firstColumn", 0x80),
    "lastCol": ("lastColumn", 0x100),
}


class Look(NamedTuple):
    """How text is formatted, as far as it changes what is read. A property is None where nothing sets it."""

    strike: bool | None = None
    vanish: bool | None = None
    dstrike: bool | None = None
    height: int | None = None  # 1 above the line, -1 below it
    font: str | None = None
    colour: str | None = None
    is_tiny: bool | None = None

    @property
    def is_shown(self) -> bool:
        return not (self.strike or self.vanish or self.dstrike or self.is_tiny)


_UNSET = Look()


class Styles:
    def __init__(self, root: Any, document: Any) -> None:
        self._has_backdrop = has_backdrop(document)
        styles = root.findall(f"{W}style")
        self._by_id = {style.get(f"{W}styleId"): style for style in styles}
        self._default_styles = {style.get(f"{W}type"): style for style in styles if style.get(f"{W}default") in ON}
        self._defaults = _look(root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"))
        self._looks: dict[tuple[str | None, str], Look] = {}

    def chain(self, style_id: str | None, kind: str) -> list[Any]:
        """A style, and then those that it is based on."""
        chain: list[Any] = []
        style = self._by_id.get(style_id or "", self._default_styles.get(kind))
        while style is not None and len(chain) < _MAX_STYLE_DEPTH:
            chain.append(style)
            style = self._by_id.get(setting(style, "basedOn") or "")
        return chain

    def around(self, paragraph: Any) -> list[Look]:
        """What a paragraph's style, and then its table's, give to its runs."""
        looks = [self._of_style(setting(paragraph, "pPr/pStyle"), "paragraph")]
        if (cell := next(paragraph.iterancestors(f"{W}tc"), None)) is not None:
            looks.append(_merged(map(_look, self._table_formats(cell))))
        return looks

    def look_of(self, run: Any, around: list[Look]) -> Look:
        """How a run looks. `around` is what `self.around` gives for its paragraph."""
        style_id = setting(run, "rPr/rStyle")
        if style_id == "PlaceholderText" and next(run.iterancestors(f"{W}sdt"), None) is None:
            return Look(vanish=True)
        levels = [self._of_style(style_id, "character"), *around]
        inherited = _merged([*levels, self._defaults])
        inherited = inherited._replace(strike=self._toggled("strike", levels), vanish=self._toggled("vanish", levels))
        look = _merged([_look(run.find(f"{W}rPr")), inherited])
        may_blend_in = look.colour not in (None, "auto") or setting(run, "rPr/highlight")
        if may_blend_in and blends_in(run, look.colour, self._styles_over(run), on_backdrop=self._has_backdrop):
            return look._replace(vanish=True)
        return look

    def _styles_over(self, run: Any) -> list[Any]:
        """Every style of a run, and of the paragraphs and tables around it."""
        styles = self.chain(setting(run, "rPr/rStyle"), "character")
        for paragraph in run.iterancestors(f"{W}p"):
            styles += self.chain(setting(paragraph, "pPr/pStyle"), "paragraph")
        for table in run.iterancestors(f"{W}tbl"):
            styles += self.chain(setting(table, "tblPr/tblStyle"), "table")
        return styles

    def _toggled(self, name: str, levels: list[Look]) -> bool:
        """Whether the styles turn on `strike` or `vanish`. Two kinds of style that both turn it on cancel out."""
        default = bool(getattr(self._defaults, name))
        changes = sum(getattr(level, name) not in (None, default) for level in levels)
        return default != (changes % 2 == 1)

    def _of_style(self, style_id: str | None, kind: str) -> Look:
        if (style_id, kind) not in self._looks:
            self._looks[style_id, kind] = _merged(_look(style.find(f"{W}rPr")) for style in self.chain(style_id, kind))
        return self._looks[style_id, kind]

    def _table_formats(self, cell: Any) -> Iterator[Any]:
        """The `w:rPr` elements that a table's style gives to a cell, the strongest first."""
        row = next(cell.iterancestors(f"{W}tr"), cell)
        table = next(cell.iterancestors(f"{W}tbl"), cell)
        neighbours = {
            "firstRow": row.itersiblings(f"{W}tr", preceding=True),
            "lastRow": row.itersiblings(f"{W}tr"),
            "firstCol": cell.itersiblings(f"{W}tc", preceding=True),
            "lastCol": cell.itersiblings(f"{W}tc"),
        }
        parts = [part for part, beyond in neighbours.items() if next(beyond, None) is None and _sets_apart(table, part)]
        chain = self.chain(setting(table, "tblPr/tblStyle"), "table")
        for part in parts:
            for style in chain:
                yield style.find(f"{W}tblStylePr[@{W}type='{part}']/{W}rPr")
        for style in chain:
            yield style.find(f"{W}rPr")


def _sets_apart(table: Any, part: str) -> bool:
    """Whether a table turns on its style's special format for a part, such as its first row."""
    if (switches := table.find(f"{W}tblPr/{W}tblLook")) is None:
        return True
    name, bit = _TABLE_PARTS[part]
    if switch := switches.get(W + name):
        return switch in ON
    bits = switches.get(f"{W}val", "")
    return bool(re.fullmatch(r"[0-9A-Fa-f]{1,4}", bits) and int(bits, 16) & bit)


def _look(properties: Any) -> Look:
    """What a `w:rPr` sets."""
    if properties is None:
        return _UNSET
    values = {child.tag: child.get(f"{W}val", "true") for child in properties}
    return Look(
        strike=_switch(values, "strike"),
        vanish=_switch(values, "vanish"),
        dstrike=_switch(values, "dstrike"),
        height=_height(values),
        font=properties.find(f"{W}rFonts").get(f"{W}ascii") if f"{W}rFonts" in values else None,
        colour=colour_of(properties.find(f"{W}color")) if f"{W}color" in values else None,
        is_tiny=values[f"{W}sz"] in _TINY_SIZES if f"{W}sz" in values else None,
    )


def _switch(values: dict[str, str], name: str) -> bool | None:
    value = values.get(W + name)
    return None if value is None else value in ON


def _height(values: dict[str, str]) -> int | None:
    alignment = values.get(f"{W}vertAlign")
    height = None if alignment is None else _HEIGHTS.get(alignment, 0)
    if not height and _RAISED_POSITION.fullmatch(values.get(f"{W}position", "")):
        return _HEIGHTS["superscript"]
    return height


def _merged(looks: Iterable[Look]) -> Look:
    """One look that has each property from the first look that sets it."""
    with_settings = [look for look in looks if look != _UNSET]
    if len(with_settings) < 2:
        return with_settings[0] if with_settings else _UNSET
    return Look._make(map(_first_set, zip(*with_settings, strict=True)))


def _first_set(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)
