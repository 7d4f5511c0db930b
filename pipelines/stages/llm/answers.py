"""An endpoint's answers about one document, each kept for its own field."""

import json
from collections.abc import Sequence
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
    """The key covers the prose, the field's description and the model, but not which passages were ranked best.

    So new vectors, examples and other fields cost no second reading.
    """

    def __init__(self, cache: LlmCache, model: str, unfilled: UnfilledEntity, entry: EntityFile, prose: str) -> None:
        self._cache = cache
        self._model = model
        self._gap = unfilled
        self._entry = entry
        self._document = digest(model, unfilled.entity_type.name, " ".join(prose.split()))

    def get(self, field: Field, portion: str) -> ModelAnswer | None:
        stored = self._cache.get(self._key(field, portion))
        return ModelAnswer(*json.loads(stored)) if stored else None

    def put(self, field: Field, portion: str, answer: ModelAnswer) -> None:
        self._cache.put(self._key(field, portion), self._model, json.dumps(answer))

    def adopt_earlier(self, fields: Sequence[Field]) -> None:
        """Keeps for each field what an earlier release was told about them all, in one answer."""
        if all(self.get(field, RANKED) for field in fields) or not self._cache.has_keys_without(FIELD_KEY_PREFIX):
            return
        note, entity_type = self._entry.note, self._gap.entity_type
        for asked in self._earlier_questions(fields):
            stored = self._cache.get(first_question_key(self._model, note, entity_type, asked))
            if stored:
                answer = json.loads(stored)
                # An empty object was once kept as an answer. It shows no reading, so a whole reading asks again.
                share = first_question_share(note, entity_type, asked) if answer else 0.0
                for field in (field for field in asked if not self.get(field, RANKED)):
                    self.put(field, RANKED, ModelAnswer(answer.get(field.name), share))
                return

    def _earlier_questions(self, fields: Sequence[Field]) -> list[list[Field]]:
        """The fields that it may have asked for: also some that are filled now, or not the ones added since."""
        found = [item for entry in self._gap.files for item in entry.evidence]
        inferred = {item.field for item in found} - {item.field for item in found if item.method == DECLARED}
        filled = [more for count in range(_FILLED_SINCE + 1) for more in combinations(sorted(inferred), count)]
        everything = askable(self._gap.entity_type)
        wider = [[field for field in everything if field in fields or field.name in more] for more in filled]
        return wider + [list(fields[:count]) for count in reversed(range(1, len(fields)))]

    def _key(self, field: Field, portion: str) -> str:
        return FIELD_KEY_PREFIX + digest(self._document, described(field), portion)
