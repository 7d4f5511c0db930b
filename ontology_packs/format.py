"""The pack document: a `Memory.schema` with optional additions."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, field_validator, model_validator

from ontology_packs.coercion.conventions import DateOrder, DecimalMark
from ontology_packs.coercion.quantities import DurationUnit
from ontology_packs.rules import ProseRules
from ontology_packs.validation import UserInput

FORMAT_VERSION = 1
DEFAULT_PRECISION = 0.9  # of a learned field
MAX_ITEMS = 200  # types in a pack, fields in a type, values in an enum
MAX_FORMULA = 5000  # characters

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
SqlName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
FieldType = Literal[
    "text",
    "number",
    "datetime",
    "boolean",
    "enum",
    "integer",
    "percent",
    "money",
    "duration",
    "date",
    "reference",
    "name",
]
FREE_TEXT_TYPES = ("text", "name")
NUMERIC_TYPES = ("number", "integer", "percent", "money", "duration")

_TYPES_WITH_KEY = {
    "values": ("enum",),
    "synonyms": ("enum",),
    "to": ("reference",),
    "from_links": ("reference",),
    "unit": ("duration",),
    "currency": ("money",),
    "decimal_mark": ("integer", "money"),
    "min": NUMERIC_TYPES,
    "max": NUMERIC_TYPES,
}
_KEY_NEEDED_BY = {"enum": "values", "reference": "to", "duration": "unit"}


class Learning(UserInput):
    precision: Annotated[float, Field(ge=0.5, lt=1)] = DEFAULT_PRECISION


class FieldSpec(UserInput):
    type: FieldType
    required: StrictBool = False
    description: str | None = None
    values: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_ITEMS)] | None = None
    synonyms: dict[str, tuple[str, ...]] | None = None
    is_list: StrictBool = Field(False, alias="list")
    to: str | None = None
    from_links: StrictBool = False
    unit: DurationUnit | None = None
    currency: Annotated[str, StringConstraints(pattern=r"^([A-Z]{3}|any)$")] | None = None
    decimal_mark: DecimalMark | None = None
    min: Annotated[float, Field(allow_inf_nan=False)] | None = None
    max: Annotated[float, Field(allow_inf_nan=False)] | None = None
    column: SqlName | None = None
    aliases: tuple[str, ...] = ()
    prose: ProseRules | None = None
    learn: Learning | None = None
    formula: Annotated[str, StringConstraints(min_length=1, max_length=MAX_FORMULA)] | None = None

    @property
    def asked_precision(self) -> float | None:
        """The precision that a learned field's values must reach. None for a field that is not learned."""
        return self.learn.precision if self.learn else None

    @field_validator("learn", mode="before")
    @classmethod
    def _learn_may_be_a_switch(cls, given: object) -> object:
        if not isinstance(given, bool | dict | Learning | None):
            raise ValueError("write `learn: true`, or `learn: {precision: 0.95}`")
        if isinstance(given, bool):
            return {} if given else None
        return given

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        problems = []
        for key, types in _TYPES_WITH_KEY.items():
            value = getattr(self, key)
            if self.type not in types and value is not None and value is not False:
                problems.append(f"`{FieldSpec.model_fields[key].alias}` belongs only to {', '.join(types)} fields")
        if (needed := _KEY_NEEDED_BY.get(self.type)) and getattr(self, needed) is None:
            problems.append(f"a field of type {self.type} needs `{needed}`")
        if strangers := set(self.synonyms or ()) - set(self.values or ()):
            problems.append(f"`synonyms` names {', '.join(sorted(strangers))}, which `values` lacks")
        if self.min is not None and self.max is not None and self.min > self.max:
            problems.append("`min` is over `max`")
        if self.from_links and not self.is_list:
            problems.append("`fromLinks` needs `list: true`")
        if problems:
            raise ValueError("; ".join(problems))
        return self


class Identity(UserInput):
    """The field that holds a type's id, and how an id makes a note a member."""

    field: str = "id"
    format: str | None = None
    keys: tuple[str, ...] = ()
    along_with: tuple[str, ...] = ()
    prose_folders: tuple[str, ...] = ()


class MemberRule(UserInput):
    """A note belongs to the type if all that the rule names holds."""

    folder: str | None = None
    tag: str | None = None
    property: str | None = None
    value: str | None = None
    properties: tuple[str, ...] = ()  # keys that the note has, even if they are empty

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.folder or self.tag or self.property or self.properties) or (self.value and not self.property):
            raise ValueError("a rule needs `folder`, `tag`, `property` or `properties`, and `value` needs `property`")
        return self


class Amendments(UserInput):
    """How one entity of a type amends another."""

    of: str  # the reference that names what it amends
    start: str = Field(alias="from")  # the date from which it does
    own: tuple[str, ...] = ()  # further fields that it does not pass on
    # Each field by which it names its original, with the original's fields that may hold the same value.
    named_by: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    change_rules: tuple[str, ...] = ()  # regex rules that read a new value, beside which any other is an old one
    swap_rules: tuple[str, ...] = ()  # regex rules that read an old value and then a new one, of an unnamed thing
    unless: str | None = None  # a regex around a `{value}` that is the amendment's own, or the one before it
    ends: str | None = None  # the field by which it ends what it amends
    mentions: dict[str, str] = Field(default_factory=dict)  # by field, a regex for a sentence that may change it
    section: str | None = None  # a regex around the `{value}` by which it cites a section of its original


class TypeSpec(UserInput):
    description: str | None = None
    strict: StrictBool = False
    attachments: StrictBool = False
    table: SqlName | None = None
    identity: Identity | None = None
    members: tuple[MemberRule, ...] = ()
    name_fields: tuple[str, ...] | None = None
    amendments: Amendments | None = None
    fields: Annotated[dict[Name, FieldSpec], Field(min_length=1, max_length=MAX_ITEMS)]


class Pack(UserInput):
    format_version: int = FORMAT_VERSION
    extends: str | None = None
    description: str | None = None
    key_prefix: str | None = None
    date_order: DateOrder | None = None
    template_folders: tuple[str, ...] = ()
    object_types: Annotated[dict[Name, TypeSpec], Field(min_length=1, max_length=MAX_ITEMS)]
