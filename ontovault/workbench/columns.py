"""The columns that a question can filter by, and those that it shows."""

from collections.abc import Iterator
from typing import NamedTuple

from index_store.schema.entity_tables import value_fields
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontovault.workbench.question import Question
from ontovault.workbench.shared_state import SharedState, TypeCoverage
from ontovault.workbench.wording import labels, shown
from recall import Description
from recall.request import MAX_KEYS

_USUAL_COLUMNS = 7
_USUAL_PROPERTIES = 5
_BLANK = ("MISSING", "UNREAD")


class AskColumn(NamedTuple):
    """A field or a property, as the screen Ask offers it."""

    name: str
    label: str
    kind: str  # a key of `OPERATORS`
    is_number: bool
    field: Field | None = None
    choices: tuple[tuple[str, str], ...] = ()  # each value, and how it reads

    @property
    def hint(self) -> str:
        """What to type to compare with it."""
        if self.kind == "datetime":
            return "2025-03-04, or today+90d"
        if self.field is None:
            return ""
        if self.field.spec.to:
            return "name or id"
        return self.field.unit or ""

    @property
    def has_own_values(self) -> bool:
        """Whether the vault, and not the pack, says what there is to pick from."""
        return not self.choices and self.kind in ("text", "choice", "any")


class Columns:
    """The columns of one question: the fields of its type, or else the notes' properties."""

    def __init__(self, shared: SharedState, question: Question) -> None:
        self._question = question
        self.owner: EntityType | None = None
        self.described: Description | None = None  # only for a question about notes
        self._coverage: TypeCoverage | None = None
        referred_to: list[AskColumn] = []
        if question.schema:
            self.owner = shared.catalog.type_for_schema(question.schema)
            self._coverage = {found.owner.name: found for found in shared.type_coverages()}.get(self.owner.name)
            self.offered = list(_field_columns(self.owner))
            referred_to = list(_columns_through_references(shared.catalog, self.owner))
        else:
            self.described = shared.description()
            self.offered = _property_columns(self.described)
        self.filterable = {column.name: column for column in [*self.offered, *referred_to]}

    def named(self, name: str) -> AskColumn | None:
        """The column of that name, in any spelling that a filter takes."""
        if name in self.filterable:
            return self.filterable[name]
        if self.owner:
            field = self.owner.field_for_key(name)
            return self.filterable[field.name] if field else None
        return next((column for column in self.offered if fold_key(column.name) == fold_key(name)), None)

    def shown(self) -> list[AskColumn]:
        """The table's columns. Those that the filters ask about come first, where no edge of the screen hides them."""
        question = self._question
        owner = self.owner
        by_name = {column.name: column for column in self.offered if not (owner and column.field is owner.id_field)}
        filtered = [name for name in map(self._offered_name, question.filtered_names) if name]
        if not question.column:
            sorted_by, _ = question.order
            wanted = {*self._usual_names(), self._offered_name(sorted_by)}
            names = [*filtered, *(name for name in by_name if name in wanted)]
        elif owner:
            names = [owner.field(name, "column").name for name in question.column]
        else:
            names = list(question.column)
            for name in names:  # the menu does not list every property
                by_name.setdefault(name, AskColumn(name, name, "any", is_number=False))
        first = [name for name in filtered if name in names]
        return [by_name[name] for name in dict.fromkeys([*first, *names]) if name in by_name]

    def groupings(self) -> dict[str, str]:
        """What the totals can be by, each with its label."""
        found = {}
        for name, column in self.filterable.items():
            found[name] = column.label
            if column.kind == "datetime":
                found |= {f"{name}:{period}": f"{column.label}, by {period}" for period in ("month", "year")}
        return found

    def totalled(self) -> list[str]:
        """The names of the shown columns for which a total is worked out."""
        numbers = [column for column in self.shown() if column.is_number]
        if self._question.total == "sum":  # percentages do not add up
            numbers = [column for column in numbers if not (column.field and column.field.unit == "%")]
        return [column.name for column in numbers[:MAX_KEYS]]

    def _offered_name(self, name: str) -> str | None:
        """The name of the offered column that holds this field, or through whose reference it is reached."""
        if self.owner:
            first = name.partition(".")[0]
            column = self.named(first) or self.named(f"{first}Id")
        else:
            column = self.named(name)
        return column.name if column else None

    def _usual_names(self) -> list[str]:
        if self._coverage:
            return _most_stated(self._coverage)[:_USUAL_COLUMNS]
        return [column.name for column in self.offered[:_USUAL_PROPERTIES]]


def _most_stated(coverage: TypeCoverage) -> list[str]:
    """The fields that have values, the fullest first. Until one has, all of them."""
    in_first_column = () if coverage.usual_confidence else coverage.owner.name_fields
    stated = {}
    for field in value_fields(coverage.owner):
        if field.name not in in_first_column:
            counts = coverage.fields.get(field.name, {})
            stated[field.name] = sum(count for state, count in counts.items() if state not in _BLANK)
    with_values = [name for name, count in stated.items() if count]
    return sorted(with_values, key=lambda name: -stated[name]) or list(stated)


def _field_columns(owner: EntityType) -> Iterator[AskColumn]:
    for name, field in owner.fields.items():
        choices = tuple((value, shown(value, field)) for value in field.spec.values or ())
        if field.cast == "boolean":
            choices = (("true", shown(True)), ("false", shown(False)))
        kind: str = field.cast
        if choices or field.spec.to:
            kind = "choice"
        elif field.keeps_currency:
            kind = "number"
        yield AskColumn(name, labels(owner)[name], kind, kind == "number", field, choices)


def _columns_through_references(catalog: Catalog, owner: EntityType) -> Iterator[AskColumn]:
    """The fields of the types that this one refers to, each named as `reference.field`."""
    for name, field in owner.fields.items():
        if field.spec.to:
            for column in _field_columns(catalog.target_of(field)):
                yield column._replace(name=f"{name}.{column.name}", label=f"{labels(owner)[name]} › {column.label}")


def _property_columns(described: Description) -> list[AskColumn]:
    columns = []
    for name, found in (described.property_details or {}).items():
        kind = found.type if found.type in ("number", "datetime") else "any"
        columns.append(AskColumn(name, name.replace("\\.", "."), kind, kind == "number"))
    return columns
