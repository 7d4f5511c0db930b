"""Refusing a document that gives one key twice. Light to import, since an idle run reads the packs' `extends`."""

from collections.abc import Sequence
from typing import Any

from ontology_packs.errors import shorten


def without_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a mapping. It refuses a key that is there twice, of which `json.loads` would keep the last."""
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {shorten(key)!r} is written twice")
        mapping[key] = value
    return mapping
