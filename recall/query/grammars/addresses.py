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
    """Without a type in the request, the field of each type that declares it."""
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
    """Also gives the declared field whose type stands in for an omitted cast."""
    if not all(key.strip() for key in keys):
        raise BadUserInput(f"{place}: {shorten(repr(list(keys)))} holds an empty key.")
    types = [owner] if owner else list(catalog)
    declared = {
        f"{found.name}.{field.name}": field
        for found in types
        if len(keys) == 1 and (field := found.field_for_key(keys[0]))
    }
    address = PropertyAddress(tuple(keys), cast or "text", tuple(declared), only_declared=bool(owner and declared))
    field = next(iter(declared.values()), None)
    if field is None or cast:
        return address, None
    if owner:
        return replace(address, cast="declared" if field.cast == "text" else field.cast), field
    if field.cast != "text" and all((other.cast, other.name) == (field.cast, keys[0]) for other in declared.values()):
        return replace(address, cast=field.cast), field
    return address, None
