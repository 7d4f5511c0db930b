"""Running the prose methods where a run would not: on one sentence, and the LLM on entities whose values are known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from extractors import learned
from extractors.evidence import Extraction
from extractors.parsing.parser import parse_note
from index_store.accuracy.scores import KnownValue, Said, StoredScore, known_values, score
from index_store.disk.locations import Locations
from index_store.generation.snapshot import Snapshot
from index_store.stores.cache import Cache, open_cache
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from pipelines.runtime.runner import Runner
from pipelines.stages.extracting.declaration import EntityFile, Filling, UnfilledEntity
from pipelines.stages.extracting.entity_files import files_of, staged_entities
from pipelines.stages.learning.guessing import guess_field
from pipelines.stages.learning.models import stored_models
from pipelines.stages.methods import LLM, quick_methods
from pipelines.stages.reading.encoding import as_result, decode_extraction, merged_extraction
from pipelines.stages.recipe import Recipe

_Examples = dict[tuple[EntityType, Field], dict[str, KnownValue]]  # by field, and then by entity


def try_sentence(locations: Locations | None, entity_type: EntityType, field: Field, sentence: str) -> Extraction:
    """What the quick methods find for a field in a sentence, and what they pass over.

    With `locations`, the field's model in that index reads it too, if they find nothing.
    """
    note = parse_note(sentence.encode(errors="replace"))
    results = [
        as_result(method.name, "", method.extract(note, entity_type), note).encoded for method in quick_methods()
    ]
    found = merged_extraction(None, results)
    has_value = any(item.field == field.name for item in found.evidence)
    if locations and field.spec.learn and not has_value:
        guessed = _guess(locations, entity_type, field, learned.Document(note, found.evidence))
        if guessed is not None:
            results.append(as_result(learned.METHOD, "", guessed, note).encoded)
            found = merged_extraction(None, results)
    return Extraction(
        [item for item in found.evidence if item.field == field.name],
        passed_over=[item for item in found.passed_over if item.field == field.name and item.reason],
    )


def _guess(
    locations: Locations, entity_type: EntityType, field: Field, document: learned.Document
) -> Extraction | None:
    """What the field's model makes of a document. None if the index has no such model."""
    if not locations.cache.exists():
        return None
    with open_cache(locations) as cache:
        trained = stored_models(cache).get(f"{entity_type.name}.{field.name}")
    if not trained:
        return None
    guessed = Extraction()
    features = learned.featurize(entity_type, [field], [document])[field.name]
    guess_field(field, trained.model, features, [document], [guessed])
    return guessed


def score_llm(
    recipe: Recipe, runner: Runner, snapshot: Snapshot, fields: Sequence[tuple[EntityType, Field]]
) -> Iterator[tuple[EntityType, Field, StoredScore]]:
    """The LLM's score on each of these fields that it reads and that has known values.

    A run asks only about empty fields. This asks about the known ones, within --llm-max-calls.
    """
    known: _Examples = {}
    for owner, field in fields:
        if LLM.reads(owner, field) and (examples := known_values(snapshot, owner, field)):
            known[owner, field] = examples
    # By type and field, and then by entity.
    said: defaultdict[tuple[str, str], dict[str, list[Said]]] = defaultdict(lambda: defaultdict(list))
    unanswered: set[tuple[str, str]] = set()  # each entity's type and id

    def save(unfilled: UnfilledEntity, entry: EntityFile, found: Extraction) -> None:
        type_name = unfilled.entity_type.name
        entity_id = unfilled.entity.entity_id
        result = as_result(LLM.name, "", found, entry.note)
        if not result.is_final:
            unanswered.add((type_name, entity_id))
        for item in decode_extraction(result.encoded).evidence:
            said[type_name, item.field][entity_id].append(
                Said(item.value, entry.file.path, item.line, item.quote, item.page)
            )

    with open_cache(snapshot.locations) as cache:
        filling = Filling(snapshot.locations, recipe, cache, runner, [])
        LLM.fill(filling, _as_if_unfilled(cache, snapshot.catalog, known), save)
    for (owner, field), examples in known.items():
        answered = {name: example for name, example in examples.items() if (owner.name, name) not in unanswered}
        yield owner, field, score(LLM.name, field, answered, said[owner.name, field.name])


def _as_if_unfilled(cache: Cache, catalog: Catalog, known: _Examples) -> Iterator[UnfilledEntity]:
    """Each entity that has a known value, with those fields as the ones to ask about."""
    by_type: defaultdict[EntityType, dict[Field, set[str]]] = defaultdict(dict)
    for (owner, field), examples in known.items():
        by_type[owner][field] = set(examples)
    for owner, ids_by_field in by_type.items():
        for entity in staged_entities(cache, owner.name, set().union(*ids_by_field.values())):
            if files := files_of(cache, catalog, entity, []):
                fields = [field for field, ids in ids_by_field.items() if entity.entity_id in ids]
                yield UnfilledEntity(owner, entity, files, fields)
