"""`orderBy`, `sortProperty` and `sort` as SQL. What has no trusted value comes last in both directions."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ontology_packs.confidence import State
from recall.query.answering.trusted_values import values_at
from recall.query.compiler import MAX_ARGUMENTS
from recall.query.currencies import amount_sql, currency_sql
from recall.query.grammars.addresses import data_addresses, property_address
from recall.query.names import holds_names
from recall.query.plan import Plan
from recall.query.predicate import FieldAddress, OnField, PropertyAddress, leaves
from recall.request import Direction, SortProperty

_Address = FieldAddress | PropertyAddress


def order_terms(plan: Plan) -> list[str]:
    """The terms of an ORDER BY for the request. Empty if it asks for no order."""
    request = plan.request
    terms = []
    for at, order in enumerate(request.order_by):
        address = plan.address(order.field, f"orderBy.{at}.field")
        if isinstance(address, PropertyAddress):  # a stray word among numbers or dates comes last in both directions
            terms.append(_terms_for(plan, [replace(address, cast="kind")], "asc"))
        terms.append(_terms_for(plan, [address], order.direction))
    of_note = f"FROM notes n WHERE n.path = {plan.row.path}"
    if given := request.sort_property:
        terms.append(_terms_for(plan, _addresses_of(plan, given), given.direction))
    elif request.sort == "title":
        terms.append(f"(SELECT fold(n.title) {of_note})")
    elif request.sort == "modified":
        terms.append(f"(SELECT n.modified_ns {of_note}) DESC")
    elif request.sort != "path":
        return terms
    return [*terms, plan.row.path]


def _addresses_of(plan: Plan, given: SortProperty) -> Sequence[_Address]:
    """What `sortProperty` names: one property, or the field of each type that declares it."""
    catalog = plan.snapshot.catalog
    if given.field == "data":
        return data_addresses(catalog, plan.owner, given.path, "sortProperty.path", given.cast)
    address, _ = property_address(catalog, plan.owner, given.path, "sortProperty.path", given.cast)
    plan.uses(address)
    return [address]


def _terms_for(plan: Plan, addresses: Sequence[_Address], direction: Direction) -> str:
    """One term, or for money that keeps its currency two: the currency, and then the amount."""
    if not any(map(_keeps_currency, addresses)):
        return _term(plan, addresses, direction, amount_sql)
    plan.notes.append("Amounts are ordered within each currency, since nothing is converted.")
    return f"{_term(plan, addresses, 'asc', currency_sql)}, {_term(plan, addresses, direction, amount_sql)}"


def _keeps_currency(address: _Address) -> bool:
    return isinstance(address, FieldAddress) and address.field.keeps_currency and not address.cast


def _term(plan: Plan, addresses: Sequence[_Address], direction: Direction, part_of_money: Callable[[str], str]) -> str:
    """A term that orders by the first address at which a row has a value. Of several values, the foremost counts."""
    keys = []
    for address in addresses:
        values = values_at(address, plan.row, plan.compiler, plan.compiler.minimum)
        sortable = values._replace(value=_sortable(plan, address, values.value, part_of_money))
        keys.append(sortable.extreme("min" if direction == "asc" else "max"))
    key = keys[0] if len(keys) == 1 else f"coalesce({', '.join(keys[:MAX_ARGUMENTS])})"
    return f"{key} {direction.upper()} NULLS LAST"


def _sortable(plan: Plan, address: _Address, value: str, part_of_money: Callable[[str], str]) -> str:
    """SQL for what a value sorts by: a name by its key, text in any letter case, and money by one of its parts."""
    cast = address.cast
    if isinstance(address, FieldAddress):
        cast = cast or address.field.cast
        if shown := _shown_candidate(plan, address):
            value = f"coalesce({shown}, {value})"
    if _keeps_currency(address):
        return part_of_money(value)
    may_be_text = cast in ("text", "declared", "natural")  # casts.py explains the last two
    if not may_be_text:
        return value
    return f"party_key({value})" if holds_names(plan.snapshot.catalog, address) else f"fold({value})"


def _shown_candidate(plan: Plan, address: FieldAddress) -> str | None:
    """SQL for the candidate that a hit shows of a disputed value, if the filter chooses one."""
    if plan.compiler.minimum > State.AMBIGUOUS or len(address.steps) > 1 or address.cast or address.field.spec.is_list:
        return None
    tests = (leaf for leaf in leaves(plan.predicate) if isinstance(leaf, OnField) and leaf.field is address.field)
    return next((plan.compiler.satisfying_candidate(test, plan.row) for test in tests), None)
