"""The documents in the index. They have no properties, so no list of notes holds them."""

from starlette.responses import Response

from index_store.reads.browsing import listed_attachments
from ontovault.workbench.page_request import PageRequest
from ontovault.workbench.question import Question

_PAGE_ROWS = 100
_READ = {"whole": "In full", "partly": "In part", "pending": "Not yet", "unreadable": "It cannot be read"}


def documents(request: PageRequest) -> Response:
    page = request.number("page") or 1
    offset = (page - 1) * _PAGE_ROWS
    with request.shared.memory.snapshot() as snapshot:
        rows = listed_attachments(snapshot, _PAGE_ROWS, offset)
        total = sum(snapshot.publication.attachments.values())
    return request.page(
        "ask_documents.html",
        rows=[(path, _READ[state]) for path, state in rows],
        documents=total,
        page=page,
        has_more=offset + len(rows) < total,
        types=request.shared.types_in_use(),
        question=Question(),
    )
