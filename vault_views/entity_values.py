"""The values that were read from prose and attachments, or decided, for properties that a note lacks."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from ontology_packs.confidence import State

if TYPE_CHECKING:
    from ontology_packs.catalog import EntityType
    from ontology_packs.fields import Field
    from ontology_packs.formulas.working_out import KnownInput

_NAMED = 5
_DOUBTS = {
    State.AMBIGUOUS: "has conflicting values",
    State.INVALID: "is invalid",
    State.UNREAD: "lacks an input, or may stand in a file that was not read",
    State.MISSING: "was not found",
}


def first_few(paths: list[str]) -> str:
    """The first few paths in one text, with the number of the others."""
    named = ", ".join(paths[:_NAMED])
    return f"{named} and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else named


class EntityValues:
    """The fields of each file's entity, as they stand on one day and at a minimum confidence."""

    def __init__(self, snapshot: Snapshot, minimum: State, day: str) -> None:
        self._snapshot = snapshot
        self._minimum = minimum
        self._day = day
        self._on_the_day: dict[tuple[str, str], dict[str, KnownInput]] = {}  # by type and id
        self._columns: dict[Field, dict[str, tuple[Any, int]]] = {}
        self._doubts: dict[tuple[str, int], dict[str, None]] = {}  # the paths left empty, by key and state

    @cached_property
    def members(self) -> dict[str, tuple[str, str]]:
        """The type and id of each file's entity."""
        sql = "SELECT path, entity_type, entity_id FROM _members"
        return {path: (type_name, entity_id) for path, type_name, entity_id in self._snapshot.rows(sql)}

    def field_for(self, path: str, key: str) -> "Field | None":
        """The field of a file's entity that a property stands for."""
        if path not in self.members:
            return None
        type_name, _ = self.members[path]
        owner = self._snapshot.catalog.types.get(type_name)
        return owner.field_for_key(key) if owner else None

    def value(self, path: str, key: str) -> Any:
        """What a file's entity has for a property, as it would stand in frontmatter. None if untrusted."""
        if not (field := self.field_for(path, key)):
            return None
        state, stored = self.stored(path, field)
        if state < self._minimum:
            self._doubts.setdefault((key, state), {})[path] = None
        if not (values := [self._as_property(field, value) for value in stored]):
            return None
        return values if field.spec.is_list else values[0]

    def stored(self, path: str, field: "Field") -> tuple[int, list[Any]]:
        """A field's state, and its value or each item of its list if that is trusted."""
        type_name, entity_id = self.members[path]
        owner = self._snapshot.catalog.types[type_name]
        value, state = self._column(owner, field).get(entity_id, (None, State.MISSING))
        if known := self._of_the_day(owner, entity_id).get(field.name):
            state = known.state
            value = next(iter(known.values), None)
        if state < self._minimum or state == State.ABSENT or value is None:
            return state, []
        if not field.spec.is_list:
            return state, [value]
        if known:
            return state, list(known.values)
        sql = """SELECT value FROM field_values WHERE entity_type = ? AND entity_id = ? AND field_name = ?
                 ORDER BY position"""
        return state, [item for (item,) in self._snapshot.rows(sql, [type_name, entity_id, field.name])]

    def offered(self, lacked: Mapping[str, set[str]]) -> list[str]:
        """The properties for which one of these files would get a value."""
        return [key for key, paths in lacked.items() if any(self.value(path, key) is not None for path in paths)]

    def doubts(self) -> Iterator[str]:
        """Sentences on the values that the view asked for and did not get."""
        for (key, state), paths in self._doubts.items():
            yield f"{key} {_DOUBTS[State(state)]}, and so is empty, for {first_few(list(paths))}."

    def _of_the_day(self, owner: "EntityType", entity_id: str) -> dict[str, "KnownInput"]:
        """The values that may differ on the view's day from those published."""
        if not (self._snapshot.hides_outdated or self._snapshot.publication.is_outdated_on(self._day)):
            return {}
        from vault_views.other_days import values_on  # which few views need

        key = (owner.name, entity_id)
        if key not in self._on_the_day:
            self._on_the_day[key] = values_on(self._snapshot, owner, entity_id, self._day)
        return self._on_the_day[key]

    def _column(self, owner: "EntityType", field: "Field") -> dict[str, tuple[Any, int]]:
        """The value and state of a field in every entity, by id."""
        from index_store.schema.entity_tables import state_column  # which a view without entities need not wait for

        if field not in self._columns:
            sql = f"SELECT id, {quoted(field.column)}, {quoted(state_column(field))} FROM {quoted(owner.table)}"
            self._columns[field] = {key: (value, state) for key, value, state in self._snapshot.rows(sql)}
        return self._columns[field]

    def _as_property(self, field: "Field", value: Any) -> Any:
        """A stored value as frontmatter would have it. A reference becomes a link."""
        if field.spec.to:
            table = quoted(self._snapshot.catalog.target_of(field).table)
            path = self._snapshot.one(f"SELECT vault_note_path FROM {table} WHERE id = ?", [value])
            return f"[[{path}]]" if path else value
        return bool(value) if field.cast == "boolean" else value
