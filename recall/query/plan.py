"""A request checked against a generation: what it is about, its predicate, and its route."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from index_store.disk.sql import IN_LIST, json_list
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
from recall.query.names import filter_notes
from recall.request import MAX_LIMIT, Request
from recall.result import QueryType

MAX_QUERY_SECONDS = 60
_LIST_LIMIT = 20
_SEARCH_LIMIT = 10
_MOST_CHOICES = 2000  # among which a suggestion is looked for
# SQLite cannot search from the right, so this trims all but slashes from the end, and then the slash.
FOLDER_OF_PATH = "rtrim(rtrim(path, replace(path, '/', '')), '/')"


@dataclass(kw_only=True)
class Plan(Context):
    """A checked request, with the SQL that answers it. In that SQL the row being tested is `e`."""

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
        """Whether the answer is an exact list, or a search within a type, or a search of everything."""
        request = self.request
        filters_alone_decide = request.schema and request.filters is not None and request.mode is None
        if filters_alone_decide or not request.query.strip():
            return "structured_predicate"
        return "schema_typed_semantic" if self.owner or self.undeclared_type else "semantic"

    @property
    def undeclared_type(self) -> str | None:
        """The `objectType` that was asked for, if no pack declares it."""
        if self.owner:
            return None
        return (self.request.object_type or "").strip() or None

    @property
    def limit(self) -> int:
        if self.request.limit is not None:
            return self.request.limit
        if self.request.ids_only:
            return MAX_LIMIT
        return _LIST_LIMIT if self.query_type == "structured_predicate" else _SEARCH_LIMIT

    @cached_property
    def predicate(self) -> p.Node:
        """All the conditions together, and that the entity's id is trusted."""
        conditions = list(self.conditions)
        if self.owner and self.owner.id_field:
            conditions.append(p.IdTrusted(self.owner.id_field.name))
        return p.all_of(conditions)

    @cached_property
    def truth(self) -> str:
        """SQL for whether the row matches: 1, 0, or NULL if it is undecided."""
        return self.compiler.truth(self.predicate, self.row)

    @cached_property
    def reason_code(self) -> str:
        """SQL for why an undecided row is so, which `Compiler.decode_reason` reads."""
        return self.compiler.reason(self.predicate, self.row)

    @cached_property
    def scope(self) -> str:
        """SQL for whether the row is scanned at all."""
        if name := self.undeclared_type:
            return f"e.object_type_key = {self.compiler.bind(fold_key(name))}"
        # An attachment has no properties to ask about. A search finds it, also within a folder.
        by_place = all(isinstance(condition, p.InFolder | p.HasFile) for condition in self.conditions)
        has_attachments = by_place and (self.query_type == "semantic" or self.paths is not None)
        return "1" if self.owner or has_attachments else "e.attachment ISNULL"

    def rows(self, sql: str) -> list[Any]:
        """The rows of a SELECT that holds SQL from this plan's compiler."""
        return self.snapshot.rows(self.compiler.statement(sql), self.compiler.parameters)

    def address(self, name: str, place: str) -> p.FieldAddress | p.PropertyAddress:
        """What a name in the request means: a field of its type, or without a type a property.

        A property is read as a number or a date where it is one. `place` says in an error where the name stood.
        """
        if self.owner:
            return field_address(self.snapshot.catalog, self.owner, [name], place)
        address, _ = property_address(self.snapshot.catalog, None, name.split("."), place, None)
        self.uses(address)
        return replace(address, cast="natural")

    def uses(self, address: p.PropertyAddress) -> None:
        """Has the hits show this property, and remarks on it if no note has it."""
        if any(known.keys == address.keys for known in self.properties):
            return
        self.properties.append(address)
        sql = "SELECT 1 FROM properties WHERE key_fold = ? LIMIT 1"
        if not (address.declared or self.snapshot.one(sql, [path_fold(address.keys)])):
            self.remark_that_none_has("the property", address.label, "SELECT DISTINCT key FROM properties")

    def remark_that_none_has(self, what: str, name: str, choices_sql: str) -> None:
        """Says that no note has such a tag, folder or the like, and suggests one of those that the SQL gives."""
        choices = [choice for (choice,) in self.snapshot.rows(f"{choices_sql} LIMIT {_MOST_CHOICES}") if choice]
        self.notes.append(f"No note has {what} {shorten(name)!r}. {suggestion(name, choices)}")


def make_plan(snapshot: Snapshot, request: Request) -> Plan:
    """Checks a request against a generation, and gathers its conditions. Raises `BadUserInput`."""
    owner = _declared_type(snapshot, request)
    compiler = Compiler(State[request.confidence_minimum])
    plan = Plan(snapshot, moment_of(request), request=request, owner=owner, compiler=compiler)
    _add_filters(plan)
    _add_where(plan)
    _remark_on_conditions(plan)
    _check_undeclared_type(plan)
    _add_folders(plan)
    _add_tags(plan)
    if request.passages and request.ids_only:
        plan.notes.append("passages had no effect, since idsOnly gives no hits.")
    if request.paths:
        plan.paths = _files_named(plan, request.paths)
        plan.conditions.append(p.HasFile(tuple(plan.paths)))
    _choose_fields(plan)
    if request.mode and not request.query.strip():
        raise BadUserInput(f"mode: {request.mode} needs a `query`. Leave `mode` out to list without ranking.")
    for source in dict.fromkeys(request.sources or ()):
        if source not in ("vault", "vector"):
            plan.notes.append(f"{source} is another product, and was not consulted.")
    return plan


