"""A request checked against a generation: what it is about, its predicate, and its route."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from index_store.generation.snapshot import Snapshot
from index_store.schema.property_keys import path_fold
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import State
from ontology_packs.errors import BadUserInput, shorten, suggestion
from ontology_packs.names import fold, fold_key
from recall.query import predicate as p
from recall.query.compiler import Compiler, SqlRow
from recall.query.context import Context
from recall.query.cursors import moment_of
from recall.query.grammars.addresses import field_address, property_address
from recall.query.grammars.filters import parse_filters
from recall.query.grammars.where import parse_where
from recall.query.names import filter_notes
from recall.request import MAX_LIMIT, Request
from recall.result import QueryType

MAX_QUERY_SECONDS = 60
_LIST_LIMIT = 20
_SEARCH_LIMIT = 10
FOLDER_OF_PATH = "rtrim(rtrim(path, replace(path, '/', '')), '/')"


@dataclass(kw_only=True)
class Plan(Context):
    request: Request
    owner: EntityType | None  # with a declared type, hits are entities; without one, notes
    compiler: Compiler
    conditions: list[p.Node] = field(default_factory=list)
    properties: list[p.PropertyAddress] = field(default_factory=list)  # those that the request names
    shown_fields: set[str] | None = None  # of the type, if the request chooses
    paths: set[str] | None = None  # the files that the request keeps to
    cites_all_fields: bool = False

    @property
    def row(self) -> SqlRow:
        return SqlRow("e", self.owner)

    @property
    def query_type(self) -> QueryType:
        request = self.request
        if not request.query.strip() or (request.schema and request.filters is not None and request.mode is None):
            return "structured_predicate"
        return "schema_typed_semantic" if self.owner or self.undeclared_type else "semantic"

    @property
    def undeclared_type(self) -> str | None:
        return None if self.owner else (self.request.object_type or "").strip() or None

    @property
    def limit(self) -> int:
        usual = _LIST_LIMIT if self.query_type == "structured_predicate" else _SEARCH_LIMIT
        if self.request.limit is None:
            return MAX_LIMIT if self.request.ids_only else usual
        return self.request.limit

    @cached_property
    def predicate(self) -> p.Node:
        id_field = self.owner and self.owner.id_field
        return p.all_of([*self.conditions, *([p.IdTrusted(id_field.name)] if id_field else [])])

    @cached_property
    def truth(self) -> str:
        return self.compiler.truth(self.predicate, self.row)

    @cached_property
    def scope(self) -> str:
        """The condition for a row to be scanned at all."""
        if name := self.undeclared_type:
            return f"e.object_type_key = {self.compiler.bind(fold_key(name))}"
        # An attachment has no properties to ask about. A search finds it, also within a folder.
        by_place = all(isinstance(condition, p.InFolder | p.HasFile) for condition in self.conditions)
        has_attachments = by_place and (self.query_type == "semantic" or self.paths is not None)
        return "1" if self.owner or has_attachments else "e.attachment ISNULL"

    def rows(self, sql: str) -> list[Any]:
        return self.snapshot.rows(self.compiler.statement(sql), self.compiler.parameters)

    def address(self, name: str, place: str) -> p.FieldAddress | p.PropertyAddress:
        """A field of the request's type. Without a type, a property, read as a number or a date where it is one."""
        if self.owner:
            return field_address(self.snapshot.catalog, self.owner, [name], place)
        address = property_address(self.snapshot.catalog, None, name.split("."), place, None)[0]
        self.uses(address)
        return replace(address, cast="natural")

    def uses(self, address: p.PropertyAddress) -> None:
        if any(known.keys == address.keys for known in self.properties):
            return
        self.properties.append(address)
        sql = "SELECT 1 FROM properties WHERE key_fold = ? LIMIT 1"
        if not (address.declared or self.snapshot.one(sql, [path_fold(address.keys)])):
            self._none_has("the property", address.label, "SELECT DISTINCT key FROM properties")

    def _none_has(self, what: str, name: str, choices_sql: str) -> None:
        choices = [choice for (choice,) in self.snapshot.rows(f"{choices_sql} LIMIT 2000") if choice]
        self.notes.append(f"No note has {what} {shorten(name)!r}. {suggestion(name, choices)}")

    def choose_fields(self) -> None:
        """Without a type, they are properties."""
        names = self.request.fields
        if owner := self.owner:
            meant = [owner.field_for_key(name) or owner.field(name, "fields") for name in names or ()]
            self.shown_fields = None if names is None else {found.name for found in meant}
        else:
            for name in names or ():
                self.address(name, "fields")

    def narrow(self) -> None:
        request, snapshot = self.request, self.snapshot
        if self.undeclared_type and not self.rows(f"SELECT 1 FROM notes e WHERE {self.scope} LIMIT 1"):
            declared = " ".join(f"UNION SELECT '{name}'" for name in snapshot.catalog.types)
            self._none_has("the objectType", self.undeclared_type, f"SELECT object_type FROM notes {declared}")
        folders = [_folded_path(name) for name in request.folder or ()]
        if folders and not {"", "."} & set(folders):  # the root holds every note
            self.conditions.append(p.InFolder(tuple(folders)))
            for folder in folders:
                self._expect(
                    p.InFolder((folder,)), "the folder", folder, f"SELECT DISTINCT {FOLDER_OF_PATH} FROM notes"
                )
        for tag in request.tags:
            self.conditions.append(p.HasTag(fold(tag).strip("#/ ")))
            self._expect(self.conditions[-1], "the tag", tag, "SELECT DISTINCT tag FROM tags")

        if request.passages and request.ids_only:
            self.notes.append("passages had no effect, since idsOnly gives no hits.")
        if request.paths:
            self.paths = self._files_named(request.paths)
            self.conditions.append(p.HasFile(tuple(self.paths)))

    def _files_named(self, names: list[str]) -> set[str]:
        """A path as it is written, or else in another letter case or without its `.md`."""
        known = {path for (path,) in self.snapshot.rows("SELECT path FROM notes")}
        alike = defaultdict(list)
        for path in () if known.issuperset(names) else known:
            alike[fold(path).removesuffix(".md")].append(path)
        found: set[str] = set()
        unknown = []
        for name in names:
            key = _folded_path(name).removesuffix(".md")
            meant = [name] if name in known else alike[key]
            found.update(meant)
            if not meant:
                unknown.append(name)
        if unknown:
            others = f", nor {len(unknown) - 1:,} more of the paths" if unknown[1:] else ""
            self.notes.append(f"No indexed file is {shorten(unknown[0])!r}{others}. {suggestion(unknown[0], known)}")
        return found

    def _expect(self, condition: p.Node, what: str, name: str, choices_sql: str) -> None:
        if not self.rows(f"SELECT 1 FROM notes e WHERE {self.compiler.truth(condition, SqlRow('e', None))} LIMIT 1"):
            self._none_has(what, name, choices_sql)


