"""The first page, the history, and the pack that is drafted for a vault without types."""

from starlette.responses import Response

from index_store.reads import findings
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest
from ontovault.workbench.desk import BRIEF_SECONDS
from ontovault.workbench.names import Titles, titles_of
from ontovault.workbench.visit import Visit, redirect
from pipelines.stored_pack import store_pack
from recall import Changes

_LATEST = 8
_PAGE_CHANGES = 100
_ERRORS = [kind for kind, found in findings.KINDS.items() if found.severity == "error"]


def overview(visit: Visit) -> Response:
    desk = visit.desk
    if not any(filled.total for filled in desk.types()) and desk.awaits_packs():
        return visit.page("loading.html")
    with desk.memory.snapshot() as snapshot:
        publication, errors = snapshot.publication, findings.count(snapshot, _ERRORS)
    latest = desk.memory.changes(limit=_LATEST)
    return visit.page(
        "overview.html",
        publication=publication,
        types=[filled for filled in desk.types() if filled.total],
        queue=desk.waiting(),
        errors=errors,
        changes=latest,
        titles=_titles(visit, latest),
        catalog=publication.catalog,
    )


def changes(visit: Visit) -> Response:
    page, since = visit.number("page") or 1, visit.query.get("since") or None
    found = visit.desk.memory.changes(since=since, limit=_PAGE_CHANGES, offset=(page - 1) * _PAGE_CHANGES)
    context = {"titles": _titles(visit, found), "catalog": visit.desk.catalog}
    return visit.page("changes.html", changes=found, page=page, since=since, **context)


def draft(visit: Visit) -> Response:
    from pipelines.drafting import preview_draft

    try:
        preview = visit.desk.kept("draft", lambda: preview_draft(visit.desk.locations))
    except BadUserInput as error:
        return visit.page("draft.html", preview=None, problem=str(error))
    return visit.page("draft.html", preview=preview, version=digest(preview.text), problem=None)


def activate(visit: Visit) -> Response:
    from pipelines.drafting import DRAFT_NAME, preview_draft

    desk = visit.desk
    if any(filled.total for filled in desk.types()):
        raise BadUserInput("The vault has types by now, which the draft would replace. Go back to the overview.")
    preview = desk.kept("draft", lambda: preview_draft(desk.locations))
    if visit.form.get("version") != digest(preview.text):
        changed = "The notes have changed, and so has the draft. Look at it again."
        return visit.page("draft.html", 409, preview=preview, version=digest(preview.text), problem=changed)
    store_pack(desk.locations, DRAFT_NAME, preview.text, suffix=".yaml", alone=True)
    desk.publish(BRIEF_SECONDS)
    return redirect("/")


def _titles(visit: Visit, found: Changes) -> Titles:
    return titles_of(visit.desk, ((change.entity_type, change.entity_id) for change in found.changes))
