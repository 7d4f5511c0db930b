"""A link as both languages see it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

WHOLE_WIKILINK = re.compile(r"(!?)\[\[((?:(?!\[\[|\]\]).)*)\]\]")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]*)\]\((?:<([^<>]+)>|(\S+))\)")
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_RESERVED = re.compile(r"%(?=2[346BCF]|3[ABDF]|40)", re.IGNORECASE)  # which Obsidian leaves encoded


@dataclass(frozen=True, slots=True)
class Link:
    path: str  # as written, until it is resolved
    subpath: str | None = None  # a heading, or a block's id after `^`
    display: str | None = None
    embed: bool = False
    source: str = ""  # the path of the file from which it leads

    @property
    def target(self) -> str:
        return self.path if self.subpath is None else f"{self.path}#{self.subpath}"


@dataclass(frozen=True, slots=True)
class ExternalLink:
    url: str
    display: str | None = None

    def __str__(self) -> str:
        return f"[{self.display or self.url}]({self.url})"


def link_to(target: str, display: str | None = None, embed: bool = False, source: str = "") -> Link:
    path, has_subpath, subpath = target.partition("#")
    return Link(path.strip(), subpath.strip() if has_subpath else None, display, embed, source)


def wikilink(inside: str, embed: bool = False, source: str = "") -> Link:
    target, has_display, display = inside.partition("|")
    return link_to(target.removesuffix("\\"), display.strip() if has_display else None, embed, source)


def markdown_link(url: str, display: str, embed: bool, source: str) -> Link | None:
    return None if _URL.match(url) else link_to(unquote(_RESERVED.sub("%25", url)), display, embed, source)


def property_link(text: str, source: str) -> Link | None:
    """A property is a link only if it holds nothing else."""
    if (found := WHOLE_WIKILINK.fullmatch(text)) and found[2] and not found[1]:
        return wikilink(found[2], source=source)
    found = _MARKDOWN_LINK.fullmatch(text)
    return markdown_link(found[2] or found[3], found[1], False, source) if found else None
