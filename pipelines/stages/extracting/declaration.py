"""What declares a way of extracting values. Its asset, cache, lineage and place in resolution follow from this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extractors.evidence import Evidence, Extraction
from extractors.note import Note
from extractors.resolution import Role
from index_store.disk.locations import Locations
from index_store.stores.cache import Cache, Member, StagedFile, StageKey
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import State
from ontology_packs.fields import Field
from pipelines.runtime.runner import Runner
from pipelines.stages.outcome import Metadata
from pipelines.stages.recipe import Recipe


class StagedEntity(NamedTuple):
    type_name: str
    entity_id: str
    paths: list[str]
    text_key: str  # changes with its files' text and membership, and not with the pack's fields
    state_key: str  # changes with those too


class EntityFile(NamedTuple):
    file: StagedFile
    note: Note
    evidence: list[Evidence]  # that stronger methods found in it
    role: Role


class UnfilledEntity(NamedTuple):
    """An entity, with the fields that stronger methods left empty."""

    entity_type: EntityType
    entity: StagedEntity
    files: list[EntityFile]  # its notes, and then its attachments
    fields: list[Field]


def _whole(entity_type: EntityType) -> list[EntityType]:
    return [entity_type]


Save = Callable[[UnfilledEntity, EntityFile, Extraction], None]


class Filling(NamedTuple):
    """What a slow method works with."""

    locations: Locations
    recipe: Recipe
    cache: Cache
    runner: Runner
    stronger: Sequence["Method"]


@dataclass(frozen=True, kw_only=True)
class Method:
    """A source of values. This kind alone reads no file of the entity: its values come from a record in the vault."""

    name: str
    rank: int  # of the methods with evidence for a field, the lowest decides
    confidence: State  # of a value that its evidence agrees on
    version: str  # of its code and libraries
    phrase: str  # as in "It is … twice."
    description: str
    guesses: bool = False  # a model runs it, so a new candidate of its own lapses no decision
    feeds_learner: bool = False  # the learner sees where it found values, so it must not read the declared answers
    asset: str = ""  # if not named after it
    kinds: tuple[str, ...] = ("python",)  # Dagster's badges
    reads: Callable[[EntityType, Field], bool] = lambda entity_type, field: True
    is_on: Callable[[Recipe], bool] = lambda recipe: True

    @property
    def stage(self) -> StageKey:
        return StageKey(self.asset or f"{self.name}_values", self.version)

    def reads_type(self, entity_type: EntityType) -> bool:
        return any(self.reads(entity_type, field) for field in entity_type.fields.values())

    def results(self, cache: Cache, catalog: Catalog, members: Sequence[StagedFile]) -> list[list[bytes]]:
        """For each of `Cache.members`, the encoded `Extraction`s that the cache holds of it."""
        return [[] for _ in members]

    def awaited(self, cache: Cache, entity_type: EntityType, members: Sequence[StagedFile]) -> set[Member]:
        """Those of a type's `Cache.members` that are published before this method has read them."""
        return set()

    def key_for(self, entity_type: EntityType) -> str:
        """Changes with all that decides its results for a type, beside the text."""
        return self.version + entity_type.version


@dataclass(frozen=True, kw_only=True)
class QuickMethod(Method):
    """Its input is one file. Publishing waits for it to read the notes."""

    extract: Callable[[Note, EntityType], Extraction]
    # The type cut into parts that are read and cached apart, so that a change to one part leaves the others alone.
    parts: Callable[[EntityType], Sequence[EntityType]] = _whole
    reads_attachments: Callable[[EntityType], bool] = lambda entity_type: True

    def parts_for(self, entity_type: EntityType, *, is_attachment: bool) -> Sequence[EntityType]:
        if is_attachment and not self.reads_attachments(entity_type):
            return []
        return self.parts(entity_type)

    def results(self, cache: Cache, catalog: Catalog, members: Sequence[StagedFile]) -> list[list[bytes]]:
        keys = [self.result_keys(catalog, file) for file in members]
        found = cache.results(self.stage, (key for of_file in keys for key in of_file))
        return [[found[key] for key in of_file if key in found] for of_file in keys]

    def result_keys(self, catalog: Catalog, file: StagedFile) -> dict[str, int]:
        """The cache's key for each part of the file's type, with the part's position."""
        entity_type = catalog.types.get(file.type_name or "")
        if not (entity_type and file.text_hash):
            return {}
        parts = self.parts_for(entity_type, is_attachment=file.is_attachment)
        return {file.text_hash + part.version: position for position, part in enumerate(parts)}

    def key_for(self, entity_type: EntityType) -> str:
        return self.version + "".join(part.version for part in self.parts(entity_type))


@dataclass(frozen=True, kw_only=True)
class SlowMethod(Method):
    """Its input is a whole entity, of which it fills what stronger methods left empty. Its values follow later."""

    fill: Callable[[Filling, Iterable[UnfilledEntity], Save], Metadata]  # saves a result for each file
    pending_note: str  # tells a reader of the work that is left; it may have a place for `{count}` files
    needs: tuple[str, ...] = ()  # the assets that it reads beside those of the stronger methods
    # Whether it can read these few short entities in a moment, so that an edit is published with its values.
    can_fill_early: Callable[[Cache, list[StagedEntity]], bool] | None = None
    is_costly: bool = False  # what it leaves undone waits for the next change, and is not tried again by itself
    # Such as its model, and None while it has none. Results of another variant serve until they are replaced.
    variant: Callable[[Recipe, Cache], str | None] = lambda recipe, cache: "1"

    def results(self, cache: Cache, catalog: Catalog, members: Sequence[StagedFile]) -> list[list[bytes]]:
        found = cache.slow_results(self.stage, (file.path for file in members))
        return [[found[file.member]] if file.member in found else [] for file in members]

    def awaited(self, cache: Cache, entity_type: EntityType, members: Sequence[StagedFile]) -> set[Member]:
        if not self.reads_type(entity_type):
            return set()
        done = cache.slow_results(self.stage, (file.path for file in members))
        return {file.member for file in members if file.text_hash and file.member not in done}


def quick_among(methods: Iterable[Method]) -> list[QuickMethod]:
    return [method for method in methods if isinstance(method, QuickMethod)]


def slow_among(methods: Iterable[Method]) -> list[SlowMethod]:
    return [method for method in methods if isinstance(method, SlowMethod)]


def stronger_than(method: Method, methods: Iterable[Method]) -> list[Method]:
    return [other for other in methods if other.rank < method.rank]
