"""Bases and Dataview queries, evaluated over one generation of the index."""

from vault_views.api import Memory, hosts_of, list_views, note_with_results, run_view
from vault_views.markdown import as_markdown, cell_text, flat_table, remarks
from vault_views.mistakes import NAME_THIS
from vault_views.result import ViewBlock, ViewList, ViewResult, ViewTable

__all__ = [
    "NAME_THIS",
    "Memory",
    "ViewBlock",
    "ViewList",
    "ViewResult",
    "ViewTable",
    "as_markdown",
    "cell_text",
    "flat_table",
    "hosts_of",
    "list_views",
    "note_with_results",
    "remarks",
    "run_view",
]
