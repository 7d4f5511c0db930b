"""Finding a sheet's header, and what each of its columns is for.

A wide sheet has a row for each entity, and a column for each field. A long sheet has a row for each decision, which
names its field in the column `field`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from ontology_packs.catalog import EntityType
from ontology_packs.names import fold_key
from ontovault.actions.exports.answer import ROW_COLUMNS, UNDECIDED_COLUMNS
from ontovault.actions.exports.marks import MARK_COLUMN

ACTION_ROLES = ("value", "reject", "none", "undo")
REMARK_ROLES = ("quote", "why")
_ALL_ROLES = ("field", *ACTION_ROLES, *REMARK_ROLES)

# A key is a column's name, folded.
_ID_KEYS = ("entityid", "entity", "id")
_PATH_KEYS = ("path", "filepath", "notepath", "file", "filename", "file.name", "file.path")
_NAME_KEYS = ("entityname", "note", "name", "title")

_REMARK_ON_FIELD = re.compile(r"(?P<field>.+?)[ ._:(-]*(?P<role>quote|why)\)?", re.IGNORECASE)
_DETAIL_OF_FIELD = re.compile(r"(?P<field>.+)\.(?:confidence|name)", re.IGNORECASE)  # as an export adds them
_UNIT = re.compile(r"\s*[(\[].*|\W+$|\s+in\s+\S+$")
_COMPARED_CHARACTERS = 200
_LEAST_LIKENESS = 0.8


@dataclass
class Header:
    """What the columns of a sheet are for. Each is given by its position."""

    names: list[str]
    entity: list[int] = field(default_factory=list)  # that name the row's entity, the most exact first
    named_type: EntityType | None = None  # that the entity column's header names
    mark: int | None = None  # of an export
    roles: dict[str, int] = field(default_factory=dict)  # quote, why, and the long form's columns
    beside: dict[int, tuple[str, str]] = field(default_factory=dict)  # one field's quote or why: its key, and which
    values: list[int] = field(default_factory=list)  # all others: those of fields, and unknown ones

    @property
    def is_long(self) -> bool:
        return "field" in self.roles


def read_header(names: list[str], types: list[EntityType], holds_entities: Callable[[int], bool]) -> Header | None:
    """A row as a header, or None unless it has a column of entities and one that could decide something.

    `holds_entities` tells whether the cells below a position name entities.
    """
    keys = [fold_key(name) if name else "" for name in names]
    header = Header(names, mark=_mark_column(names, keys), roles=_role_columns(keys, types))
    _find_entity_columns(header, keys, types)
    if not header.entity:  # the first column may hold entities under any name
        named = [at for at, name in enumerate(names) if name]
        could_decide = len(named) > 1 and (header.is_long or any(_is_field(name, types) for name in names))
        if not (could_decide and holds_entities(named[0])):
            return None
        header.entity = [named[0]]
    _find_value_columns(header, keys, types)
    if header.is_long or header.mark is not None or any(nearest_field(names[at], types) for at in header.values):
        return header
    return None


def nearest_field(name: str, types: Iterable[EntityType]) -> str | None:
    """The field that a column is for, or was probably meant for."""
    without_unit = _UNIT.sub("", name[:_COMPARED_CHARACTERS])
    field_by_key: dict[str, str] = {}
    for owner in types:
        if found := owner.field_for_key(name) or owner.field_for_key(without_unit):
            return found.name
        for candidate in owner.fields.values():
            for spelling in (candidate.name, *candidate.spec.aliases):
                field_by_key[fold_key(spelling)] = candidate.name
    key = _nearest_key(name, field_by_key)
    return None if key is None else field_by_key[key]


def nearest_role(name: str) -> str | None:
    """The role, such as `quote`, that a column was probably meant for."""
    return _nearest_key(name, _ALL_ROLES)


def _nearest_key(name: str, keys: Iterable[str]) -> str | None:
    close = get_close_matches(fold_key(name[:_COMPARED_CHARACTERS]), keys, n=1, cutoff=_LEAST_LIKENESS)
    return close[0] if close else None


def _is_field(name: str, types: list[EntityType]) -> bool:
    return any(owner.field_for_key(name) for owner in types)


def _mark_column(names: list[str], keys: list[str]) -> int | None:
    """The position of an export's marks, or None if the sheet is no export."""
    mark_key = fold_key(MARK_COLUMN)
    if MARK_COLUMN in names or {"entityid", "confidence", mark_key} <= set(keys):
        return max(at for at, key in enumerate(keys) if key == mark_key)  # an earlier one is a field's
    return None


