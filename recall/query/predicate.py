"""The tree that `filters` and `where` both parse into. Its logic has three values: true, false and unknown."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ontology_packs.catalog import EntityType
from ontology_packs.fields import Cast, Field


class Interval(Struct, frozen=True):
    """None leaves an end open."""

    low: Any = None
    high: Any = None
    includes_low: bool = True
    includes_high: bool = True


class OneOf(Struct, frozen=True):
    values: tuple[Any, ...]
    of_references: bool = False
    names_id: bool = False  # which a reference that resolved to nothing might yet mean


class Within(Struct, frozen=True):
    intervals: tuple[Interval, ...]
    of_times: bool = False
    local: Literal["day", "instant"] | None = None  # what `today` or `now` stands for, on the user's own clock


class InCurrency(Struct, frozen=True):
    """A test of the amount, which is unknown for money in another currency."""

    code: str
    test: OneOf | Within


class HasText(Struct, frozen=True):
    text: str
    where: Literal["anywhere", "start"]


class HasJson(Struct, frozen=True):
    document: Any


class IsNull(Struct, frozen=True):
    pass


class Through(Struct, frozen=True):
    """Holds for a reference if the predicate holds for the entity that it leads to."""

    target: EntityType
    predicate: "Node"
    label: str


class OnField(Struct, frozen=True):
    """`condition` is a tree of the tests above."""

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
    address: PropertyAddress
    condition: "Node"
    is_of_names: bool = False


class OnEntity(Struct, frozen=True):
    """Holds for a note if it holds for the entity, of one of these types, that the note belongs to."""

    by_type: tuple[tuple[EntityType, "Node"], ...]
    label: str
    of_other_notes: bool | None = None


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
    """Conditions on one field are joined, because one candidate has to satisfy the whole of them."""
    joined: list[Node] = []
    places: dict[tuple[Field, Cast | None], int] = {}
    for part in (inner for outer in parts for inner in (outer.parts if isinstance(outer, All) else [outer])):
        if isinstance(part, OnField) and (at := places.setdefault((part.field, part.cast), len(joined))) < len(joined):
            first = joined[at]
            assert isinstance(first, OnField)
            joined[at] = replace(first, condition=all_of([first.condition, part.condition]))
        else:
            joined.append(part)
    return joined[0] if len(joined) == 1 else All(tuple(joined))


def leaves(node: Node) -> Iterator[Node]:
    if isinstance(node, All | AnyOf):
        for part in node.parts:
            yield from leaves(part)
    elif isinstance(node, Not):
        yield from leaves(node.part)
    else:
        yield node


def with_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    if isinstance(node, All | AnyOf):
        return type(node)(tuple(with_leaves(part, change) for part in node.parts))
    return Not(with_leaves(node.part, change)) if isinstance(node, Not) else change(node)


def on_address(address: FieldAddress, condition: Node, start: int = 0) -> OnField:
    owner, field = address.steps[start]
    if start == len(address.steps) - 1:
        return OnField(owner, field, condition, address.label, address.cast)

    def through(inner: Node) -> Node:
        return Through(address.steps[start + 1][0], on_address(address, inner, start + 1), address.label)

    # Across a list each operator looks for its own element, so that `ne` means "none equals".
    passed = with_leaves(condition, through) if field.spec.is_list else through(condition)
    return OnField(owner, field, passed, ".".join([*address.label.split(".")[:start], field.name]))
