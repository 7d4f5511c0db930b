"""The tree that `filters` and `where` both parse into. Its logic has three values: true, false and unknown."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ontology_packs.catalog import EntityType
from ontology_packs.fields import Cast, Field


class Interval(Struct, frozen=True):
    """A range of numbers, times or texts. None leaves an end open."""

    low: Any = None
    high: Any = None
    includes_low: bool = True
    includes_high: bool = True


class OneOf(Struct, frozen=True):
    """The value equals one of these."""

    values: tuple[Any, ...]
    of_references: bool = False
    names_id: bool = False  # one of them is an entity's id, which a reference that leads nowhere might yet mean


class Within(Struct, frozen=True):
    """The value lies in one of the intervals."""

    intervals: tuple[Interval, ...]
    of_times: bool = False
    local: Literal["day", "instant"] | None = None  # what `today` or `now` stands for, on the user's own clock


class InCurrency(Struct, frozen=True):
    """A test of the amount, which is unknown for money in another currency."""

    code: str
    test: OneOf | Within


class HasText(Struct, frozen=True):
    """The value holds this text, in any letter case."""

    text: str
    where: Literal["anywhere", "start"]


class HasJson(Struct, frozen=True):
    """A property contains this JSON."""

    document: Any


class IsNull(Struct, frozen=True):
    """There is no value."""


class Through(Struct, frozen=True):
    """Holds for a reference if the predicate holds for the entity that it leads to."""

    target: EntityType
    predicate: "Node"
    label: str


class OnField(Struct, frozen=True):
    """A condition on one field of an entity. It is a tree of the tests above."""

    owner: EntityType
    field: Field
    condition: "Node"
    label: str
    cast: Cast | None = None  # if not the field's own

    @property
    def is_of_names(self) -> bool:
        """Whether it compares names, by their key."""
        return self.field.spec.type == "name" and self.cast is None


class PropertyAddress(Struct, frozen=True):
    """A note's own property, and the type that its values are read as."""

    keys: tuple[str, ...]
    cast: Cast | Literal["declared", "natural", "kind"]
    declared: tuple[str, ...] = ()  # as Type.field, for the typed notes on which the key has aliases
    only_declared: bool = False

    @property
    def label(self) -> str:
        return ".".join(self.keys)


class FieldAddress(Struct, frozen=True):
    """A field, after the references that lead to it."""

    steps: tuple[tuple[EntityType, Field], ...]
    label: str
    cast: Cast | None = None

    @property
    def field(self) -> Field:
        return self.steps[-1][1]


class OnProperty(Struct, frozen=True):
    """A condition on one of a note's own properties. It is a tree of the tests above."""

    address: PropertyAddress
    condition: "Node"
    is_of_names: bool = False


class OnEntity(Struct, frozen=True):
    """Holds for a note if it holds for the entity, of one of these types, that the note belongs to."""

    by_type: tuple[tuple[EntityType, "Node"], ...]
    label: str
    of_other_notes: bool | None = None  # the answer for a note that belongs to none of them


class IdTrusted(Struct, frozen=True):
    """True, or unknown for an id under the minimum confidence."""

    label: str


class InFolder(Struct, frozen=True):
    folders: tuple[str, ...]  # any of them


class HasFile(Struct, frozen=True):
    paths: tuple[str, ...]  # any of them


class HasTag(Struct, frozen=True):
    tag: str


class All(Struct, frozen=True):
    parts: tuple["Node", ...]


class AnyOf(Struct, frozen=True):
    parts: tuple["Node", ...]


class Not(Struct, frozen=True):
    part: "Node"


Test = OneOf | Within | InCurrency | HasText | HasJson | IsNull | Through
Node = Test | OnField | OnProperty | OnEntity | IdTrusted | InFolder | HasFile | HasTag | All | AnyOf | Not


def all_of(parts: Sequence[Node]) -> Node:
    """The AND of the parts. Those on one field become one, because one candidate has to satisfy them all."""
    flat: list[Node] = []
    for part in parts:
        flat += part.parts if isinstance(part, All) else [part]
    joined: list[Node] = []
    by_field: dict[tuple[Field, Cast | None], tuple[int, OnField]] = {}  # each with its position in `joined`
    for part in flat:
        if not isinstance(part, OnField):
            joined.append(part)
        elif (key := (part.field, part.cast)) in by_field:
            position, earlier = by_field[key]
            both = replace(earlier, condition=all_of([earlier.condition, part.condition]))
            joined[position] = both
            by_field[key] = (position, both)
        else:
            by_field[key] = (len(joined), part)
            joined.append(part)
    return joined[0] if len(joined) == 1 else All(tuple(joined))


def leaves(node: Node) -> Iterator[Node]:
    """The nodes under all the and, or and not of a tree."""
    if isinstance(node, All | AnyOf):
        for part in node.parts:
            yield from leaves(part)
    elif isinstance(node, Not):
        yield from leaves(node.part)
    else:
        yield node


def with_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same tree of and, or and not, with each leaf changed."""
    if isinstance(node, All | AnyOf):
        return type(node)(tuple(with_leaves(part, change) for part in node.parts))
    return Not(with_leaves(node.part, change)) if isinstance(node, Not) else change(node)


def on_address(address: FieldAddress, condition: Node, start: int = 0) -> OnField:
    """The condition as one on the address's first field, which leads through its references to the last."""
    owner, field = address.steps[start]
    if start == len(address.steps) - 1:
        return OnField(owner, field, condition, address.label, address.cast)

    def through(inner: Node) -> Node:
        return Through(address.steps[start + 1][0], on_address(address, inner, start + 1), address.label)

    # Across a list each operator looks for its own element, so that `ne` means "none equals".
    passed = with_leaves(condition, through) if field.spec.is_list else through(condition)
    return OnField(owner, field, passed, ".".join([*address.label.split(".")[:start], field.name]))
