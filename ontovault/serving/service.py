"""A vault being served: its reader, its editor, and the thread that keeps its index fresh."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING, Any

from index_store.disk.locations import Locations
from index_store.disk.settings import load_settings
from index_store.generation.snapshot import last_publication
from ontology_packs.catalog import Catalog
from ontology_packs.errors import BadUserInput, IndexMissing, OntovaultError
from ontology_packs.loading import load_catalog
from pipelines.runtime.progress import TaskBoard
from pipelines.runtime.runner import Runner
from pipelines.stages.run import Run
from pipelines.stored_pack import store_pack
from pipelines.watch import Watcher
from recall import Recall

if TYPE_CHECKING:
    from ontovault.actions.editing.editor import Editor
    from ontovault.actions.reading.agent import AgentReader

FIRST_INDEX_SECONDS = 20  # how long a call waits for the first index before it says so
_STOP_SECONDS = 5
_POLL_SECONDS = 0.1


class Service:
    def __init__(
        self,
        locations: Locations,
        say: Callable[[str], None],
        *,
        allow_writes: bool = False,
        allow_proposals: bool = False,
        over_http: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """`options` are those of `ontovault index`."""
        locations.require_vault()
        self.locations = locations
        self.say = say
        self.allow_writes = allow_writes
        self.allow_proposals = allow_proposals or allow_writes
        self._over_http = over_http
        self._reader: AgentReader | None = None
        self.progress = TaskBoard(say)
        self._runner = Runner(self.progress)
        self.watcher = Watcher(Run(locations, self._runner), options=options)
        self._memory = Recall(locations)
        self._is_published = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keeps the index fresh in the background, for as long as the block lasts."""
        if not self.locations.database.exists():
            self.say("There is no index yet, so one is being built in the background.")
        watching = Thread(target=self.watcher.run, daemon=True)
        watching.start()
        try:
            yield
        finally:
            self.watcher.stop()
            watching.join(_STOP_SECONDS)
            with closing(self._runner.workers):
                self._memory.close()

    @property
    def memory(self) -> Recall:
        """The reader of the index. It waits a while for a first index."""
        self._await_index()
        return self._memory

    @property
    def is_published(self) -> bool:
        self._is_published = self._is_published or last_publication(self.locations) is not None
        return self._is_published

    def _await_index(self) -> None:
        deadline = time.monotonic() + FIRST_INDEX_SECONDS
        while not self.is_published:
            if failure := self.watcher.failure:
                raise OntovaultError(f"The index could not be built. {failure}")
            if time.monotonic() > deadline:
                raise IndexMissing("The index is still being built, and gives no partial answers. Try again shortly.")
            time.sleep(_POLL_SECONDS)

    @property
    def editor(self) -> "Editor":
        self._require_writes()
        self._await_index()
        return self._editor

    @cached_property
    def _editor(self) -> "Editor":
        from ontovault.actions.editing.editor import Editor

        return Editor(self.locations, self.watcher.refresh)

    @property
    def reader(self) -> "AgentReader":
        from ontovault.actions.reading.agent import AgentReader

        if not self.allow_proposals:
            raise BadUserInput("This server only reads. Start it with --allow-proposals.")
        memory = self.memory
        self._reader = self._reader or AgentReader(memory, self.watcher.refresh, is_one_agent=not self._over_http)
        return self._reader

    def catalog(self) -> Catalog:
        """The published types, or before there is an index those of the active packs."""
        with suppress(OntovaultError):
            if publication := last_publication(self.locations):
                return publication.catalog
        return load_catalog(load_settings(self.locations).pack_sources())

    def set_schema(self, name: str, schema: Any) -> None:
        """Stores and activates a pack, or with None takes it away.

        Notes are never changed: the audit reports those that no longer conform.
        """
        self._require_writes()
        text = schema if isinstance(schema, str | None) else json.dumps(schema, indent=1)
        store_pack(self.locations, name, text)
        self.watcher.refresh()

    def _require_writes(self) -> None:
        if not self.allow_writes:
            raise BadUserInput("This server only reads. Start it with --allow-writes.")
