"""What the learner reads of each entity. It is costly, and knows no answers, so it is cached for each field."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from extractors import learned
from index_store.stores.cache import Cache, CachedResult, StageKey
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.runtime.workers import batched
from pipelines.stages import versions
from pipelines.stages.extracting.declaration import EntityFile, Method, StagedEntity, UnfilledEntity
from pipelines.stages.extracting.entity_files import staged_entities

FEATURES = StageKey("features", versions.LEARNER.version)
HEAVY_ENTITIES = 40  # from which the workers pay
_COST = 3  # of a character, against one that is only parsed
_SPARE = "spare features"  # how many more may be saved before those that no entity needs are forgotten
_SPARE_SHARE = 0.1  # of those that are needed


class FeatureTask(NamedTuple):
    """One entity, for a worker."""

    type_name: str
    documents: list[learned.Document]
    keys: dict[str, str]  # the cache's key for each field whose features are wanted, by the field's name
    cached: dict[str, bytes]  # those that the cache has, by key

    def make_missing(self, catalog: Catalog) -> dict[str, bytes]:
        """The features that the cache lacks, by key."""
        entity_type = catalog.types[self.type_name]
        fields = [entity_type.fields[name] for name, key in self.keys.items() if key not in self.cached]
        if not fields:
            return {}
        by_name = learned.featurize(entity_type, fields, self.documents)
        return {self.keys[name]: features for name, features in by_name.items()}


def learned_fields(entity_type: EntityType) -> list[Field]:
    return [field for field in entity_type.fields.values() if field.spec.learn and field is not entity_type.id_field]


def learned_types(catalog: Catalog) -> list[EntityType]:
    return [entity_type for entity_type in catalog if learned_fields(entity_type)]


def read_by_model(files: list[EntityFile]) -> list[EntityFile]:
    return [file for file in files if file.role != "mention"]


def in_batches(entities: Iterable[UnfilledEntity]) -> Iterator[list[UnfilledEntity]]:
    """Each is about as much work as a batch of notes to parse."""
    return batched(entities, lambda entity: _COST * sum(len(file.note.text) for file in entity.files))


class Features:
    """The features in the cache. Their key covers the text, the field, and the methods that feed the learner."""

    def __init__(self, cache: Cache, catalog: Catalog, methods: Sequence[Method]) -> None:
        self._cache = cache
        self._catalog = catalog
        feeding = [method for method in methods if method.feeds_learner]
        self._feeding = {method.name for method in feeding}
        self._field_keys = {
            field: digest(owner.with_fields([field]).version, *(method.key_for(owner) for method in feeding))
            for owner in catalog
            for field in learned_fields(owner)
        }

    def key(self, entity: StagedEntity, field: Field) -> str:
        return entity.text_key + self._field_keys[field]

    @property
    def version(self) -> str:
        """Of all that decides the features beside the text."""
        return digest(*self._field_keys.values())

    def field_key(self, field: Field) -> str:
        return self._field_keys[field]

    def of(self, entity: StagedEntity, field: Field) -> bytes:
        """An entity's features, once they are saved."""
        [features] = self._cache.results(FEATURES, [self.key(entity, field)]).values()
        return features

    def documents(self, files: list[EntityFile]) -> list[learned.Document]:
        return [
            learned.Document(file.note, [item for item in file.evidence if item.method in self._feeding])
            for file in read_by_model(files)
        ]

    def task(self, entity: StagedEntity, files: list[EntityFile], fields: Sequence[Field]) -> FeatureTask:
        keys = {field.name: self.key(entity, field) for field in fields}
        cached = self._cache.results(FEATURES, keys.values())
        return FeatureTask(entity.type_name, self.documents(files), keys, cached)

    def save(self, by_key: dict[str, bytes]) -> None:
        if not by_key:
            return
        with self._cache.transaction():
            self._cache.save(FEATURES, [CachedResult(key, True, features) for key, features in by_key.items()])
            self._cache.set_state(_SPARE, (self._cache.state(_SPARE) or 0) - len(by_key))

    def forget_unneeded(self) -> None:
        """Only once they have grown by a tenth, since it takes a look at every entity."""
        if (self._cache.state(_SPARE) or 0) >= 0:
            return
        needed = [
            self.key(entity, field)
            for owner in learned_types(self._catalog)
            for entity in staged_entities(self._cache, owner.name, self._cache.entity_ids(owner.name))
            for field in learned_fields(owner)
        ]
        with self._cache.transaction():
            self._cache.keep_only(FEATURES, needed)
            # Those that are yet to be made are no growth.
            unmade = len(needed) - len(self._cache.inputs_with_result(FEATURES, needed))
            self._cache.set_state(_SPARE, unmade + int(_SPARE_SHARE * len(needed)))
