"""The audit's findings, by kind."""

from starlette.responses import Response

from index_store.reads.browsing import indexed_among
from ontovault.workbench.page_request import PageRequest, redirect
from ontovault.workbench.rendering import url
from recall.inspect.explain import Evidence
from steward_reports.audit import Finding

_PAGE_FINDINGS = 50
_DECIDABLE = (
    "conflict",
    "contradiction",
    "invalid_value",
    "missing_required",
    "stale_decision",
    "unresolved_reference",
)


def audit(request: PageRequest) -> Response:
    memory = request.shared.memory
    kind = request.query.get("kind")
    page = request.number("page") or 1
    found = memory.audit([kind] if kind else [], limit=_PAGE_FINDINGS, offset=(page - 1) * _PAGE_FINDINGS, brief=True)
    if found.unlisted and len(found.counts) == 1:  # broken links alone, which crowd out nothing
        return redirect(url("/audit", kind="broken_link"))
    whole = request.shared.cached("audit", lambda: memory.audit(limit=0)) if kind else found
    with memory.snapshot() as snapshot:
        methods = snapshot.publication.methods
        unread = snapshot.publication.pending.get("attachments")
        indexed = indexed_among(snapshot, (finding.path for finding in found.findings))

    def address(item: Finding | Evidence) -> str | None:
        is_shown = isinstance(item, Evidence) or item.path in indexed
        return url("/note", path=item.path, line=item.line or None) if is_shown else None

    context = {"kind": kind, "page": page, "methods": methods, "address": address, "DECIDABLE": _DECIDABLE}
    return request.page("audit.html", audit=found, whole=whole, unread=unread, **context)
