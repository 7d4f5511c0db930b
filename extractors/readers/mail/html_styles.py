"""Takes out of an HTML tree what its tags and CSS strike or hide, and marks what they raise."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import cssselect2
import tinycss2
from tinycss2.color3 import parse_color

from extractors.readers.signs import in_font, lowered_mark, raised_mark


class _Declaration(NamedTuple):
    is_important: bool
    name: str
    value: str


_STRUCK = {"text-decoration": "line-through"}
_GONE = {"display": "none"}
_TAG_STYLES = {
    **dict.fromkeys(("s", "del", "strike"), _STRUCK),
    **dict.fromkeys(("title", "style", "script", "template"), _GONE),
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
    "a": {"color": "blue"},
}
_ATTRIBUTE_STYLES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background",
    "background": "background",
    "face": "font-family",
}
_SAME_AS = {
    "text-decoration-line": "text-decoration",
    "background-color": "background",
    "background-image": "background",
}
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_TINY = re.compile(r"0*\.?0+[a-z%]*|[01](?:\.\d+)?p[xt]")
_RELATIVE_SIZE = re.compile(r"[\d.]+(?:em|%)|inherit|smaller|larger")
_FAINT = 0.08  # of the way from black to white
_NO_AREA = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)")
_FAR_OFF = re.compile(r"-\d{3,}")
_UPWARDS = re.compile(r"super|(?:text-)?top|\+?[\d.]*[1-9][\d.]*[a-z%]+")
_INLINE = ("sup", "sub", "span", "font", "a", "small", "b", "i", "em", "strong")
_EVERY_SCREEN = re.compile(r"\s*(?:only\s+)?(?:screen|all)\s*")


class _Inherited(NamedTuple):
    """What an element takes from its parent, and may undo."""

    is_invisible: bool = False
    is_tiny: bool = False
    colour: str = "black"
    background: str = "white"
    font: str = ""

    def shown(self, text: str | None) -> str | None:
        """What is seen of some text in this style."""
        if not text or text.isspace():
            return text
        if self.is_invisible or self.is_tiny or self._blends_in():
            return ""
        return in_font(text, self.font)

    def _blends_in(self) -> bool:
        """Whether the text is transparent, or has the colour of its background."""
        if self.colour == "black":
            return False
        colour = parse_color(self.colour)
        if not isinstance(colour, tuple):
            return False
        *_, opacity = colour
        return opacity == 0 or _is_alike(colour, parse_color(self.background))


def _is_alike(colour: Any, ground: Any) -> bool:
    return isinstance(ground, tuple) and all(abs(a - b) < _FAINT for a, b in zip(colour, ground, strict=True))


def apply_styles(root: Any) -> None:
    """Changes the tree, so that its text is what a person sees."""
    styles = _styles(root)
    shifted = []  # raised or lowered elements, each with the function that writes it
    waiting = [(root, _Inherited())]
    while waiting:
        element, above = waiting.pop()
        style = styles[element]
        if _is_gone(style):
            _empty(element)
            continue
        own = _inherited(style, above)
        element.attrib.pop("style", None)
        element.text = own.shown(element.text)
        for child in element:
            child.tail = own.shown(child.tail)
            waiting.append((child, own))
        if element.tag in _INLINE and _is_raised(style):
            shifted.append((element, raised_mark))
        elif element.tag in _INLINE and style.get("vertical-align") == "sub":
            shifted.append((element, lowered_mark))
    for element, written in shifted:
        words = element.text_content()
        if written(words).strip() != words.strip() or len(element) == 0:
            _empty(element)
            element.text = written(words)


def _styles(root: Any) -> dict[Any, dict[str, str]]:
    """The CSS properties that are set on each element."""
    matcher = cssselect2.Matcher()
    for sheet in root.iter("style"):
        if sheet.get("media") != "print":
            _add_rules(matcher, tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True))
    wrappers = cssselect2.ElementWrapper.from_html_root(root).iter_subtree()
    return {wrapper.etree_element: _style(wrapper, matcher) for wrapper in wrappers}


def _empty(element: Any) -> None:
    """Takes out all that an element holds. A cell keeps its place in its row."""
    if element.tag in ("td", "th"):
        element[:] = []
        element.text = None
    else:
        element.clear(keep_tail=True)
        element.tag = "span"


def _add_rules(matcher: Any, rules: list[Any]) -> None:
    """Adds to the matcher those of a style sheet's rules that apply on every screen."""
    for rule in rules:
        if rule.type == "qualified-rule":
            with suppress(cssselect2.SelectorError):  # a mail program skips such a rule too
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, list(_declarations(rule.content)))
        elif rule.type == "at-rule" and rule.content and _EVERY_SCREEN.fullmatch(tinycss2.serialize(rule.prelude)):
            _add_rules(matcher, tinycss2.parse_rule_list(rule.content))


def _declarations(source: Any) -> Iterator[_Declaration]:
    for found in tinycss2.parse_blocks_contents(source, skip_comments=True):
        if found.type == "declaration":
            name = _SAME_AS.get(found.lower_name, found.lower_name)
            yield _Declaration(found.important, name, tinycss2.serialize(found.value).strip().lower())


def _style(wrapper: Any, matcher: Any) -> dict[str, str]:
    """An element's CSS properties. From the weakest: its tag, its attributes, style sheets, `style`, `!important`."""
    element = wrapper.etree_element
    style = dict(_GONE if "hidden" in element.attrib else _TAG_STYLES.get(element.tag, {}))
    for attribute, name in _ATTRIBUTE_STYLES.items():
        if value := element.get(attribute):
            style[name] = value.lower()
    declared: list[_Declaration] = []
    for *_, pseudo_element, declarations in matcher.match(wrapper):
        if not pseudo_element:
            declared += declarations
    declared += _declarations(element.get("style", ""))
    for declaration in sorted(declared, key=lambda declaration: declaration.is_important):
        style[declaration.name] = declaration.value
    return style


def _is_gone(style: dict[str, str]) -> bool:
    """Whether a style strikes or hides an element with all that it holds."""
    has_no_room = any(_ZERO.fullmatch(style.get(side, "")) for side in ("height", "max-height", "width", "max-width"))
    return (
        "line-through" in style.get("text-decoration", "")
        or style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or bool(_ZERO.fullmatch(style.get("opacity", "")))
        or bool(_NO_AREA.fullmatch(style.get("clip", "")))
        or (has_no_room and style.get("overflow") == "hidden")
        or any(_FAR_OFF.match(style.get(side, "")) for side in ("left", "top", "text-indent"))
    )


def _is_raised(style: dict[str, str]) -> bool:
    is_moved_up = style.get("position") == "relative" and style.get("top", "").startswith("-")
    return is_moved_up or bool(_UPWARDS.fullmatch(style.get("vertical-align", "")))


def _inherited(style: dict[str, str], above: _Inherited) -> _Inherited:
    """What an element passes on to its children: its parent's, changed by its own style."""
    own = above
    if "visibility" in style:
        own = own._replace(is_invisible=style["visibility"] in ("hidden", "collapse"))
    if size := style.get("font-size"):
        stays_tiny = above.is_tiny and bool(_RELATIVE_SIZE.fullmatch(size))
        own = own._replace(is_tiny=stays_tiny or bool(_TINY.fullmatch(size)))
    if style.get("background", "none") not in ("none", "transparent"):
        own = own._replace(background=style["background"])
    font = style.get("font-family", own.font).split(",")[0].strip("\"' ")
    return own._replace(colour=style.get("color", own.colour), font=font)
