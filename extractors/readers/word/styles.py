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
_TOGGLES = ("strike", "vanish")
# The parts of a table that its style may set apart, each with its switch and its bit in `tblLook`.
_TABLE_PARTS = {
    "firstRow": ("firstRow", 0x20),
    "lastRow": ("lastRow", 0x40),
    "firstCol": ("firstColumn", 0x80),
    "lastCol": ("lastColumn", 0x100),
}


class Look(NamedTuple):
    """None where nothing is said."""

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


_UNSAID = Look()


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
            looks.append(_nearest(map(_look, self._table_formats(cell))))
        return looks

    def look_of(self, run: Any, around: list[Look]) -> Look:
        style_id = setting(run, "rPr/rStyle")
        if style_id == "PlaceholderText" and not any(True for _ in run.iterancestors(f"{W}sdt")):
            return Look(vanish=True)
        levels = [self._of_style(style_id, "character"), *around]
        toggled: dict[str, Any] = {name: self._toggled(name, levels) for name in _TOGGLES}
        inherited = _nearest([*levels, self._defaults])._replace(**toggled)
        look = _nearest([_look(run.find(f"{W}rPr")), inherited])
        may_blend_in = look.colour not in (None, "auto") or setting(run, "rPr/highlight")
        if may_blend_in and blends_in(run, look.colour, self._styles_over(run), on_backdrop=self._has_backdrop):
            return look._replace(vanish=True)
        return look

    def _styles_over(self, run: Any) -> list[Any]:
        styles = self.chain(setting(run, "rPr/rStyle"), "character")
        for paragraph in run.iterancestors(f"{W}p"):
            styles += self.chain(setting(paragraph, "pPr/pStyle"), "paragraph")
        for table in run.iterancestors(f"{W}tbl"):
            styles += self.chain(setting(table, "tblPr/tblStyle"), "table")
        return styles

    def _toggled(self, name: str, levels: list[Look]) -> bool:
        """Two kinds of style that both strike, or both hide, cancel out."""
        default = bool(getattr(self._defaults, name))
        changes = sum(getattr(level, name) not in (None, default) for level in levels)
        return default != (changes % 2 == 1)

    def _of_style(self, style_id: str | None, kind: str) -> Look:
        if (style_id, kind) not in self._looks:
            self._looks[style_id, kind] = _nearest(_look(style.find(f"{W}rPr")) for style in self.chain(style_id, kind))
        return self._looks[style_id, kind]

    def _table_formats(self, cell: Any) -> Iterator[Any]:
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
        yield from (style.find(f"{W}tblStylePr[@{W}type='{part}']/{W}rPr") for part in parts for style in chain)
        yield from (style.find(f"{W}rPr") for style in chain)


def _sets_apart(table: Any, part: str) -> bool:
    if (switches := table.find(f"{W}tblPr/{W}tblLook")) is None:
        return True
    name, bit = _TABLE_PARTS[part]
    if switch := switches.get(W + name):
        return switch in ON
    bits = switches.get(f"{W}val", "")
    return bool(re.fullmatch(r"[0-9A-Fa-f]{1,4}", bits) and int(bits, 16) & bit)


def _look(properties: Any) -> Look:
    if properties is None:
        return _UNSAID
    values = {child.tag: child.get(f"{W}val", "true") for child in properties}
    switches = [values[W + name] in ON if W + name in values else None for name in (*_TOGGLES, "dstrike")]
    height = None
    if f"{W}vertAlign" in values:
        height = _HEIGHTS.get(values[f"{W}vertAlign"], 0)
    if not height and _RAISED_POSITION.fullmatch(values.get(f"{W}position", "")):
        height = 1
    font = properties.find(f"{W}rFonts").get(f"{W}ascii") if f"{W}rFonts" in values else None
    colour = colour_of(properties.find(f"{W}color")) if f"{W}color" in values else None
    is_tiny = values[f"{W}sz"] in _TINY_SIZES if f"{W}sz" in values else None
    return Look(switches[0], switches[1], switches[2], height, font, colour, is_tiny)


def _nearest(looks: Iterable[Look]) -> Look:
    """Each property as the first look that has it says."""
    said = [look for look in looks if look != _UNSAID]
    if len(said) < 2:
        return said[0] if said else _UNSAID
    return Look._make(
        next((value for value in values if value is not None), None) for values in zip(*said, strict=True)
    )
