"""The active packs, bound to their SQL names and key spellings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from ontology_packs.amendments import usable_amendments
from ontology_packs.errors import BadUserInput, shorten, suggestion, unknown
from ontology_packs.fields import Field
from ontology_packs.format import Amendments, Pack, TypeSpec
from ontology_packs.ids import IdFormat
from ontology_packs.names import digest, fold_key, snake_case

# A declared name that collides with one of these gets a suffix. Users' SQL relies on the outcome, so they never change.
ENTITY_COLUMNS = ("id", "vault_note_path", "last_ingested_at", "ingest_version")
_RESERVED_TABLES = (
    *("meta", "generations", "files", "notes", "note_texts", "note_names", "properties", "links", "tags", "chunks"),
    *("entity_notes", "findings", "field_confidence", "field_evidence", "field_values", "reference_keys"),
    *(f"keyword_index{part}" for part in ("", "_data", "_idx", "_content", "_docsize", "_config")),
    *("vault", "vault_notes", "machine_readable_values", "pattern_values", "llm_values", "note_embeddings"),
)


@dataclass(frozen=True, eq=False)
class EntityType:
    """A type that an active pack declares, with its table and its fields."""

    name: str
    pack_name: str
    pack: Pack
    spec: TypeSpec
    table: str
    fields: Mapping[str, Field]

    @property
    def schema(self) -> str:
        return f"{self.pack_name}.{self.name}"

    @cached_property
    def id_field(self) -> Field | None:
        return self.fields[self.spec.identity.field] if self.spec.identity else None

    @cached_property
    def required_fields(self) -> list[str]:
        return [name for name, field in self.fields.items() if field.spec.required]

    @cached_property
    def amendments(self) -> Amendments | None:
        return usable_amendments(self.name, self.spec)

    @cached_property
    def link_fields(self) -> list[Field]:
        return [field for field in self.fields.values() if field.spec.from_links]

    @cached_property
    def name_fields(self) -> tuple[str, ...]:
        """The fields by whose value a reference may name an entity."""
        declared = self.spec.name_fields
        return declared if declared is not None else tuple(name for name in ("name", "title") if name in self.fields)

    @cached_property
    def version(self) -> str:
        """A hash that changes with anything that changes this type's values or table, and with nothing else."""
        bindings = [(field.column, field.id_format) for field in self.fields.values()]
        options = (self.schema, self.table, self.pack.key_prefix, self.pack.date_order, bindings)
        return digest(self.spec.model_dump_json(exclude_defaults=True), repr(options))

    def with_fields(self, fields: Sequence[Field]) -> "EntityType":
        """The type with these fields and nothing else, so that its `version` changes only with them."""
        spec = TypeSpec.model_construct(fields={field.name: field.spec for field in fields})
        return replace(self, spec=spec, fields={field.name: field for field in fields})

    def field(self, name: str, place: str) -> Field:
        """The field that a request names."""
        if name in self.fields:
            return self.fields[name]
        meant = self.field_for_key(name)
        hint = suggestion(meant.name if meant else name, self.fields)
        raise BadUserInput(f"{place}: unknown field {shorten(name)!r} of {self.schema}. {hint}")

    def field_for_key(self, key: str) -> Field | None:
        """The field that a note's key sets. An exact key beats a folded one."""
        if key not in self._seen_keys:
            folded = self._by_key.get(fold_key(key)) or self._by_key.get(self.bare_key(key))
            self._seen_keys[key] = self.fields.get(key) or folded
        return self._seen_keys[key]

    @cached_property
    def _seen_keys(self) -> dict[str, Field | None]:
        return {}

    def bare_key(self, key: str) -> str:
        """A key folded, and without the pack's prefix."""
        return fold_key(key).removeprefix(fold_key(self.pack.key_prefix or ""))

    @cached_property
    def _by_key(self) -> dict[str, Field]:
        """The field for each folded key: its name, its aliases, and those with the type's name before them."""
        fields = self.fields.values()
        spellings = [(field.name, field) for field in fields]
        spellings += [(alias, field) for field in fields for alias in field.spec.aliases]
        spellings += [(self.name + spelling, field) for spelling, field in spellings]
        if self.spec.identity and self.id_field:
            spellings += [(key, self.id_field) for key in self.spec.identity.keys]
        return {fold_key(spelling): field for spelling, field in reversed(spellings)}


