"""What stands beside an entity's fields: one of its files, as text or as the picture of a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from index_store.generation.snapshot import Snapshot
from index_store.reads.browsing import is_decisions_file
from ontology_packs.errors import BadUserInput
from ontovault.workbench.deciding import files_of
from ontovault.workbench.page_request import PageRequest
from ontovault.workbench.rendering import url
from ontovault.workbench.shared_state import SharedState
from ontovault.workbench.source import Cited, Mark, MarkedLine, MarkedText
from ontovault.workbench.wording import labels
from recall import Explanation


@dataclass
class Pane:
    """One file at one place, with the marks of an entity's values."""

    source: MarkedText
    files: list[str]
    marks: list[Mark]
    subject: dict[str, str | None]  # the entity and field, as an address has them
    line: int | None
    page: int | None
    as_text: bool

    def url(self, route: str | None = None, **changes: Any) -> str:
        place = {"path": self.source.path, "line": self.line, "page": self.page, "as": "text" if self.as_text else None}
        own_route = "/entity" if self.subject else "/note"
        return url(route or own_route, **self.subject | place | changes)

    @property
    def picture_url(self) -> str:
        return url("/page.png", path=self.source.path, page=self.page, v=self.source.version)

    @property
    def anchor(self) -> int:
        """The line at which the pane opens."""
        if self.line:
            return self.line
        return self.source.line_of_page(self.page) if self.page else 1

    @property
    def window(self) -> range:
        return self.source.window(self.anchor)

    @property
    def lines(self) -> list[MarkedLine]:
        return self.source.lines(self.window, self.marks)


def asked_pane(request: PageRequest, entity: Explanation | None, field: str | None = None) -> Pane:
    """The pane at the file, line and page that the address gives."""
    path = request.query.get("path")
    as_text = request.query.get("as") == "text"
    return pane_of(request.shared, entity, field, path, request.number("line"), request.number("page"), as_text=as_text)


def pane_of(
    shared: SharedState,
    entity: Explanation | None,
    field: str | None,
    path: str | None = None,
    line: int | None = None,
    page: int | None = None,
    *,
    as_text: bool = False,
) -> Pane:
    """The pane at a place. Without one, it opens where the field is first stated, or else at the entity's own file."""
    with shared.memory.snapshot() as snapshot:
        names = labels(snapshot.catalog.types[entity.entity_type]) if entity else {}
        cited = [(names.get(name, name), name == field, item) for name, item in _cited(entity, field)]
        if entity and path and _holds_decisions(snapshot, entity, path):
            path = line = page = None
        if entity and not path:
            path = entity.path
            if first := next((item for _, is_focus, item in cited if is_focus), None):
                path = first.path
                line = first.line
                page = first.page
        source = MarkedText.of(snapshot, path or "")
    if pages := len(source.page_starts):
        page = page or source.page_of_line(line or 1)
        if page > pages:
            raise BadUserInput(f"There is no page {page}: {source.path} has {pages}.")
    subject = {"id": f"{entity.entity_type}:{entity.entity_id}", "field": field} if entity else {}
    files = files_of(entity) if entity else [source.path]
    return Pane(source, files, source.marks(cited), subject, line, page if pages else None, as_text)


def _holds_decisions(snapshot: Snapshot, entity: Explanation, path: str) -> bool:
    """Whether the path is a file of decisions. A typed value has its place there, and no pane shows that."""
    return is_decisions_file(snapshot, entity.entity_type, entity.entity_id, path)


def _cited(entity: Explanation | None, focus: str | None) -> Iterator[tuple[str, Cited]]:
    """What to mark, with its field's name: all evidence, and for the field in focus what was passed over."""
    if entity is None:
        return
    for name, field in entity.fields.items():
        for item in field.evidence:
            if item.quote and not item.rejected:
                yield name, item
        if name == focus:
            for mention in field.passed_over or ():
                if mention.value is not None or not field.evidence:
                    yield name, mention
