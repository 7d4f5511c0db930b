"""The vault's own Bases and Dataview queries."""

import shlex
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from starlette.responses import Response

from index_store.reads.browsing import most_linked_notes
from ontology_packs.errors import BadUserInput
from ontovault.workbench.page_request import PageRequest, download
from ontovault.workbench.question import place_flags

if TYPE_CHECKING:
    from vault_views import ViewResult, ViewTable

PAGE_ROWS = 500
_OFFERED_NOTES = 2000
_TRIED_SECONDS = 1.0
_NOTES_WITH_ROWS = 12
_CHOOSE_THIS = "Choose that note above."


class TablePage(NamedTuple):
    """One page of a view's table."""

    columns: list[str]
    rows: list[list[Any]]
    remarks: list[str]
    page: int
    first: int
    has_more: bool


def views(request: PageRequest) -> Response:
    from vault_views import list_views

    return request.page("views.html", views=list_views(request.shared.memory))


def view(request: PageRequest) -> Response:
    from vault_views import NAME_THIS, cell_text, hosts_of, run_view

    memory = request.shared.memory
    asked = _asked(request)
    page = request.number("page") or 1
    context: dict[str, Any] = {"asked": asked, "hosts": None, "notes": [], "notes_with_rows": []}
    try:
        hosts = hosts_of(memory, asked["file"], view=asked["view"], dql=asked["dql"])
        context["hosts"] = hosts
        if hosts is not None:  # the view is about the note that it stands in
            context["notes"] = _most_linked(request)
            asked["this"] = asked["this"] or next(iter(hosts), None)
        given = {key: value for key, value in asked.items() if value}
        result = run_view(memory, **given, limit=page * PAGE_ROWS, style="markdown")
        if hosts is not None and not result.total_rows:
            context["notes_with_rows"] = _notes_with_rows(request, given, context["notes"])
    except BadUserInput as error:
        return request.page(
            "view.html", 400, result=None, problem=str(error).replace(NAME_THIS, _CHOOSE_THIS), **context
        )
    context["command"] = _command(request, given)
    context["tables"] = _tables_by_line(result, page, request.number("line"))
    return request.page("view.html", result=result, problem=None, cell_text=cell_text, **context)


def export(request: PageRequest) -> Response:
    """A download of every row of a view, or of the query at one line of a note."""
    from ontovault.actions.exports.view import view_csv, view_xlsx
    from vault_views import run_view

    given = {key: value for key, value in _asked(request).items() if value}
    result = run_view(request.shared.memory, **given, style="plain")
    if line := request.number("line"):
        result.blocks = [block for block in result.blocks if block.line == line]
    name = given.get("file", "query").rpartition("/")[2].removesuffix(".base").removesuffix(".md")
    if request.http.url.path.endswith(".xlsx"):
        return download(view_xlsx(result), f"{name}.xlsx")
    return download(view_csv(result), f"{name}.csv")


def _asked(request: PageRequest) -> dict[str, Any]:
    return {key: request.query.get(key) or None for key in ("file", "view", "dql", "this", "confidence")}


def _command(request: PageRequest, given: dict[str, Any]) -> str:
    """The `ontovault view` command that runs the same view."""
    words = ["ontovault", "view"]
    for key, value in given.items():
        words += [value] if key == "file" else [f"--{key}", value]
    return shlex.join([*words, *place_flags(request.shared.locations)])


def _tables_by_line(result: "ViewResult", page: int, paged_line: int | None) -> dict[int | None, TablePage]:
    """Each query of a note by its line, and under None the view's own table. Only one is past its first page."""
    tables: dict[int | None, ViewTable] = {block.line: block for block in result.blocks}
    tables[None] = result
    return {line: _page_of(table, page if line == paged_line else 1) for line, table in tables.items()}


def _page_of(table: "ViewTable", page: int) -> TablePage:
    from vault_views import NAME_THIS, flat_table, remarks

    columns, rows = flat_table(table)
    start = (page - 1) * PAGE_ROWS
    end = start + PAGE_ROWS
    as_if_whole = table.model_copy(update={"truncated": False})  # the later pages have the rest
    said = [remark.replace(NAME_THIS, _CHOOSE_THIS) for remark in remarks(as_if_whole)]
    return TablePage(columns, rows[start:end], said, page, first=start + 1, has_more=end < table.total_rows)


def _notes_with_rows(request: PageRequest, given: dict[str, Any], notes: list[str]) -> list[str]:
    """Some of the notes from which a view is not empty: as many as a moment's trying finds."""
    from vault_views import run_view

    deadline = time.monotonic() + _TRIED_SECONDS
    found: list[str] = []
    for note in notes:
        if time.monotonic() > deadline or len(found) == _NOTES_WITH_ROWS:
            break
        from_there: dict[str, Any] = {**given, "this": note}
        with suppress(BadUserInput):
            if run_view(request.shared.memory, **from_there, limit=1).total_rows:
                found.append(note)
    return found


def _most_linked(request: PageRequest) -> list[str]:
    """The notes to offer as the one that a view stands in. Such a view mostly lists what links to that note."""

    def find() -> list[str]:
        with request.shared.memory.snapshot() as snapshot:
            return most_linked_notes(snapshot, _OFFERED_NOTES)

    return request.shared.cached("most linked", find)