def _add_filters(plan: Plan) -> None:
    request = plan.request
    if request.filters is None:
        return
    if plan.owner is None or request.schema is None:
        schemas = suggestion(request.object_type or "", (found.schema for found in plan.snapshot.catalog))
        raise BadUserInput(f"filters: needs `schema`; for a note's own properties use `where`. {schemas}")
    plan.conditions += parse_filters(request.filters, plan.owner, plan)


def _add_where(plan: Plan) -> None:
    if plan.request.where is None:
        return
    from recall.query.grammars.where import parse_where  # which a query by `filters` need not wait for

    condition = parse_where(plan.request.where, plan.owner, plan)
    plan.conditions.append(condition)
    for leaf in p.leaves(condition):
        if isinstance(leaf, p.OnProperty):
            plan.uses(leaf.address)


def _remark_on_conditions(plan: Plan) -> None:
    """Says where a reference or a name may have been read otherwise than it was meant."""
    conditions = p.All(tuple(plan.conditions))
    if any(map(_compares_reference_as_text, p.leaves(conditions))):
        plan.notes.append(
            "A condition on a reference names no entity, so it was compared with ids and unresolved text. "
            "To match a name, follow the reference, as in `field.name`."
        )
    plan.notes += filter_notes(plan.snapshot, conditions)


def _check_undeclared_type(plan: Plan) -> None:
    if plan.undeclared_type and not plan.rows(f"SELECT 1 FROM notes e WHERE {plan.scope} LIMIT 1"):
        declared = " ".join(f"UNION SELECT '{name}'" for name in plan.snapshot.catalog.types)
        plan.remark_that_none_has("the objectType", plan.undeclared_type, f"SELECT object_type FROM notes {declared}")


def _add_folders(plan: Plan) -> None:
    folders = [_folded_path(name) for name in plan.request.folder or ()]
    if not folders or "" in folders or "." in folders:  # the root holds every note
        return
    plan.conditions.append(p.InFolder(tuple(folders)))
    for folder in folders:
        if not _any_note_meets(plan, p.InFolder((folder,))):
            plan.remark_that_none_has("the folder", folder, f"SELECT DISTINCT {FOLDER_OF_PATH} FROM notes")


def _add_tags(plan: Plan) -> None:
    for tag in plan.request.tags:
        condition = p.HasTag(fold(tag).strip("#/ "))
        plan.conditions.append(condition)
        if not _any_note_meets(plan, condition):
            plan.remark_that_none_has("the tag", tag, "SELECT DISTINCT tag FROM tags")


def _any_note_meets(plan: Plan, condition: p.Node) -> bool:
    truth = plan.compiler.truth(condition, SqlRow("e", None))
    return bool(plan.rows(f"SELECT 1 FROM notes e WHERE {truth} LIMIT 1"))


def _files_named(plan: Plan, names: list[str]) -> set[str]:
    """The indexed files that these paths mean: as written, or else in another letter case or without `.md`."""
    snapshot = plan.snapshot
    found = {path for (path,) in snapshot.rows(f"SELECT path FROM notes WHERE path {IN_LIST}", [json_list(names)])}
    inexact = [name for name in names if name not in found]
    if not inexact:
        return found
    all_paths = [path for (path,) in snapshot.rows("SELECT path FROM notes")]
    by_folded_path = defaultdict(list)
    for path in all_paths:
        by_folded_path[fold(path).removesuffix(".md")].append(path)
    unknown = []
    for name in inexact:
        meant = by_folded_path[_folded_path(name).removesuffix(".md")]
        found.update(meant)
        if not meant:
            unknown.append(name)
    if unknown:
        others = f", nor {len(unknown) - 1:,} more of the paths" if len(unknown) > 1 else ""
        plan.notes.append(f"No indexed file is {shorten(unknown[0])!r}{others}. {suggestion(unknown[0], all_paths)}")
    return found


def _folded_path(name: str) -> str:
    """A folder or file as it was typed, in the form in which paths are compared."""
    return fold(name).replace("\\", "/").removeprefix("./").strip("/")


def _choose_fields(plan: Plan) -> None:
    """Notes which fields the hits are to show. Without a type, the request's `fields` name properties."""
    names = plan.request.fields
    if names is None:
        return
    if owner := plan.owner:
        fields = [owner.field_for_key(name) or owner.field(name, "fields") for name in names]
        plan.shown_fields = {found.name for found in fields}
    else:
        for name in names:
            plan.address(name, "fields")


def _compares_reference_as_text(leaf: p.Node) -> bool:
    if not (isinstance(leaf, p.OnField) and leaf.field.spec.to):
        return False
    return any(
        isinstance(test, p.HasText) or (isinstance(test, p.OneOf) and test.values and not test.names_id)
        for test in p.leaves(leaf.condition)
    )


def _declared_type(snapshot: Snapshot, request: Request) -> EntityType | None:
    """The type that `schema` or `objectType` names, if a pack declares it."""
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
