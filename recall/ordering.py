"""`orderBy`, `sortProperty` and `sort` as SQL. What has no trusted value comes last in both directions."""

from collections.abc import Sequence

from recall.addresses import data_addresses, property_address
from recall.plan import Plan
from recall.predicate import FieldAddress, PropertyAddress
from recall.request import Direction
from recall.values import values_at


def order_terms(plan: Plan) -> list[str]:
    """Empty if the request asks for no order."""
    request, catalog = plan.request, plan.snapshot.catalog
    terms = [
        _term(plan, [plan.address(order.field, f"orderBy.{at}.field")], order.direction)
        for at, order in enumerate(request.order_by)
    ]
    if given := request.sort_property:
        addresses: Sequence[FieldAddress | PropertyAddress]
        if given.field == "data":
            addresses = data_addresses(catalog, plan.owner, given.path, "sortProperty.path", given.cast)
        else:
            address = property_address(catalog, plan.owner, given.path, "sortProperty.path", given.cast)[0]
            plan.uses(address)
            addresses = [address]
        return [*terms, _term(plan, addresses, given.direction), plan.row.path]
    of_note = f"FROM notes n WHERE n.path = {plan.row.path}"
    by_sort = {
        "path": [],
        "title": [f"(SELECT fold(n.title) {of_note})"],
        "modified": [f"(SELECT n.modified_ns {of_note}) DESC"],
    }
    return [*terms, *by_sort[request.sort], plan.row.path] if request.sort in by_sort else terms


def _term(plan: Plan, addresses: Sequence[FieldAddress | PropertyAddress], direction: Direction) -> str:
    keys = []
    for address in addresses:
        values = values_at(address, plan.row, plan.compiler, plan.compiler.minimum)
        cast = address.cast or (address.field.cast if isinstance(address, FieldAddress) else None)
        if cast in ("text", "declared", "natural"):
            values = values._replace(value=f"fold({values.value})")
        keys.append(values.extreme("min" if direction == "asc" else "max"))
    key = keys[0] if len(keys) == 1 else f"coalesce({', '.join(keys[:100])})"
    return f"{key} {direction.upper()} NULLS LAST"
