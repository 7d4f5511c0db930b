"""What the screens share while the server runs."""

from collections.abc import Callable
from threading import Thread
from typing import Any, NamedTuple, TypeVar, cast

from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Publication
from index_store.reads.review_queue import queue_counts
from index_store.reads.statistics import coverage
from index_store.stewardship.decisions import Decision
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.errors import OntovaultError
from ontology_packs.loading import load_catalog
from ontology_packs.names import digest
from ontovault.serving.service import Service
from ontovault.workbench.pictures import Pictures
from pipelines.runtime.progress import Task
from recall import Description, Recall

Kept = TypeVar("Kept")
FieldKey = tuple[str, str, str]  # a type, an entity's id and a field

WAIT_SECONDS = 8  # for a publication that the next page should show
BRIEF_SECONDS = 2  # where the next page can say that it is waiting
_MENU_SECONDS = 0.03
_BRIEF_TASK = 30  # items, which are done before anyone could read of them


class Filled(NamedTuple):
    """A type, and for each field how many entities are in each state."""

    owner: EntityType
    total: int
    fields: dict[str, dict[str, int]]

    @property
    def states(self) -> list[str]:
        return list({state for counts in self.fields.values() for state in counts})

    @property
    def usual_confidence(self) -> str | None:
        """A type that is mostly read from prose would show an empty table at the default."""
        inferred, declared = (sum(f.get(state, 0) for f in self.fields.values()) for state in ("INFERRED", "EXTRACTED"))
        return "INFERRED" if inferred > declared else None


class QueueCount(NamedTuple):
    reason: str
    entity_type: str
    field: str
    items: int


class Activity(NamedTuple):
    version: str  # of what is published, and empty before anything is
    tasks: list[Task]
    is_busy: bool
    failure: str | None


class Desk:
    def __init__(self, service: Service, *, may_decide: bool, by: str | None = None) -> None:
        self.service, self.may_decide, self.by = service, may_decide, by
        self.locations = service.locations
        self.pictures = Pictures(service.locations)
        self.made: dict[str, Decision] = {}  # here, by id
        self.unpublished: dict[FieldKey, int] = {}  # with the watcher's ticket
        self._kept: dict[str, tuple[str, Any]] = {}
        self._describing: Thread | None = None

    @property
    def memory(self) -> Recall:
        return self.service.memory

    @property
    def catalog(self) -> Catalog:
        with self.memory.snapshot() as snapshot:
            return snapshot.catalog

    def kept(self, name: str, compute: Callable[[], Kept]) -> Kept:
        """Computed once for each publication."""
        with self.memory.snapshot() as snapshot:
            published = _version(snapshot.publication)
        if self._kept.get(name, ("",))[0] != published:
            self._kept[name] = published, compute()
        return cast(Kept, self._kept[name][1])

    def types(self) -> list[Filled]:
        """The largest first."""

        def count() -> list[Filled]:
            found = []
            with self.memory.snapshot() as snapshot:
                for owner in snapshot.catalog:
                    fields = {
                        name: {state.name: number for state, number in states.items() if number}
                        for name, states in coverage(snapshot, owner).items()
                    }
                    found.append(Filled(owner, sum(next(iter(fields.values())).values()), fields))
            return sorted(found, key=lambda filled: -filled.total)

        return self.kept("types", count)

    def waiting(self) -> list[QueueCount]:
        """The review's items, the most pressing first."""

        def count() -> list[QueueCount]:
            with self.memory.snapshot() as snapshot:
                return [QueueCount(*row) for row in queue_counts(snapshot)]

        return self.kept("waiting", count)

    def description(self) -> Description:
        """For menus, which in a large vault may lag by a moment and so hold up no page."""
        if not (self._describing and self._describing.is_alive()) and "description" in self._kept:
            self._describing = Thread(target=self.kept, args=["description", self.memory.describe], daemon=True)
            self._describing.start()
        if self._describing is None:
            return self.kept("description", self.memory.describe)
        self._describing.join(_MENU_SECONDS)
        return cast(Description, self._kept["description"][1])

    def publish(self, seconds: float = WAIT_SECONDS) -> bool:
        """Whether readers now see all that had changed."""
        watcher = self.service.watcher
        return watcher.has_answered(watcher.ask(), seconds) and not watcher.failure

    def awaits_packs(self) -> bool:
        """Whether other packs than the published ones are being indexed."""
        if self.service.watcher.has_answered():
            return False
        return load_catalog(load_settings(self.locations).pack_sources()).document != self.catalog.document

    def activity(self) -> Activity:
        watcher, version = self.service.watcher, ""
        failure, is_busy = watcher.failure, watcher.is_working or not watcher.has_answered()
        try:
            if self.service.is_published:
                with self.memory.snapshot() as snapshot:
                    version = _version(snapshot.publication)
        except OntovaultError as error:
            failure = str(error)
        tasks = [task for task in list(self.service.progress.tasks) if task.total >= _BRIEF_TASK]
        return Activity(version, tasks, is_busy, failure)


def _version(publication: Publication) -> str:
    """A model can be trained anew within one generation."""
    return digest(publication.indexed_at, repr(publication.pending))