class Catalog:
    """Every active entity type, in the order that membership rules are tried."""

    def __init__(self, packs: Mapping[str, Pack]) -> None:
        self.packs = dict(packs)
        id_formats = _id_formats(packs)
        tables = set(_RESERVED_TABLES)
        self.types: dict[str, EntityType] = {}
        for pack_name, pack in packs.items():
            for name, spec in pack.object_types.items():
                # An inherited type stays its base's, and a base comes before the packs that extend it.
                if name not in self.types:
                    table = _unused(spec.table or snake_case(name), tables)
                    fields = _bind_fields(name, spec, pack, id_formats)
                    self.types[name] = EntityType(name, pack_name, pack, spec, table, fields)

    def __iter__(self) -> Iterator[EntityType]:
        return iter(self.types.values())

    @cached_property
    def document(self) -> str:
        """The packs as JSON: what the index stores, and what a worker is sent."""
        return json.dumps(
            {name: pack.model_dump(mode="json", exclude_defaults=True) for name, pack in self.packs.items()}
        )

    @cached_property
    def key_prefixes(self) -> tuple[str, ...]:
        return tuple(pack.key_prefix for pack in self.packs.values() if pack.key_prefix)

    def named(self, name: str) -> EntityType | None:
        """The type that `Matter`, `matter` or `legal.Matter` means."""
        return self._by_name.get(name) or self._by_name.get(fold_key(name))

    def type_for_schema(self, schema: str, place: str = "schema") -> EntityType:
        if found := self.named(schema):
            return found
        raise unknown(place, "schema", schema, (entity_type.schema for entity_type in self))

    def target_of(self, field: Field) -> EntityType:
        assert field.spec.to
        return self.types[field.spec.to]

    @cached_property
    def _by_name(self) -> dict[str, EntityType]:
        """The type for each name, exact or folded: alone, or after the name of any pack that has the type."""
        exact = {name: found for found in self for name in (found.name, found.schema)}
        for pack_name, pack in self.packs.items():
            for name in pack.object_types:
                exact[f"{pack_name}.{name}"] = self.types[name]
        folded = {fold_key(name): found for name, found in reversed(exact.items())}
        return folded | exact


@lru_cache(maxsize=8)
def catalog_from_document(document: str) -> Catalog:
    return Catalog({name: Pack.model_validate(pack) for name, pack in json.loads(document).items()})


def _id_formats(packs: Mapping[str, Pack]) -> dict[str, IdFormat]:
    specs = {name: spec for pack in packs.values() for name, spec in pack.object_types.items()}
    return {
        name: IdFormat(spec.identity.format) for name, spec in specs.items() if spec.identity and spec.identity.format
    }


def _bind_fields(name: str, spec: TypeSpec, pack: Pack, id_formats: Mapping[str, IdFormat]) -> dict[str, Field]:
    """A type's fields, each with its column and the format of the ids that it holds."""
    columns = set(ENTITY_COLUMNS)
    fields = {}
    for field_name, field_spec in spec.fields.items():
        if spec.identity and spec.identity.field == field_name:
            column = "id"
            id_format = id_formats.get(name)
        else:
            column = _unused(field_spec.column or snake_case(field_name), columns)
            id_format = id_formats.get(field_spec.to or "")
        fields[field_name] = Field(field_name, field_spec, column, pack.date_order, id_format)
    return fields


def _unused(wanted: str, taken: set[str]) -> str:
    """An SQL name like `wanted` that is not yet `taken`. It is added to those."""
    # A leading underscore is the index's own, and SQLite keeps `sqlite_` for itself.
    stem = f"x{wanted}" if wanted.lower().startswith(("_", "sqlite_")) else wanted
    name = stem
    number = 1
    while name.lower() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name.lower())
    return name
