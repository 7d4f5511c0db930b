"""The vault's own Bases and Dataview queries."""

import shlex
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from starlette.responses import Response

from index_store.reads.browsing import most_linked_notes
from ontology_packs.errors import BadUserInput
from ontovault.workbench.question import place_flags
from ontovault.workbench.visit import Visit, download

if TYPE_CHECKING:
    from vault_views import ViewTable

PAGE_ROWS = 500
_OFFERED_NOTES = 2000
_TRIED_SECONDS = 1.0
_FRUITFUL_NOTES = 12
_CHOOSE_THIS = "Choose that note above."


class Shown(NamedTuple):
    """One page of a view's table."""

    columns: list[str]
    rows: list[list[Any]]
    remarks: list[str]
    page: int
    first: int
    has_more: bool


def views(visit: Visit) -> Response:
    from vault_views import list_views

    return visit.page("views.html", views=list_views(visit.desk.memory))


def view(visit: Visit) -> Response:
    from vault_views import NAME_THIS, cell_text, hosts_of, run_view

    memory, asked, page = visit.desk.memory, _asked(visit), visit.number("page") or 1
    context: dict[str, Any] = {"asked": asked, "hosts": None, "notes": [], "fruitful": []}
    try:
        context["hosts"] = hosts = hosts_of(memory, asked["file"], view=asked["view"], dql=asked["dql"])
        if hosts is not None:
            context["notes"] = _most_linked(visit)
            asked["this"] = asked["this"] or next(iter(hosts), None)
        given = {key: value for key, value in asked.items() if value}
        result = run_view(memory, **given, limit=page * PAGE_ROWS, style="markdown")
        if hosts is not None and not result.total_rows:
            context["fruitful"] = _giving_rows(visit, given, context["notes"])
    except BadUserInput as error:
        return visit.page("view.html", 400, result=None, problem=str(error).replace(NAME_THIS, _CHOOSE_THIS), **context)
    words = [word for key, value in given.items() for word in ([value] if key == "file" else [f"--{key}", value])]
    context["command"] = shlex.join(["ontovault", "view", *words, *place_flags(visit.desk.locations)])
    turned = visit.number("line")  # of the query in a note that `page` is about
    context["tables"] = {block.line: _page_of(block, page if block.line == turned else 1) for block in result.blocks}
    context["tables"][None] = _page_of(result, 1 if turned else page)
    return visit.page("view.html", result=result, problem=None, cell_text=cell_text, **context)


def export(visit: Visit) -> Response:
    """Every row of a view, or of the query at one line of a note."""
    from ontovault.actions.exports.view import view_csv, view_xlsx
    from vault_views import run_view

    given = {key: value for key, value in _asked(visit).items() if value}
    result = run_view(visit.desk.memory, **given, style="plain")
    if line := visit.number("line"):
        result.blocks = [block for block in result.blocks if block.line == line]
    name = given.get("file", "query").rpartition("/")[2].removesuffix(".base").removesuffix(".md")
    if visit.request.url.path.endswith(".xlsx"):
        return download(view_xlsx(result), f"{name}.xlsx")
    return download(view_csv(result), f"{name}.csv")


def _asked(visit: Visit) -> dict[str, Any]:
    return {key: visit.query.get(key) or None for key in ("file", "view", "dql", "this", "confidence")}


def _page_of(table: "ViewTable", page: int) -> Shown:
    from vault_views import NAME_THIS, flat_table, remarks

    columns, rows = flat_table(table)
    offset = (page - 1) * PAGE_ROWS
    said = [
        remark.replace(NAME_THIS, _CHOOSE_THIS) for remark in remarks(table.model_copy(update={"truncated": False}))
    ]
    return Shown(columns, rows[offset:][:PAGE_ROWS], said, page, offset + 1, offset + PAGE_ROWS < table.total_rows)


def _giving_rows(visit: Visit, given: dict[str, Any], notes: list[str]) -> list[str]:
    """Some of the notes from which a view is not empty: as many as a moment's trying finds."""
    from vault_views import run_view

    deadline = time.monotonic() + _TRIED_SECONDS
    found: list[str] = []
    for note in notes:
        if time.monotonic() > deadline or len(found) == _FRUITFUL_NOTES:
            break
        from_there: dict[str, Any] = {**given, "this": note}
        with suppress(BadUserInput):
            if run_view(visit.desk.memory, **from_there, limit=1).total_rows:
                found.append(note)
    return found


def _most_linked(visit: Visit) -> list[str]:
    """A view about a note mostly lists what links to it."""

    def find() -> list[str]:
        with visit.desk.memory.snapshot() as snapshot:
            return most_linked_notes(snapshot, _OFFERED_NOTES)

    return visit.desk.kept("most linked", find)