def _role_columns(keys: list[str], types: list[EntityType]) -> dict[str, int]:
    is_long = "field" in keys and any(role in keys for role in ACTION_ROLES)
    roles = _ALL_ROLES if is_long else [role for role in REMARK_ROLES if not _is_field(role, types)]
    return {role: keys.index(role) for role in roles if role in keys}


def _find_entity_columns(header: Header, keys: list[str], types: list[EntityType]) -> None:
    """Sets the header's `entity` to a column of ids and one of paths, or failing both to one of names."""
    id_at = _first_column(keys, _ID_KEYS)
    path_at = _first_column(keys, _PATH_KEYS)
    if id_at is None and (len(types) == 1 or path_at is None):
        id_at, header.named_type = _column_named_after_type(header.names, keys, types)
    if id_at is not None and path_at is not None and not header.mark and _is_field(keys[path_at], types):
        path_at = None  # beside an id, a column such as `file` may well be a field
    header.entity = [at for at in (id_at, path_at) if at is not None]
    if not header.entity and (name_at := _first_column(keys, _NAME_KEYS)) is not None:
        header.entity = [name_at]


def _first_column(keys: list[str], wanted: Iterable[str]) -> int | None:
    """The position of the first of the wanted keys that the header has."""
    return next((keys.index(key) for key in wanted if key in keys), None)


def _column_named_after_type(
    names: list[str], keys: list[str], types: list[EntityType]
) -> tuple[int | None, EntityType | None]:
    """The position of a column that is named after a type or its id field, and that type.

    `Matter` could also be a document's reference, so the type that explains most of the other columns wins.
    """
    best: tuple[int | None, EntityType | None] = (None, None)
    most_explained = -1
    for at, name in enumerate(names):
        for owner in types:
            is_id_field = owner.id_field is not None and owner.field_for_key(name) is owner.id_field
            if not (is_id_field or keys[at] == fold_key(owner.name)):
                continue
            explained = sum(1 for other in names if other != name and owner.field_for_key(other))
            if explained > most_explained:
                best = (at, owner)
                most_explained = explained
    return best


def _find_value_columns(header: Header, keys: list[str], types: list[EntityType]) -> None:
    """Sorts the columns that are left into the header's `values` and `beside`."""
    taken = {*header.entity, *header.roles.values(), header.mark, *_export_columns(header, keys)}
    for at, name in enumerate(header.names):
        if at in taken or name.startswith("#"):
            continue
        if _is_field(name, types):
            header.values.append(at)
            continue
        remark = _REMARK_ON_FIELD.fullmatch(name)
        if remark and _is_field(remark["field"], types):
            header.beside[at] = (remark["field"], remark["role"].lower())
            continue
        detail = _DETAIL_OF_FIELD.fullmatch(name)
        is_only_for_reading = detail and (header.mark is not None or _is_field(detail["field"], types))
        if not is_only_for_reading:
            header.values.append(at)


def _export_columns(header: Header, keys: list[str]) -> list[int]:
    """The positions of the columns that an export adds. Of two with one name, the later is a field's."""
    added: list[str] = []
    if header.is_long and "entityname" in keys:
        added = list(UNDECIDED_COLUMNS)
    elif header.mark is not None:
        added = [*ROW_COLUMNS, "snippetPath"]
        if "snippet" in keys:
            added += ["score", "snippet"]
    return [keys.index(key) for key in map(fold_key, added) if key in keys]