def _folded_path(name: str) -> str:
    """A folder or file as it was typed, in the form in which paths are compared."""
    return fold(name).replace("\\", "/").removeprefix("./").strip("/")


def make_plan(snapshot: Snapshot, request: Request) -> Plan:
    owner, compiler = _declared_type(snapshot, request), Compiler(State[request.confidence_minimum])
    plan = Plan(snapshot, moment_of(request), request=request, owner=owner, compiler=compiler)
    if request.filters is not None:
        if owner is None or request.schema is None:
            schemas = suggestion(request.object_type or "", (found.schema for found in snapshot.catalog))
            raise BadUserInput(f"filters: needs `schema`; for a note's own properties use `where`. {schemas}")
        plan.conditions += parse_filters(request.filters, owner, plan)
    if request.where is not None:
        plan.conditions.append(parse_where(request.where, owner, plan))
        for leaf in p.leaves(plan.conditions[-1]):
            if isinstance(leaf, p.OnProperty):
                plan.uses(leaf.address)
    if any(_compares_reference_as_text(leaf) for condition in plan.conditions for leaf in p.leaves(condition)):
        plan.notes.append(
            "A condition on a reference names no entity, so it was compared with ids and unresolved text. "
            "To match a name, follow the reference, as in `field.name`."
        )
    plan.notes += filter_notes(snapshot, p.All(tuple(plan.conditions)))
    plan.narrow()
    plan.choose_fields()
    if request.mode and not request.query.strip():
        raise BadUserInput(f"mode: {request.mode} needs a `query`. Leave `mode` out to list without ranking.")
    for source in dict.fromkeys(request.sources or ()):
        if source not in ("vault", "vector"):
            plan.notes.append(f"{source} is another product, and was not consulted.")
    return plan


def _compares_reference_as_text(leaf: p.Node) -> bool:
    if not (isinstance(leaf, p.OnField) and leaf.field.spec.to):
        return False
    return any(
        isinstance(test, p.HasText) or (isinstance(test, p.OneOf) and test.values and not test.names_id)
        for test in p.leaves(leaf.condition)
    )


def _declared_type(snapshot: Snapshot, request: Request) -> EntityType | None:
    named = snapshot.catalog.named(request.object_type.strip()) if request.object_type else None
    if request.schema is None:
        return named
    owner = snapshot.catalog.type_for_schema(request.schema)
    if (request.object_type or "").strip() and named is not owner:
        raise BadUserInput(
            f"objectType: {shorten(request.object_type or '')!r} contradicts schema {owner.schema}. "
            f"Leave it out, or make it {owner.name!r}."
        )
    return owner
