"""Finding a sheet's header, and what each of its columns is for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from ontology_packs.catalog import EntityType
from ontology_packs.names import fold_key
from ontovault.actions.exports.answer import ROW_COLUMNS, UNDECIDED_COLUMNS
from ontovault.actions.exports.marks import MARK_COLUMN

_ID_KEYS = ("entityid", "entity", "id")
_PATH_KEYS = ("path", "filepath", "notepath", "file", "filename", "file.name", "file.path")
_NAME_KEYS = ("entityname", "note", "name", "title")
_LONG_KEYS = ("field", "value", "reject", "none", "undo")
_REMARKS = ("quote", "why")
_BESIDE = re.compile(r"(.+?)[ ._:(-]*(quote|why)\)?|(.+)\.(?:confidence|name)", re.IGNORECASE)
_UNIT = re.compile(r"\s*[(\[].*|\W+$|\s+in\s+\S+$")


@dataclass
class Header:
    """Columns by their position."""

    names: list[str]
    entity: list[int] = field(default_factory=list)  # the most exact first
    named_type: EntityType | None = None  # that the entity column's header names
    mark: int | None = None
    roles: dict[str, int] = field(default_factory=dict)  # quote, why, and the long form's columns
    beside: dict[int, tuple[str, str]] = field(default_factory=dict)  # one field's quote or why: its key, and which
    values: list[int] = field(default_factory=list)  # all others: those of fields, and unknown ones

    @property
    def is_long(self) -> bool:
        return "field" in self.roles


def read_header(
    names: list[str], types: list[EntityType], first_names_entities: Callable[[int], bool]
) -> Header | None:
    """None unless the row has a column of entities, and one that could decide something."""
    keys = [fold_key(name) if name else "" for name in names]
    is_ours = MARK_COLUMN in names or {"entityid", "confidence", fold_key(MARK_COLUMN)} <= set(keys)
    header = Header(names, mark=len(keys) - 1 - keys[::-1].index(fold_key(MARK_COLUMN)) if is_ours else None)

    def is_field(name: str) -> bool:
        return any(owner.field_for_key(name) for owner in types)

    is_long = "field" in keys and any(key in keys for key in _LONG_KEYS[1:])
    wanted = [*_LONG_KEYS, *_REMARKS] if is_long else [key for key in _REMARKS if not is_field(key)]
    header.roles = {key: keys.index(key) for key in wanted if key in keys}
    _find_entity_columns(header, keys, types)
    if not header.entity and sum(map(bool, names)) > 1 and (is_long or any(map(is_field, names))):
        first = next(at for at, name in enumerate(names) if name)
        header.entity = [first] if first_names_entities(first) else []
    if not header.entity:
        return None
    taken = {*header.entity, *header.roles.values(), header.mark, *_our_columns(header, keys)}
    for at, name in enumerate(names):
        if at in taken or name.startswith("#"):
            continue
        beside = None if is_field(name) else _BESIDE.fullmatch(name)
        if beside and beside[2] and is_field(beside[1]):
            header.beside[at] = (beside[1], beside[2].lower())
        elif not (beside and beside[3] and (header.mark is not None or is_field(beside[3]))):
            header.values.append(at)
    decides = is_long or header.mark is not None or any(nearest_field(names[at], types) for at in header.values)
    return header if decides else None


def nearest_field(name: str, types: Iterable[EntityType]) -> str | None:
    """The field that a column is for, or was probably meant for."""
    spellings: dict[str, str] = {}
    for owner in types:
        if found := owner.field_for_key(name) or owner.field_for_key(_UNIT.sub("", name[:200])):
            return found.name
        spellings |= {fold_key(key): f.name for f in owner.fields.values() for key in (f.name, *f.spec.aliases)}
    close = get_close_matches(fold_key(name[:200]), spellings, n=1, cutoff=0.8)
    return spellings[close[0]] if close else None


def nearest_role(name: str) -> str | None:
    return next(iter(get_close_matches(fold_key(name[:200]), [*_LONG_KEYS, *_REMARKS], n=1, cutoff=0.8)), None)


def _find_entity_columns(header: Header, keys: list[str], types: list[EntityType]) -> None:
    ids, paths = ([keys.index(key) for key in group if key in keys][:1] for group in (_ID_KEYS, _PATH_KEYS))
    # `Matter` could also be a document's reference, so the type that explains most columns wins.
    typed = [
        (-sum(bool(owner.field_for_key(other)) for other in header.names if other != name), at, owner)
        for at, name in enumerate(header.names)
        for owner in types
        if keys[at] == fold_key(owner.name) or (owner.id_field and owner.field_for_key(name) is owner.id_field)
    ]
    if typed and not ids and (len(types) == 1 or not paths):
        _, at, header.named_type = min(typed, key=lambda option: option[:2])
        ids = [at]
    if ids:  # beside an id, a column such as `file` may well be a field
        paths = [at for at in paths if header.mark or not any(one.field_for_key(keys[at]) for one in types)]
    header.entity = ids + paths or [keys.index(key) for key in _NAME_KEYS if key in keys][:1]


def _our_columns(header: Header, keys: list[str]) -> list[int]:
    """Those that an export adds. Of two with one name, the later is a field's."""
    ours: list[str] = []
    if header.is_long and "entityname" in keys:
        ours = list(UNDECIDED_COLUMNS)
    elif header.mark is not None:
        ours = [*ROW_COLUMNS, "snippetPath", *["score", "snippet"] * ("snippet" in keys)]
    return [keys.index(key) for key in map(fold_key, ours) if key in keys]
