"""What the learner reads of each entity. It is costly, and knows no answers, so it is cached for each field."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import tee
from typing import NamedTuple

from extractors import learned
from index_store.cache import Cache, Result, StageKey
from ontology_packs.catalog import Catalog, EntityType, catalog_from_document
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.runtime.workers import Workers, batched
from pipelines.stages import versions
from pipelines.stages.method import EntityFile, Gap, Method, StagedEntity

FEATURES = StageKey("features", versions.LEARNER.version)
_COST = 3  # of a character, against one that is only parsed


class _Task(NamedTuple):
    """One entity, for a worker."""

    type_name: str
    keys: dict[str, str]  # by name, the cache's key for each field that lacks its features
    documents: list[learned.Document]


def learned_fields(entity_type: EntityType) -> list[Field]:
    return [field for field in entity_type.fields.values() if field.spec.learn and field is not entity_type.id_field]


def learned_types(catalog: Catalog) -> list[EntityType]:
    return [entity_type for entity_type in catalog if learned_fields(entity_type)]


def read_by_model(files: list[EntityFile]) -> list[EntityFile]:
    return [entry for entry in files if entry.role != "mention"]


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

    def field_key(self, field: Field) -> str:
        return self._field_keys[field]

    def of(self, entity: StagedEntity, field: Field) -> bytes:
        """Those of an entity that `made_for` has given back."""
        [features] = self._cache.results(FEATURES, [self.key(entity, field)]).values()
        return features

    def documents(self, files: list[EntityFile]) -> list[learned.Document]:
        return [
            learned.Document(entry.note, [item for item in entry.evidence if item.method in self._feeding])
            for entry in read_by_model(files)
        ]

    def made_for(self, gaps: Iterable[Gap], workers: Workers, *, heavy: bool) -> Iterator[Gap]:
        """Gives each entity back once its features are in the cache."""
        batches, again = tee(batched(gaps, lambda gap: _COST * sum(len(entry.note.text) for entry in gap.files)))
        work = partial(_featurize, self._catalog.document)
        for results in workers.map(work, map(self._tasks, batches), heavy=heavy):
            self._cache.save(FEATURES, results)
            yield from next(again)

    def _tasks(self, gaps: list[Gap]) -> list[_Task]:
        tasks = []
        for gap in gaps:
            keys = {field.name: self.key(gap.entity, field) for field in learned_fields(gap.entity_type)}
            done = self._cache.inputs_with_result(FEATURES, keys.values())
            if lacking := {name: key for name, key in keys.items() if key not in done}:
                tasks.append(_Task(gap.entity_type.name, lacking, self.documents(gap.files)))
        return tasks


def _featurize(packs: str, tasks: list[_Task]) -> list[Result]:
    """Runs in a worker."""
    results = []
    for task in tasks:
        entity_type = catalog_from_document(packs).types[task.type_name]
        by_field = learned.featurize(entity_type, [entity_type.fields[name] for name in task.keys], task.documents)
        results += [Result(task.keys[name], True, features) for name, features in by_field.items()]
    return results
