"""The notes' own properties that a steward has decided otherwise."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from index_store.generation.snapshot import Snapshot
from ontology_packs.confidence import DECLARED, STEWARD, State
from vault_views.entity_values import EntityValues, first_few

_DECLARED_AND_DECIDED = """
    SELECT path, field_name, value, is_rejected OR extraction_method IS ?2
    FROM (SELECT DISTINCT entity_type, entity_id, field_name FROM _decisions)
    CROSS JOIN field_evidence USING (entity_type, entity_id, field_name)
    LEFT JOIN field_confidence USING (entity_type, entity_id, field_name) WHERE method = ?1"""


class Corrections:
    """Finds the corrected properties that a view reads, and with `apply` gives it the decided values."""

    def __init__(self, snapshot: Snapshot, day: str, *, apply: bool) -> None:
        self._snapshot = snapshot
        self._apply = apply
        self._entities = EntityValues(snapshot, State.INFERRED, day)
        self._corrected_paths: defaultdict[str, dict[str, None]] = defaultdict(dict)  # that the view read, by key

    @cached_property
    def _overruled(self) -> dict[str, dict[str, set[Any]]]:
        """What each note declares, by path and field, where a decision has replaced or rejected it."""
        declared: defaultdict[tuple[str, str], set[Any]] = defaultdict(set)
        overruled: dict[str, dict[str, set[Any]]] = {}
        for path, name, value, is_overruled in self._snapshot.rows(_DECLARED_AND_DECIDED, [DECLARED, STEWARD]):
            declared[path, name].add(value)
            if is_overruled:
                overruled.setdefault(path, {})[name] = declared[path, name]
        return overruled

    def value(self, path: str, key: str, written: Any) -> Any:
        """What a view reads for a property that the note has. A correction is remarked on, applied or not."""
        if path not in self._overruled or not (field := self._entities.field_for(path, key)):
            return written
        declared = self._overruled[path].get(field.name)
        _, decided = self._entities.stored(path, field)
        if declared is None or declared == set(decided):  # the decision only confirms it
            return written
        self._corrected_paths[key][path] = None
        return self._entities.value(path, key) if self._apply else written

    def remarks(self) -> Iterator[str]:
        for key, paths in self._corrected_paths.items():
            outcome = "The decision is used here, and Obsidian shows the note's own value."
            if not self._apply:
                outcome = "The note's own value is used here, as in Obsidian. Confidence INFERRED uses the decision."
            yield f"A steward has corrected {key} for {first_few(list(paths))}. {outcome}"
