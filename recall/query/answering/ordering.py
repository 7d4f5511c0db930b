"""`orderBy`, `sortProperty` and `sort` as SQL. What has no trusted value comes last in both directions."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ontology_packs.confidence import State
from recall.query.answering.trusted_values import values_at
from recall.query.currencies import amount_sql, currency_sql
from recall.query.grammars.addresses import data_addresses, property_address
from recall.query.names import holds_names
from recall.query.plan import Plan
from recall.query.predicate import FieldAddress, OnField, PropertyAddress, leaves
from recall.request import Direction


def order_terms(plan: Plan) -> list[str]:
    """Empty if the request asks for no order."""
    request, catalog = plan.request, plan.snapshot.catalog
    terms = []
    for at, order in enumerate(request.order_by):
        key = plan.address(order.field, f"orderBy.{at}.field")
        if isinstance(key, PropertyAddress):  # a stray word among numbers or dates comes last in both directions
            terms.append(_term(plan, [replace(key, cast="kind")], "asc"))
        terms.append(_term(plan, [key], order.direction))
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
    if not any(map(_keeps_currency, addresses)):
        return _key(plan, addresses, direction)
    plan.notes.append("Amounts are ordered within each currency, since nothing is converted.")
    return f"{_key(plan, addresses, 'asc', currency_sql)}, {_key(plan, addresses, direction)}"


def _keeps_currency(address: FieldAddress | PropertyAddress) -> bool:
    return isinstance(address, FieldAddress) and address.field.keeps_currency and not address.cast


def _key(
    plan: Plan,
    addresses: Sequence[FieldAddress | PropertyAddress],
    direction: Direction,
    of_money: Callable[[str], str] = amount_sql,
) -> str:
    keys = []
    for address in addresses:
        values = values_at(address, plan.row, plan.compiler, plan.compiler.minimum)
        if isinstance(address, FieldAddress) and (shown := _shown_candidate(plan, address)):
            values = values._replace(value=f"coalesce({shown}, {values.value})")
        if _keeps_currency(address):
            values = values._replace(value=of_money(values.value))
        cast = address.cast or (address.field.cast if isinstance(address, FieldAddress) else None)
        if cast in ("text", "declared", "natural") and holds_names(plan.snapshot.catalog, address):
            values = values._replace(value=f"party_key({values.value})")
        elif cast in ("text", "declared", "natural") and not _keeps_currency(address):
            values = values._replace(value=f"fold({values.value})")
        keys.append(values.extreme("min" if direction == "asc" else "max"))
    key = keys[0] if len(keys) == 1 else f"coalesce({', '.join(keys[:100])})"
    return f"{key} {direction.upper()} NULLS LAST"


def _shown_candidate(plan: Plan, address: FieldAddress) -> str | None:
    """A disputed value sorts by the candidate that its hit shows."""
    if plan.compiler.minimum > State.AMBIGUOUS or len(address.steps) > 1 or address.cast or address.field.spec.is_list:
        return None
    tests = (leaf for leaf in leaves(plan.predicate) if isinstance(leaf, OnField) and leaf.field is address.field)
    return next((plan.compiler.satisfying_candidate(test, plan.row) for test in tests), None)
