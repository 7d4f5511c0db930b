"""How names compare, whatever way people spell them."""

import re
import unicodedata
from functools import lru_cache
from hashlib import blake2b

WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]\n]*\]\(<?([^<>\n]+?\.\w{1,8})(?:#[^()\n]*)?>?\)", re.IGNORECASE)
LINK_WITH_URL = re.compile(r"!?\[([^\[\]\n]*)\]\((?:[^()\s]|\([^()\s]*\))*+\)")
_MARKS = re.compile(r"^(?:> ?)+|\*\*|\[\^\w+\]:?", re.MULTILINE)
_SEPARATORS = re.compile(r"[\s_\-‐-―]+")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LINK_LENGTH_LIMIT = 1000  # characters


def fold(text: str) -> str:
    """Text without its letter case, in one Unicode form."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


@lru_cache(maxsize=8192)
def fold_key(key: str) -> str:
    """A key without letter case or separators, so that `Escrow Pct`, `escrow_pct` and `escrowPct` are one."""
    return _SEPARATORS.sub("", fold(key)) or key


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).replace("-", "_").lower()


def wikilink_target(inside: str) -> str:
    """The file part of what stands between `[[` and `]]`."""
    return inside.partition("|")[0].removesuffix("\\").partition("#")[0].strip()


@lru_cache(maxsize=1024)
def link_target(text: str, *, any_file: bool = False) -> str | None:
    """The file that `text` links to, if it is one link and nothing else. Markdown's form needs a note or `any_file`."""
    if "[" not in text:
        return None
    if link := WIKILINK.fullmatch(text.removeprefix("!")):
        return wikilink_target(link[1])
    if len(text) < _LINK_LENGTH_LIMIT and (link := _MARKDOWN_LINK.fullmatch(text)) and "://" not in link[1]:
        from urllib.parse import unquote

        return unquote(link[1]) if any_file or link[1].lower().endswith(".md") else None
    return None


def note_name(path: str) -> str:
    """What Obsidian calls a file: no folder, and no `.md`."""
    name = path.rpartition("/")[2]
    return name[:-3] if name[-3:].lower() == ".md" else name


@lru_cache(maxsize=4096)
def name_key(path_or_name: str) -> str:
    """A file's folded name, which a link or a reference shares with every file that it could mean."""
    return fold(note_name(path_or_name))


def unlinked(text: str) -> str:
    """The name of the note that a link leads to: `[[People/Ada|her]]` gives `Ada`. Other text stays as it is."""
    target = link_target(text)
    return note_name(target) if target else text


def readable(markdown: str) -> str:
    """Text for a snippet: on one line, with each link as the words that a reader sees."""
    if "[" in markdown:
        markdown = WIKILINK.sub(_shown_words, markdown.replace("![[", "[["))
    if "](" in markdown:
        markdown = LINK_WITH_URL.sub(r"\1", markdown)
    return " ".join(_MARKS.sub("", markdown).split())


def _shown_words(link: re.Match[str]) -> str:
    _, _, alias = link[1].partition("|")
    return alias or note_name(link[1]).replace("#", " > ").strip("> ")


@lru_cache(maxsize=1024)
def folder_key(folder: str) -> str:
    """A folder as people type it, such as `./Meta\\Forms/` or `Forms/**`, in one spelling."""
    return "/".join(part for part in re.split(r"[/\\]", fold(folder).strip()) if part not in ("", ".", "*", "**"))


def in_folder(path: str, folder: str) -> bool:
    """Whether a folder of this name, at any depth, holds the file."""
    return f"/{folder_key(folder)}/" in f"/{fold(path)}"


def digest(*parts: str | bytes) -> str:
    """A short hash of the parts, in hexadecimal."""
    hasher = blake2b(digest_size=12)
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass"))
        hasher.update(b"\0")
    return hasher.hexdigest()
