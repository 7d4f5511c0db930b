"""The first page, the history, and the pack that is drafted for a vault without types."""

from starlette.responses import Response

from index_store.reads import findings
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest
from ontovault.workbench.names import Titles, titles_of
from ontovault.workbench.page_request import PageRequest, redirect
from ontovault.workbench.shared_state import BRIEF_SECONDS
from pipelines.stored_pack import store_pack
from recall import Changes

_LATEST = 8
_PAGE_CHANGES = 100
_ERRORS = [kind for kind, found in findings.KINDS.items() if found.severity == "error"]


def overview(request: PageRequest) -> Response:
    shared = request.shared
    if not shared.types_in_use() and shared.awaits_packs():
        return request.page("loading.html")
    with shared.memory.snapshot() as snapshot:
        publication = snapshot.publication
        errors = findings.count(snapshot, _ERRORS)
    latest = shared.memory.changes(limit=_LATEST)
    return request.page(
        "overview.html",
        publication=publication,
        types=shared.types_in_use(),
        queue=shared.queue_counts(),
        errors=errors,
        changes=latest,
        titles=_titles(request, latest),
        catalog=publication.catalog,
    )


def changes(request: PageRequest) -> Response:
    page = request.number("page") or 1
    since = request.query.get("since") or None
    found = request.shared.memory.changes(since=since, limit=_PAGE_CHANGES, offset=(page - 1) * _PAGE_CHANGES)
    context = {"titles": _titles(request, found), "catalog": request.shared.catalog}
    return request.page("changes.html", changes=found, page=page, since=since, **context)


def draft(request: PageRequest) -> Response:
    from pipelines.drafting import preview_draft

    try:
        preview = request.shared.cached("draft", lambda: preview_draft(request.shared.locations))
    except BadUserInput as error:
        return request.page("draft.html", preview=None, problem=str(error))
    return request.page("draft.html", preview=preview, version=digest(preview.text), problem=None)


def activate(request: PageRequest) -> Response:
    """Makes the drafted pack the active one, if it is still as it was shown."""
    from pipelines.drafting import DRAFT_NAME, preview_draft

    shared = request.shared
    if shared.types_in_use():
        raise BadUserInput("The vault has types by now, which the draft would replace. Go back to the overview.")
    preview = shared.cached("draft", lambda: preview_draft(shared.locations))
    if request.form.get("version") != digest(preview.text):
        changed = "The notes have changed, and so has the draft. Look at it again."
        return request.page("draft.html", 409, preview=preview, version=digest(preview.text), problem=changed)
    store_pack(shared.locations, DRAFT_NAME, preview.text, suffix=".yaml", alone=True)
    shared.publish(BRIEF_SECONDS)
    return redirect("/")


def _titles(request: PageRequest, found: Changes) -> Titles:
    return titles_of(request.shared, ((change.entity_type, change.entity_id) for change in found.changes))
