"""What the stages of a run share. It is the assets' one resource."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING

from index_store.listing import Listing
from index_store.locks import locked
from index_store.place import Place
from index_store.settings import Settings
from index_store.sql import storage_errors
from index_store.stages import Stages, open_stages
from pipelines.progress import Progress
from pipelines.recipe import effective_settings
from pipelines.reports import Report
from pipelines.workers import Workers

if TYPE_CHECKING:
    from ontology_packs.catalog import Catalog
    from pipelines.reading import Reading


@dataclass
class Indexer:
    place: Place
    progress: Progress = field(default_factory=Progress)
    workers: Workers = field(default_factory=Workers)
    rebuild: bool = False
    verify: bool = False  # read every note, whatever its size and times say
    llm: bool | None = None
    llm_key: str | None = field(default=None, repr=False)
    listing: Listing | None = None  # if the caller has just made one
    reading: "Reading | None" = None  # if the caller has started it
    stop: Event = field(default_factory=Event)  # asks a long embedding to end early
    report: Report = field(default_factory=Report)

    def settings(self) -> Settings:
        return effective_settings(self.place, self.llm)

    def warn(self, message: str) -> None:
        self.report.warnings.append(message)
        self.progress.say(message)

    @contextmanager
    def step(self) -> Iterator["Step"]:
        """The settings are read under the lock, since another writer may have changed them."""
        from ontology_packs.loading import load_catalog

        with (
            storage_errors(self.place.index),
            locked(self.place, "indexing", self.progress.say),
            open_stages(self.place) as stages,
        ):
            settings = self.settings()
            yield Step(self, settings, load_catalog(settings.pack_sources()), stages)


@dataclass(frozen=True)
class Step:
    indexer: Indexer
    settings: Settings
    catalog: "Catalog"
    stages: Stages
