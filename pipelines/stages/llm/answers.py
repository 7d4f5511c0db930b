"""An endpoint's answers about one document, each kept for its own field."""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from extractors.llm.first_question import first_question_key, first_question_share
from extractors.llm.question import askable, described
from index_store.stores.llm_cache import LlmCache
from ontology_packs.confidence import DECLARED
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.stages.extracting.declaration import EntityFile, UnfilledEntity

RANKED = "ranked"  # the portion of a document that holds a field's best passages. A whole reading numbers its parts
FIELD_KEY_PREFIX = "field "  # which no key of an earlier release has
_FILLED_SINCE = 2  # fields that a rule or a model may have filled since an earlier release asked


class ModelAnswer(NamedTuple):
    given: Any  # as the endpoint gave it for the field
    share: float  # of the text, that it was shown


class Answers:
    """The cached answers on one file, by field and by the portion of the text that was shown.

    The key covers the prose, the field's description and the model, but not which passages were ranked best.
    So new vectors, examples and other fields cost no second reading.
    """

    def __init__(self, cache: LlmCache, model: str, unfilled: UnfilledEntity, entry: EntityFile, prose: str) -> None:
        self._cache = cache
        self._model = model
        self._unfilled = unfilled
        self._entry = entry
        self._document = digest(model, unfilled.entity_type.name, " ".join(prose.split()))

    def get(self, field: Field, portion: str) -> ModelAnswer | None:
        stored = self._cache.get(self._key(field, portion))
        return ModelAnswer(*json.loads(stored)) if stored else None

    def put(self, field: Field, portion: str, answer: ModelAnswer) -> None:
        self._cache.put(self._key(field, portion), self._model, json.dumps(answer))

    def adopt_earlier(self, fields: Sequence[Field]) -> None:
        """Stores under each field's own key what an earlier release was told about them all, in one answer."""
        if all(self.get(field, RANKED) for field in fields) or not self._cache.has_keys_without(FIELD_KEY_PREFIX):
            return
        note = self._entry.note
        entity_type = self._unfilled.entity_type
        for asked in self._earlier_questions(fields):
            stored = self._cache.get(first_question_key(self._model, note, entity_type, asked))
            if not stored:
                continue
            answer = json.loads(stored)
            # An empty object was once kept as an answer. It shows no reading, so a whole reading asks again.
            share = first_question_share(note, entity_type, asked) if answer else 0.0
            for field in asked:
                if not self.get(field, RANKED):
                    self.put(field, RANKED, ModelAnswer(answer.get(field.name), share))
            return

    def _earlier_questions(self, fields: Sequence[Field]) -> Iterator[list[Field]]:
        """Each list of fields that an earlier release may have asked for, where these are wanted now."""
        evidence = [item for entry in self._unfilled.files for item in entry.evidence]
        declared = {item.field for item in evidence if item.method == DECLARED}
        inferred = sorted({item.field for item in evidence} - declared)
        everything = askable(self._unfilled.entity_type)
        # These, and some that have been filled since.
        for count in range(_FILLED_SINCE + 1):
            for filled in combinations(inferred, count):
                yield [field for field in everything if field in fields or field.name in filled]
        # These without the last ones, which may have been added since.
        for count in reversed(range(1, len(fields))):
            yield list(fields[:count])

    def _key(self, field: Field, portion: str) -> str:
        return FIELD_KEY_PREFIX + digest(self._document, described(field), portion)
