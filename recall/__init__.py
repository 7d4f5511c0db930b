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
    from recall.inspect.changes import Change, Changes
    from recall.inspect.describe import Description
    from recall.inspect.explain import Explanation
    from recall.inspect.read_note import NoteView
    from recall.inspect.status import Status
    from steward_reports.audit import Audit, Finding
    from steward_reports.review import Review, ReviewItem
    from steward_reports.scores import Scores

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


# These answers load when they are first named, since a query needs none of them.
_LATE_MODULES = (
    "recall.inspect.changes",
    "recall.inspect.describe",
    "recall.inspect.explain",
    "recall.inspect.read_note",
    "recall.inspect.status",
    "steward_reports.audit",
    "steward_reports.review",
    "steward_reports.scores",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _LATE_MODULES:
            if found := getattr(import_module(module), name, None):
                return found
    raise AttributeError(f"module 'recall' has no attribute {name!r}")
