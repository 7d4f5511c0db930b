"""From the names in a request to the fields and properties that they mean."""

from collections.abc import Sequence

from msgspec.structs import replace

from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.errors import BadUserInput, shorten, unknown
from ontology_packs.fields import Cast, Field
from recall.query.predicate import FieldAddress, PropertyAddress

MAX_HOPS = 2


def field_address(
    catalog: Catalog, owner: EntityType, names: Sequence[str], place: str, cast: Cast | None = None
) -> FieldAddress:
    """The field that a dotted name means, with the references that lead to it."""
    names = [part for name in names for part in name.split(".")]
    if len(names) > MAX_HOPS + 1:
        raise BadUserInput(f"{place}: a name may follow at most {MAX_HOPS} references.")
    steps = []
    for name in names[:-1]:
        field = owner.fields.get(name) or owner.field_for_key(name) or owner.field_for_key(f"{name}Id")
        if field is None or not field.spec.to:
            references = [other.name.removesuffix("Id") for other in owner.fields.values() if other.spec.to]
            raise unknown(place, f"{owner.schema} reference", name, references)
        steps.append((owner, field))
        owner = catalog.target_of(field)
    field = owner.field(names[-1], place)
    return FieldAddress((*steps, (owner, field)), ".".join(names), None if cast == field.cast else cast)


def data_addresses(
    catalog: Catalog, owner: EntityType | None, names: Sequence[str], place: str, cast: Cast | None
) -> list[FieldAddress]:
    """The fields that a name means: that of the request's type, or else of each type that declares it."""
    if owner:
        return [field_address(catalog, owner, names, place, cast)]
    first = names[0].partition(".")[0]
    is_hop = len(names) > 1 or "." in names[0]
    owners = [found for found in catalog if first in found.fields or (is_hop and found.field_for_key(first))]
    if not owners:
        raise unknown(place, "field", first, (name for found in catalog for name in found.fields))
    addresses, errors = [], []
    for found in owners:
        try:
            addresses.append(field_address(catalog, found, names, place, cast))
        except BadUserInput as error:
            errors.append(error)
    if not addresses:
        raise errors[0]
    return addresses


def property_address(
    catalog: Catalog, owner: EntityType | None, keys: Sequence[str], place: str, cast: Cast | None
) -> tuple[PropertyAddress, Field | None]:
    """The property at these keys, and the declared field, if any, whose type stands in for an omitted cast."""
    if not all(key.strip() for key in keys):
        raise BadUserInput(f"{place}: {shorten(repr(list(keys)))} holds an empty key.")
    declared = _declaring_fields([owner] if owner else list(catalog), keys)
    address = PropertyAddress(tuple(keys), cast or "text", tuple(declared), only_declared=bool(owner and declared))
    if cast or not declared:
        return address, None
    field = next(iter(declared.values()))
    if owner:
        return replace(address, cast="declared" if field.cast == "text" else field.cast), field
    all_agree = all(other.cast == field.cast and other.name == keys[0] for other in declared.values())
    if all_agree and field.cast != "text":
        return replace(address, cast=field.cast), field
    return address, None


def _declaring_fields(owners: list[EntityType], keys: Sequence[str]) -> dict[str, Field]:
    """The fields that a property feeds, by `Type.field`. A nested property feeds none."""
    if len(keys) != 1:
        return {}
    return {f"{owner.name}.{field.name}": field for owner in owners if (field := owner.field_for_key(keys[0]))}
