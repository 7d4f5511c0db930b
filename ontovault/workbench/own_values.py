"""The values that a field really has: to pick from, to tell a list's commas from a value's, and to suggest."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from ontology_packs.errors import BadUserInput
from ontology_packs.names import fold
from ontovault.workbench.desk import Desk

_PIECE = re.compile(r'(?:\[\[.*?\]\]|"[^"]*"|[^,])+')
_MOST_COMMAS = 8  # in one value


def own_values(desk: Desk, schema: str, name: str) -> dict[str, int]:
    """The texts among them, each with its count, the commonest first. There are none if they are too many to group."""

    def count() -> dict[str, int]:
        typed = {"schema": schema, "confidenceMinimum": "INFERRED"} if schema else {}
        try:
            groups = desk.memory.query(typed | {"aggregate": {"groupBy": [name]}, "limit": 1}).groups
        except BadUserInput:
            return {}
        return {group.key[name]: group.count for group in groups or () if isinstance(group.key[name], str)}

    return desk.kept(f"values of {schema} {name}", count)


def listed_values(text: str, known: Collection[str] = ()) -> list[str]:
    """The values of a typed list. A comma ends one, unless it stands in quotes or within a value that is known."""
    folded = set(map(fold, known))
    pieces = _PIECE.findall(text)
    values = []
    while pieces:
        lengths = range(min(len(pieces), _MOST_COMMAS + 1), 1, -1)
        length = next((length for length in lengths if fold(",".join(pieces[:length]).strip()) in folded), 1)
        values.append(without_quotes(",".join(pieces[:length]).strip()))
        del pieces[:length]
    return [value for value in values if value]


def without_quotes(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)


def nearest_value(typed: str, known: Collection[str]) -> str | None:
    """The commonest that differs only in case, or else the most alike, or else one that holds the words."""
    by_folded = {fold(value): value for value in reversed(list(known))}
    wanted = fold(typed)[:200]
    close = get_close_matches(wanted, by_folded, n=1, cutoff=0.8)
    if close:
        return by_folded[close[0]]
    return next((value for value in known if len(wanted) > 2 and wanted in fold(value)), None)
