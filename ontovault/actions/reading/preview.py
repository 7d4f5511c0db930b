"""Trying a new field on a few documents with the endpoint, before the whole job is paid for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from extractors.evidence import Extraction
from extractors.llm.claims import prose_to_read
from extractors.llm.passages import FIELD_CHARACTERS, WHOLE_CHARACTERS, Passages
from extractors.llm.simple_question import can_be_asked_simply, passage_for, simple_question
from extractors.note import Note
from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings, save_settings
from index_store.stores.cache import open_cache
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field
from ontology_packs.format import FieldSpec
from ontology_packs.validation import validated
from pipelines.runtime.runner import Runner
from pipelines.stages.extracting.declaration import EntityFile, Filling, UnfilledEntity
from pipelines.stages.extracting.entity_files import files_of, staged_entities
from pipelines.stages.llm.endpoint import ask_llm
from pipelines.stages.reading.encoding import add_pages
from pipelines.stages.recipe import LlmOptions, Recipe
from pipelines.stored_pack import add_field

TRIED_DOCUMENTS = 5
_INSTRUCTION_CHARACTERS = 900
_CHARACTERS_PER_TOKEN = 4


class TriedFile(NamedTuple):
    entity_id: str
    path: str
    found: Extraction

    @property
    def remark(self) -> str:
        """Why the file gave no quote."""
        said = [problem.message for problem in self.found.problems] + [item.reason for item in self.found.passed_over]
        return said[0] if said else "it has no prose"


class Preview(NamedTuple):
    """What the endpoint read in a few documents, and what the whole job would take."""

    field: Field
    model: str
    tried: list[TriedFile]
    documents: int  # in the whole job
    calls: int  # an estimate, as the next is
    tokens: int
    calls_per_run: int

    @property
    def size(self) -> str:
        """A sentence on the size of the whole job."""
        runs = f" A run makes at most {self.calls_per_run:,} calls." if self.calls > self.calls_per_run else ""
        return (
            f"The whole job is {self.documents:,} documents: about {self.calls:,} calls to {self.model}, "
            f"with {self.tokens:,} tokens of input.{runs}"
        )


def endpoint_of(locations: Locations) -> LlmOptions | None:
    """The endpoint that the index or the environment names, even while the LLM is off."""
    try:
        return Recipe(load_settings(locations), llm_switch=True).llm
    except BadUserInput:
        return None


def preview_field(locations: Locations, schema: str, name: str, spec: Mapping[str, Any]) -> Preview:
    """Has the endpoint read a field in a few documents. Its answers are kept, so none is paid for twice."""
    recipe = Recipe(replace(load_settings(locations), llm_whole=False), llm_switch=True)
    assert recipe.llm
    owner = recipe.catalog.type_for_schema(schema)
    field = Field(name, validated(FieldSpec, spec), date_order=owner.pack.date_order)
    tried: list[TriedFile] = []
    sizes: list[int] = []  # of the calls
    is_asked_simply = recipe.llm.simple and can_be_asked_simply(field)

    def save(unfilled: UnfilledEntity, entry: EntityFile, found: Extraction) -> None:
        add_pages(found, entry.note)
        if prose_to_read(entry.note).strip():
            tried.append(TriedFile(unfilled.entity.entity_id, entry.file.path, found))
            size = _simple_call_size(field, entry.note) if is_asked_simply else _usual_call_size(entry.note)
            if size is not None:
                sizes.append(size)

    with open_cache(locations) as cache:
        ids = sorted(cache.entity_ids(owner.name))
        step = max(1, len(ids) // TRIED_DOCUMENTS)
        tried_ids = ids[::step][:TRIED_DOCUMENTS]
        entities = staged_entities(cache, owner.name, tried_ids)
        unfilled_entities = [
            UnfilledEntity(owner, entity, files_of(cache, recipe.catalog, entity, []), [field]) for entity in entities
        ]
        ask_llm(Filling(locations, recipe, cache, Runner(), []), unfilled_entities, save)
    scale = len(ids) / max(1, len(tried_ids))
    return Preview(
        field=field,
        model=recipe.llm.model,
        tried=sorted(tried, key=lambda entry: (entry.entity_id, entry.path)),
        documents=len(ids),
        calls=round(scale * len(sizes)),
        tokens=round(scale * sum(sizes) / _CHARACTERS_PER_TOKEN),
        calls_per_run=recipe.llm.max_calls,
    )


def _usual_call_size(note: Note) -> int:
    """About how many characters the call for one field of a file sends."""
    prose = len(" ".join(prose_to_read(note).split()))
    return _INSTRUCTION_CHARACTERS + (prose if prose <= WHOLE_CHARACTERS else FIELD_CHARACTERS)


def _simple_call_size(field: Field, note: Note) -> int | None:
    """How many characters a call sends under `--llm-simple`, or None if the file has no passage to ask about."""
    passages = Passages(note, prose_to_read(note), lambda question, chunks: None)  # any ranking does for a size
    position = passage_for(field, passages)
    if position is None:
        return None
    return sum(len(message["content"]) for message in simple_question(field, passages, position).messages)


def add_read_field(locations: Locations, schema: str, name: str, spec: Mapping[str, Any]) -> None:
    """Adds the field, and has the endpoint read it from now on. That turns the LLM on for no other field."""
    with locked(locations, Lock.INDEXING):
        owner = add_field(locations, schema, name, spec, may_reword=True)
        settings = load_settings(locations)
        save_settings(locations, replace(settings, llm_fields=sorted({*settings.llm_fields, f"{owner.name}.{name}"})))
