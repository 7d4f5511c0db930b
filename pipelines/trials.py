"""Running the prose methods where a run would not: on one sentence, and the LLM on entities whose values are known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from extractors import learned
from extractors.evidence import Extraction
from extractors.parsing.parser import parse_note
from index_store.accuracy.scores import Said, StoredScore, known_values, score
from index_store.disk.locations import Locations
from index_store.generation.snapshot import Snapshot
from index_store.stores.cache import open_cache
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field
from pipelines.runtime.runner import Runner
from pipelines.stages.extracting.declaration import EntityFile, Filling, UnfilledEntity
from pipelines.stages.extracting.entity_files import files_of, staged_entities
from pipelines.stages.learning.guessing import guess_field
from pipelines.stages.learning.models import stored_models
from pipelines.stages.methods import LLM, quick_methods
from pipelines.stages.reading.encoding import as_result, decode_extraction, merged_extraction
from pipelines.stages.recipe import Recipe


def try_sentence(locations: Locations | None, entity_type: EntityType, field: Field, sentence: str) -> Extraction:
    """With `locations`, the field's model in that index reads it too."""
    note = parse_note(sentence.encode(errors="replace"))
    results = [as_result(m.name, "", m.extract(note, entity_type), note).encoded for m in quick_methods()]
    found = merged_extraction(None, results)
    if (
        locations
        and field.spec.learn
        and locations.cache.exists()
        and not any(e.field == field.name for e in found.evidence)
    ):
        with open_cache(locations) as cache:
            trained = stored_models(cache).get(f"{entity_type.name}.{field.name}")
        if trained:
            documents, guessed = [learned.Document(note, found.evidence)], Extraction()
            guess_field(
                field,
                trained.model,
                learned.featurize(entity_type, [field], documents)[field.name],
                documents,
                [guessed],
            )
            found = merged_extraction(None, [*results, as_result(learned.METHOD, "", guessed, note).encoded])
    return Extraction(
        [item for item in found.evidence if item.field == field.name],
        passed_over=[item for item in found.passed_over if item.field == field.name and item.reason],
    )


def score_llm(
    recipe: Recipe, runner: Runner, snapshot: Snapshot, fields: Sequence[tuple[EntityType, Field]]
) -> Iterator[tuple[EntityType, Field, StoredScore]]:
    """A run asks only about empty fields. This asks about the known ones, within --llm-max-calls."""
    known = {
        (owner, f): found for owner, f in fields if LLM.reads(owner, f) and (found := known_values(snapshot, owner, f))
    }
    said: defaultdict[tuple[str, str], dict[str, list[Said]]] = defaultdict(lambda: defaultdict(list))
    unanswered: set[tuple[str, str]] = set()

    def unfilled_entities() -> Iterator[UnfilledEntity]:
        for owner in dict.fromkeys(owner for owner, _ in known):
            by_field = {field: ids for (other, field), ids in known.items() if other is owner}
            for entity in staged_entities(cache, owner.name, set().union(*by_field.values())):
                if files := files_of(cache, snapshot.catalog, entity, []):
                    yield UnfilledEntity(
                        owner, entity, files, [field for field, ids in by_field.items() if entity.entity_id in ids]
                    )

    def save(unfilled: UnfilledEntity, entry: EntityFile, found: Extraction) -> None:
        result = as_result(LLM.name, "", found, entry.note)
        unanswered.update([] if result.is_final else [(unfilled.entity_type.name, unfilled.entity.entity_id)])
        for item in decode_extraction(result.encoded).evidence:
            place = (entry.file.path, item.line, item.quote, item.page)
            said[unfilled.entity_type.name, item.field][unfilled.entity.entity_id].append(Said(item.value, *place))

    with open_cache(snapshot.locations) as cache:
        LLM.fill(Filling(snapshot.locations, recipe, cache, runner, []), unfilled_entities(), save)
    for (owner, field), examples in known.items():
        answered = {name: example for name, example in examples.items() if (owner.name, name) not in unanswered}
        yield owner, field, score(LLM.name, field, answered, said[owner.name, field.name])
