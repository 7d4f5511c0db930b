"""The columns that a question can filter by, and those that it shows."""

from collections.abc import Iterator
from typing import NamedTuple

from index_store.schema.entity_tables import value_fields
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.fields import Field
from ontology_packs.names import fold_key
from ontovault.workbench.desk import Desk, Filled
from ontovault.workbench.question import Question, parts_of
from ontovault.workbench.wording import labels, shown
from recall import Description
from recall.request import MAX_KEYS

_USUAL_COLUMNS = 7
_USUAL_PROPERTIES = 5
_BLANK = ("MISSING", "UNREAD")


class AskColumn(NamedTuple):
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
        return "" if not self.field else "name or id" if self.field.spec.to else self.field.unit or ""

    @property
    def has_own_values(self) -> bool:
        """Whether the vault, and not the pack, says what there is to pick from."""
        return not self.choices and self.kind in ("text", "choice", "any")


class Columns:
    """Those of a question's type, or else the notes' properties."""

    def __init__(self, desk: Desk, question: Question) -> None:
        self._question = question
        self.owner = owner = desk.catalog.type_for_schema(question.schema) if question.schema else None
        self._filled = next((filled for filled in desk.types() if owner and filled.owner.name == owner.name), None)
        self.described = None if owner else desk.description()
        self.offered = list(_fields(owner)) if owner else _properties(self.described)
        reached = _through(desk.catalog, owner) if owner else ()
        self.filterable = {column.name: column for column in [*self.offered, *reached]}

    def named(self, name: str) -> AskColumn | None:
        """By any spelling that a filter takes."""
        if name in self.filterable:
            return self.filterable[name]
        if self.owner:
            field = self.owner.field_for_key(name)
            return self.filterable[field.name] if field else None
        return next((column for column in self.offered if fold_key(column.name) == fold_key(name)), None)

    def shown(self) -> list[AskColumn]:
        """Those that the filters ask about come first, where no edge of the screen hides them."""
        question, owner = self._question, self.owner
        by_name = {column.name: column for column in self.offered if not (owner and column.field is owner.id_field)}
        asked = [name for parts in map(parts_of, question.filter) if parts and (name := self._own_name(parts[0]))]
        if not question.column:
            wanted = {*self._usual(), self._own_name(question.order[0])}
            names = [*asked, *(name for name in by_name if name in wanted)]
        elif owner:
            names = [owner.field(name, "column").name for name in question.column]
        else:
            names = list(question.column)
            by_name = {name: AskColumn(name, name, "any", False) for name in names} | by_name
        ordered = dict.fromkeys([*(name for name in asked if name in names), *names])
        return [by_name[name] for name in ordered if name in by_name]

    def groupings(self) -> dict[str, str]:
        """What the totals can be by, each with its label."""
        found = {}
        for name, column in self.filterable.items():
            found[name] = column.label
            if column.kind == "datetime":
                found |= {f"{name}:{period}": f"{column.label}, by {period}" for period in ("month", "year")}
        return found

    def totalled(self) -> list[str]:
        numbers = [column for column in self.shown() if column.is_number]
        if self._question.total == "sum":  # percentages do not add up
            numbers = [column for column in numbers if not (column.field and column.field.unit == "%")]
        return [column.name for column in numbers[:MAX_KEYS]]

    def _own_name(self, name: str) -> str | None:
        """Of the column that holds it, or from which it is reached."""
        first = name.partition(".")[0]
        column = (self.named(first) or self.named(f"{first}Id")) if self.owner else self.named(name)
        return column.name if column else None

    def _usual(self) -> list[str]:
        if self._filled:
            return _most_stated(self._filled)[:_USUAL_COLUMNS]
        return [column.name for column in self.offered[:_USUAL_PROPERTIES]]


def _most_stated(filled: Filled) -> list[str]:
    """The fields that have values, the fullest first. Until one has, all of them."""
    own_name = filled.owner.name_fields if not filled.usual_confidence else ()  # the first column has it
    stated = {
        field.name: sum(count for state, count in filled.fields.get(field.name, {}).items() if state not in _BLANK)
        for field in value_fields(filled.owner)
        if field.name not in own_name
    }
    return sorted(filter(stated.get, stated), key=lambda name: -stated[name]) or list(stated)


def _fields(owner: EntityType) -> Iterator[AskColumn]:
    for name, field in owner.fields.items():
        choices = tuple((value, shown(value, field)) for value in field.spec.values or ())
        if field.cast == "boolean":
            choices = (("true", shown(True)), ("false", shown(False)))
        kind = "choice" if choices or field.spec.to else "number" if field.keeps_currency else field.cast
        yield AskColumn(name, labels(owner)[name], kind, kind == "number", field, choices)


def _through(catalog: Catalog, owner: EntityType) -> Iterator[AskColumn]:
    for name, field in owner.fields.items():
        for column in _fields(catalog.target_of(field)) if field.spec.to else ():
            yield column._replace(name=f"{name}.{column.name}", label=f"{labels(owner)[name]} › {column.label}")


def _properties(described: Description | None) -> list[AskColumn]:
    columns = []
    for name, found in ((described and described.property_details) or {}).items():
        kind = found.type if found.type in ("number", "datetime") else "any"
        columns.append(AskColumn(name, name.replace("\\.", "."), kind, kind == "number"))
    return columns
