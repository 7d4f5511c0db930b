"""Whether a view is about the note that it stands in, and which notes embed it."""

import re
from typing import TYPE_CHECKING

from ontology_packs.errors import BadUserInput
from ontology_packs.expressions.links import wikilink
from vault_views.blocks import blocks_of
from vault_views.files import Vault

if TYPE_CHECKING:
    from vault_views.bases.definition import Base, View

_STRING = re.compile(r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'")
_THIS = re.compile(r"(?<![\w.-])this(?![\w-])|\[\[#?\]\]")


def speaks_of_this(expression: str) -> bool:
    """Whether an expression refers to the note that it stands in."""
    return bool(_THIS.search(_STRING.sub("", expression)))


def is_about_this(base: "Base", view: "View") -> bool:
    """Whether a view refers to the note that it stands in, by its filters or by a formula that it uses."""
    expressions = _texts([base.filters, view.filters])
    orderings = [*view.sort, view.group_by] if view.group_by else view.sort
    names = view.order + [ordering.property for ordering in orderings]
    unused = {name: text for name, text in base.formulas.items() if text}
    waiting = [*expressions, *names]
    while waiting:
        text = waiting.pop()
        for name in [name for name in unused if "formula" in text and name in text]:
            formula = unused.pop(name)
            expressions.append(formula)
            waiting.append(formula)
    return any(map(speaks_of_this, expressions))


def embedding(vault: Vault, path: str, base: "Base", view: "View") -> list[str]:
    """The notes that embed this view of the base at `path`, without the templates."""
    templates = {template for (template,) in vault.snapshot.rows("SELECT path FROM notes WHERE is_template")}

    def is_this_view(source: str, note: str) -> bool:
        link = wikilink(source)
        try:
            return vault.resolve(link.path, note) == path and base.view(link.subpath) == view
        except BadUserInput:
            return False

    return [
        note
        for note in vault.linking_to(path)
        if note not in templates
        and any(block.kind == "embed" and is_this_view(block.source, note) for block in blocks_of(vault.file(note)))
    ]


def _texts(filters: object) -> list[str]:
    """The expressions in a tree of filters."""
    if isinstance(filters, dict | list):
        parts = filters.values() if isinstance(filters, dict) else filters
        return [text for part in parts for text in _texts(part)]
    return [filters] if isinstance(filters, str) else []
