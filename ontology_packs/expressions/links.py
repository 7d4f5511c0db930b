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
    """The link that has this text between `[[` and `]]`."""
    target, has_display, display = inside.partition("|")
    return link_to(target.removesuffix("\\"), display.strip() if has_display else None, embed, source)


def markdown_link(url: str, display: str, embed: bool, source: str) -> Link | None:
    """The link that `[display](url)` makes, or None if it leads out of the vault."""
    return None if _URL.match(url) else link_to(unquote(_RESERVED.sub("%25", url)), display, embed, source)


def property_link(text: str, source: str) -> Link | None:
    """The link that a property holds, if it holds nothing else. An embed is none."""
    if found := WHOLE_WIKILINK.fullmatch(text):
        embed_mark, inside = found.groups()
        if inside and not embed_mark:
            return wikilink(inside, source=source)
    if found := _MARKDOWN_LINK.fullmatch(text):
        display, bracketed_url, url = found.groups()
        return markdown_link(bracketed_url or url, display, embed=False, source=source)
    return None
