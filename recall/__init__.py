"""Exact filters and ranked search over an indexed vault. It only reads.

with Recall.open("~/vault") as memory:
    result = memory.query({"schema": "notes.Book", "filters": {"rating": {"gte": 7}}})
"""

from ontology_packs.errors import BadUserInput, IndexMissing, IndexUnavailable, OntovaultError, StaleCursor
from recall.audit import Audit, Finding
from recall.describe import Description
from recall.explain import Explanation
from recall.memory import Recall
from recall.read_note import NoteView
from recall.request import Request
from recall.result import Hit, Result
from recall.status import Status

__all__ = [
    "Audit",
    "BadUserInput",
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
    "StaleCursor",
    "Status",
]
