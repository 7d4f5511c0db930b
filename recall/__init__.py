"""Exact filters and ranked search over an indexed vault. It changes neither the notes nor the index.

with Recall.open("~/vault") as memory:
    result = memory.query({"schema": "notes.Book", "filters": {"rating": {"gte": 7}}})
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ontology_packs.errors import BadUserInput, IndexMissing, IndexUnavailable, OntovaultError, StaleCursor
from recall.api import Recall
from recall.request import Request
from recall.result import Hit, Result

if TYPE_CHECKING:
    from recall.inspect.audit import Audit, Finding
    from recall.inspect.changes import Change, Changes
    from recall.inspect.describe import Description
    from recall.inspect.explain import Explanation
    from recall.inspect.read_note import NoteView
    from recall.inspect.review import Review, ReviewItem
    from recall.inspect.scores import Scores
    from recall.inspect.status import Status

__all__ = [
    "Audit",
    "BadUserInput",
    "Change",
    "Changes",
    "Description",
    "Explanation",
    "Finding",
    "Hit",
    "IndexMissing",
    "IndexUnavailable",
    "NoteView",
    "OntovaultError",
    "Recall",
    "Request",
    "Result",
    "Review",
    "ReviewItem",
    "Scores",
    "StaleCursor",
    "Status",
]


def __getattr__(name: str) -> Any:
    """The answers of `inspect` load when they are first named, since a query needs none of them."""
    if name in __all__:
        for module in ("audit", "changes", "describe", "explain", "read_note", "review", "scores", "status"):
            if found := getattr(import_module(f"recall.inspect.{module}"), name, None):
                return found
    raise AttributeError(f"module 'recall' has no attribute {name!r}")
