"""What all pages share while the server runs."""

from collections.abc import Callable
from threading import Thread
from typing import Any, NamedTuple, TypeVar, cast

from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Snapshot
from index_store.reads import review_queue, statistics
from index_store.stewardship.decisions import Decision
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.errors import OntovaultError
from ontology_packs.loading import load_catalog
from ontology_packs.names import digest
from ontovault.serving.service import Service
from ontovault.workbench.pictures import Pictures
from pipelines.runtime.progress import Task
from recall import Description, Recall

Cached = TypeVar("Cached")
FieldKey = tuple[str, str, str]  # a type, an entity's id and a field

WAIT_SECONDS = 8  # for a publication that the next page should show
BRIEF_SECONDS = 2  # where the next page can say that it is waiting
_MENU_SECONDS = 0.03
_BRIEF_TASK = 30  # items, which are done before anyone could read of them


class TypeCoverage(NamedTuple):
    """A type, and for each field how many entities are in each state."""

    owner: EntityType
    total: int
    fields: dict[str, dict[str, int]]

    @property
    def states(self) -> list[str]:
        return list({state for counts in self.fields.values() for state in counts})

    @property
    def usual_confidence(self) -> str | None:
        """INFERRED for a type that is mostly read from prose, whose table would be empty at the default."""
        inferred = sum(counts.get("INFERRED", 0) for counts in self.fields.values())
        declared = sum(counts.get("EXTRACTED", 0) for counts in self.fields.values())
        return "INFERRED" if inferred > declared else None


class QueueCount(NamedTuple):
    reason: str
    entity_type: str
    field: str
    items: int


class Activity(NamedTuple):
    """What the indexer is doing, as the top of every page shows it."""

    version: str  # of what is published, and empty before anything is
    tasks: list[Task]
    is_busy: bool
    failure: str | None


class _Entry(NamedTuple):
    version: str  # of the publication that it was computed for
    value: Any


class SharedState:
    """The served vault, the decisions that were made in this workbench, and a cache of what pages work out."""

    def __init__(self, service: Service, *, may_decide: bool, by: str | None = None) -> None:
        self.service = service
        self.may_decide = may_decide
        self.by = by  # who decides, unless a name was given on signing in
        self.locations = service.locations
        self.pictures = Pictures(service.locations)
        self.decisions: dict[str, Decision] = {}  # that were made here, by id
        self.unpublished: dict[FieldKey, int] = {}  # the fields just decided, each with the watcher's ticket
        self._cache: dict[str, _Entry] = {}
        self._describing: Thread | None = None

    @property
    def memory(self) -> Recall:
        return self.service.memory

    @property
    def catalog(self) -> Catalog:
        with self.memory.snapshot() as snapshot:
            return snapshot.catalog

    def cached(self, name: str, compute: Callable[[], Cached]) -> Cached:
        """What `compute` gives. Under one name it is called once for each publication."""
        version = self._published_version()
        entry = self._cache.get(name)
        if entry is None or entry.version != version:
            entry = _Entry(version, compute())
            self._cache[name] = entry
        return cast(Cached, entry.value)

    def type_coverages(self) -> list[TypeCoverage]:
        """Every type with how well its fields are filled, the one with most entities first."""

        def count() -> list[TypeCoverage]:
            with self.memory.snapshot() as snapshot:
                coverages = [_coverage_of(snapshot, owner) for owner in snapshot.catalog]
            return sorted(coverages, key=lambda coverage: -coverage.total)

        return self.cached("types", count)

    def types_in_use(self) -> list[TypeCoverage]:
        """The types that have entities."""
        return [coverage for coverage in self.type_coverages() if coverage.total]

    def queue_counts(self) -> list[QueueCount]:
        """How many items wait for review, by reason, type and field. The most pressing come first."""

        def count() -> list[QueueCount]:
            with self.memory.snapshot() as snapshot:
                return [QueueCount(*row) for row in review_queue.queue_counts(snapshot)]

        return self.cached("queue counts", count)

    def description(self) -> Description:
        """The vault's properties, tags and folders, for menus.

        Only the first call waits for it. Later it is renewed in the background, so in a large vault it may lag.
        """
        if "description" not in self._cache:
            return self._renew_description()
        if self._describing is None or not self._describing.is_alive():
            describing = Thread(target=self._renew_description, daemon=True)
            describing.start()
            self._describing = describing
        self._describing.join(_MENU_SECONDS)
        return cast(Description, self._cache["description"].value)

    def _renew_description(self) -> Description:
        return self.cached("description", self.memory.describe)

    def publish(self, seconds: float = WAIT_SECONDS) -> bool:
        """Has the index catch up, and waits so long at most. Says whether readers now see all that had changed."""
        watcher = self.service.watcher
        return watcher.has_answered(watcher.ask(), seconds) and not watcher.failure

    def awaits_packs(self) -> bool:
        """Whether other packs than the published ones are being indexed."""
        if self.service.watcher.has_answered():
            return False
        return load_catalog(load_settings(self.locations).pack_sources()).document != self.catalog.document

    def activity(self) -> Activity:
        watcher = self.service.watcher
        failure = watcher.failure
        is_busy = watcher.is_working or not watcher.has_answered()
        version = ""
        try:
            if self.service.is_published:
                version = self._published_version()
        except OntovaultError as error:
            failure = str(error)
        tasks = [task for task in list(self.service.progress.tasks) if task.total >= _BRIEF_TASK]
        return Activity(version, tasks, is_busy, failure)

    def _published_version(self) -> str:
        """A text that changes with each publication. The generation would not do: a model can be trained within one."""
        with self.memory.snapshot() as snapshot:
            return digest(snapshot.publication.indexed_at, repr(snapshot.publication.pending))


def _coverage_of(snapshot: Snapshot, owner: EntityType) -> TypeCoverage:
    fields = {}
    for name, counts in statistics.coverage(snapshot, owner).items():
        fields[name] = {state.name: count for state, count in counts.items() if count}
    any_field = next(iter(fields.values()))  # each counts every entity once
    return TypeCoverage(owner, sum(any_field.values()), fields)
