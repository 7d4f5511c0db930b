"""The templates, and what they may call. All that they print is escaped."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup, escape

from index_store.reads.findings import KINDS
from ontology_packs.confidence import DECLARED, STEWARD
from ontology_packs.names import digest, note_name
from ontovault.printable import counted
from ontovault.workbench import wording

STATIC = Path(__file__).with_name("static")
_MARKED_WORDS = 32
_VERSION_LENGTH = 10  # of a static file's hash, in its address


def url(route: str, /, **parameters: Any) -> str:
    """The address of a route with these parameters. A list repeats its key, and what is empty is left out."""
    given = {key: value for key, value in parameters.items() if value not in (None, "", [], ())}
    return f"{route}?{urlencode(given, doseq=True, safe='/:,')}" if given else route


def entity_url(type_name: str, entity_id: str, /, **parameters: Any) -> str:
    return url("/entity", id=f"{type_name}:{entity_id}", **parameters)


def obsidian_url(vault: Path, path: str, page: int | None = None) -> str:
    target = f"{vault.as_posix()}/{path}"
    if page:
        target += f"#page={page}"
    return f"obsidian://open?path={quote(target, safe='')}"


@cache
def static_file(name: str) -> bytes:
    return (STATIC / name).read_bytes()


def static_url(name: str) -> str:
    return url(f"/static/{name}", v=digest(static_file(name))[:_VERSION_LENGTH])


def words_in(quote: str, words: str, *, last: bool = False) -> tuple[int, int] | None:
    """Where the words stand in their quote: whole, if they can, so that `12` is not found in `2012`."""
    if not words.strip():
        return None
    pattern = r"\s+".join(map(re.escape, words.split()))
    found = list(re.finditer(rf"(?<!\w){pattern}(?!\w)", quote)) or list(re.finditer(pattern, quote))
    if not found:
        return None
    mention = found[-1] if last else found[0]
    return mention.span()


def marked(quote: str, words: str, is_declared: bool) -> Markup:
    """A quote as HTML, with the value's words marked. In a declared line they come last, after the key."""
    span = words_in(quote, words, last=is_declared)
    if not span:
        return Markup.escape(quote)
    start, end = span
    if not is_declared and quote[-1].isalnum() and " " in quote[end:]:  # a rule's quote may stop in mid-word
        quote = f"{quote.rpartition(' ')[0]} …"
    return Markup("{}<mark>{}</mark>{}").format(quote[:start], quote[start:end], quote[end:])


def with_code(message: str) -> Markup:
    """A message as HTML, with what it has in backticks set as code."""
    return _replaced(message, r"`([^`\n]+)`", lambda found: Markup("<code>{}</code>").format(found[1]))


def with_words(text: str, query: str) -> Markup:
    """A text as HTML, with the words of a search marked."""
    words = "|".join(re.findall(r"\w{3,}", query)[:_MARKED_WORDS])
    if not words:
        return escape(text)
    return _replaced(text, rf"(?i)\b(?:{words})\w*", lambda found: Markup("<mark>{}</mark>").format(found[0]))


def with_links(text: str) -> Markup:
    """A view's cell as HTML. Only a link that was resolved to a note leads anywhere."""

    def link(found: re.Match[str]) -> Markup:
        target, alias = found.groups()
        path = target.partition("#")[0]
        if not path.endswith(".md"):
            return escape(alias or target)
        return Markup('<a href="{}">{}</a>').format(url("/note", path=path), alias or target)

    return _replaced(text, r"!?\[\[([^\[\]|]+)(?:\|([^\[\]]*))?]]", link)


def _replaced(text: str, pattern: str, html: Callable[[re.Match[str]], Markup]) -> Markup:
    """The text as HTML: each match becomes what `html` makes of it, and the rest is escaped."""
    parts = []
    at = 0
    for found in re.finditer(pattern, text):
        parts += [text[at : found.start()], html(found)]
        at = found.end()
    return Markup().join([*parts, text[at:]])


def pairs(tables: dict[str, dict[str, str]]) -> dict[str, list[tuple[str, str]]]:
    """Each table as a list of pairs, whose order `tojson` keeps. It would sort a table's keys."""
    return {name: list(table.items()) for name, table in tables.items()}


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ontovault"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    filters = (marked, with_code, with_links, with_words, pairs, note_name)
    wordings = (wording.shown, wording.named, wording.decided, wording.figure, counted, wording.moment)
    environment.filters |= {function.__name__: function for function in (*filters, *wordings)}
    environment.globals |= {
        function.__name__: function for function in (url, entity_url, static_url, wording.labels, zip)
    }
    environment.globals |= {"STATES": wording.STATES, "REASONS": wording.REASONS, "KINDS": KINDS}
    environment.globals |= {"DECLARED": DECLARED, "STEWARD": STEWARD}
    return environment
