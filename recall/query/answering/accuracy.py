"""How wrong an answer that counts inferred values may be, by the figures that the spot checks published."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from index_store.accuracy.spot_checks import Kind
from index_store.accuracy.spot_figures import LEVEL, Errors, FieldFigures, spot_figures
from index_store.accuracy.spot_strata import has_inferred_values, is_yes_or_no
from ontology_packs.confidence import State
from ontology_packs.fields import Field
from recall.query import predicate as p
from recall.query.answering.error_counts import Exposure, estimate_errors
from recall.query.answering.periods import date_address, period_in
from recall.query.compiler import MAX_ARGUMENTS
from recall.query.plan import Plan
from recall.result import Accuracy, Estimate

USUAL_SAMPLE = 40
_KINDS: tuple[Kind | None, ...] = (None, "value", "no", "nothing")  # SQL gives a kind as its place here


class _Group(NamedTuple):
    """Entities that are alike in all that matters here."""

    size: int
    is_match: bool
    is_in_doubt: bool  # declared and decided values alone do not settle whether they match
    kinds: dict[Field, Kind]  # of each field that is inferred or empty
    failed: list[p.Node]  # the conditions that do not hold


class _AtStake(NamedTuple):
    """A group, with the fields in which an error would change the answer for it."""

    group: _Group
    fields: list[Field]


def accuracy_of(plan: Plan) -> Accuracy | None:
    """How wrong the answer may be. None unless inferred values have a say in what matches, or in the totals."""
    whole = p.all_of(plan.conditions)
    addresses = _totalled(plan)
    totalled = [address.steps[0][1] for address in addresses]
    inferred = [field for field in dict.fromkeys([*_fields_of(whole), *totalled]) if _is_inferred(plan, field)]
    groups = _groups(plan, whole, inferred) if inferred else []
    at_stake = [_AtStake(group, _fields_at_stake(group, whole, totalled)) for group in groups]
    fields = [field for field in inferred if any(field in entry.fields for entry in at_stake)]
    distant = _inferred_elsewhere(plan, whole, addresses)
    if not (fields or distant):
        return None
    figures = {}
    for field in fields:
        if plan.owner and (found := spot_figures(plan.snapshot, plan.owner, field)):
            figures[field] = found
    names = [field.name for field in fields]
    unmeasured = [field.name for field in fields if field not in figures]
    accuracy = Accuracy(
        fields=list(dict.fromkeys(names + distant)), unmeasured=list(dict.fromkeys(unmeasured + distant))
    )
    if not accuracy.unmeasured:
        _add_estimates(accuracy, at_stake, figures, is_sole_condition=_is_one_test(whole))
        if plan.query_type != "structured_predicate":
            plan.notes.append("The spot check's figures are of all that meets the filters, whatever the query's words.")
    return accuracy


def _inferred_elsewhere(plan: Plan, whole: p.Node, totalled: list[p.FieldAddress]) -> list[str]:
    """The labels of the fields of other entities, reached through references, that have inferred values."""
    labels = [leaf.label for leaf in _distant(whole) if has_inferred_values(plan.snapshot, leaf.owner, leaf.field)]
    for address in totalled:
        if any(has_inferred_values(plan.snapshot, owner, field) for owner, field in address.steps[1:]):
            labels.append(address.label)
    return labels


def _add_estimates(
    accuracy: Accuracy, at_stake: list[_AtStake], figures: dict[Field, FieldFigures], *, is_sole_condition: bool
) -> None:
    """Fills in how many matches may be wrong, and how many may be missing."""
    groups = [entry.group for entry in at_stake]
    matched = [entry for entry in at_stake if entry.fields and entry.group.is_match]
    others = [entry for entry in at_stake if entry.fields and not entry.group.is_match]
    missing = _missing(others, groups, figures, is_sole_condition=is_sole_condition)
    accuracy.wrong = estimate_errors(_wrong(matched, figures), sum(entry.group.size for entry in matched))
    accuracy.missing = estimate_errors(missing, sum(entry.group.size for entry in others))
    accuracy.checked = sum(found.checked for found in figures.values())
    accuracy.skipped = sum(found.skipped for found in figures.values())
    accuracy.level = LEVEL


def accuracy_note(accuracy: Accuracy, matched: int) -> str:
    """The accuracy in words, for the answer's notes."""
    if not (accuracy.wrong and accuracy.missing):
        own = [name for name in accuracy.unmeasured if "." not in name]  # and not reached through a reference
        names = ", ".join(accuracy.unmeasured)
        start = f"This answer counts inferred values of {names}, and nobody has measured how wrong that may make it."
        return (
            f"{start} `ontovault review --sample {USUAL_SAMPLE} --field {own[0]}` draws a spot check." if own else start
        )
    skipped = f" {accuracy.skipped:,} more got no verdict, which widens them." if accuracy.skipped else ""
    return (
        f"{matched:,} matched; {_in_words(accuracy.wrong)} may be wrong, and {_in_words(accuracy.missing)} may be "
        f"missing. These are {LEVEL:.0%} intervals, from a spot check of {accuracy.checked:,} on "
        f"{', '.join(accuracy.fields)}.{skipped}"
    )


def _in_words(estimate: Estimate) -> str:
    if estimate.low == estimate.high:
        return f"{estimate.low:,}"
    span = f"{estimate.low:,} to {estimate.high:,}"
    return span if estimate.about is None else f"about {estimate.about:,} ({span})"


def _fields_of(node: p.Node) -> list[Field]:
    return [leaf.field for leaf in p.leaves(node) if isinstance(leaf, p.OnField)]


def _distant(node: p.Node, is_own: bool = True) -> Iterator[p.OnField]:
    """The conditions on fields of other entities than those listed, for which no spot check speaks."""
    for leaf in p.leaves(node):
        if isinstance(leaf, p.OnField):
            if not is_own:
                yield leaf
            yield from _distant(leaf.condition, is_own=False)
        elif isinstance(leaf, p.Through):
            yield from _distant(leaf.predicate, is_own=False)
        elif isinstance(leaf, p.OnEntity):
            for _, predicate in leaf.by_type:
                yield from _distant(predicate, is_own=False)


def _totalled(plan: Plan) -> list[p.FieldAddress]:
    """The fields that the request groups by or takes figures of."""
    asked = plan.request.aggregate
    if not (asked and plan.owner and plan.query_type == "structured_predicate"):
        return []
    names = [*asked.group_by, *(figure.field for figure in asked.metrics if figure.field)]
    addresses = [
        date_address(plan, name) if period_in(plan, name) else plan.address(name, "aggregate") for name in names
    ]
    return [address for address in addresses if isinstance(address, p.FieldAddress)]


def _is_inferred(plan: Plan, field: Field) -> bool:
    return bool(
        plan.owner and field is not plan.owner.id_field and has_inferred_values(plan.snapshot, plan.owner, field)
    )


def _asks_for_absence(node: p.Node, field: Field) -> bool:
    own = (leaf for leaf in p.leaves(node) if isinstance(leaf, p.OnField) and leaf.field is field)
    return any(p.IsNull() in p.leaves(leaf.condition) for leaf in own)


def _groups(plan: Plan, whole: p.Node, fields: list[Field]) -> list[_Group]:
    """The entities, grouped by the conditions that they fail and by the kind of answer that each field gives."""
    conditions: list[p.Node] = list(whole.parts) if isinstance(whole, p.All) else [whole]
    kinds_sql = [_kind_sql(plan, field) for field in fields]
    holds_sql = [f"({plan.compiler.truth(condition, plan.row)}) IS 1" for condition in conditions]
    sizes = _count_alike(plan, [_doubt_sql(plan, whole, fields), *kinds_sql, *holds_sql])
    groups = []
    for (is_in_doubt, *digits), size in sizes.items():
        kind_places = zip(fields, digits[: len(fields)], strict=True)
        outcomes = zip(conditions, digits[len(fields) :], strict=True)
        kinds = {field: kind for field, place in kind_places if (kind := _KINDS[place])}
        failed = [condition for condition, holds in outcomes if not holds]
        groups.append(_Group(size, not failed, bool(is_in_doubt), kinds, failed))
    return groups


def _doubt_sql(plan: Plan, whole: p.Node, fields: list[Field]) -> str:
    """SQL for whether declared and decided values alone leave it open if an entity matches."""
    strict = copy(plan.compiler)  # it shares the bound values
    strict.minimum = State.EXTRACTED
    doubts = [f"{strict.truth(whole, plan.row)} IS NULL"]
    doubts += [f"{plan.row.state(field)} = {State.MISSING}" for field in fields if _asks_for_absence(whole, field)]
    return " OR ".join(doubts)


def _count_alike(plan: Plan, digits: list[str]) -> dict[tuple[int, ...], int]:
    """How many entities give each combination of these small numbers.

    They come as one text, a character for each number. Of 100,000 that takes 50 ms, and a GROUP BY 70.
    """
    codes = [f"{ord('0')} + ({digit})" for digit in digits]
    calls = [f"char({', '.join(codes[at : at + MAX_ARGUMENTS])})" for at in range(0, len(codes), MAX_ARGUMENTS)]
    trusted = f"{plan.row.identity} >= {plan.compiler.minimum}"
    [(text,)] = plan.rows(f"SELECT group_concat({' || '.join(calls)}, ',') FROM {plan.row.table} WHERE {trusted}")
    return {tuple(map(int, word)): size for word, size in Counter(text.split(",") if text else ()).items()}


def _kind_sql(plan: Plan, field: Field) -> str:
    """SQL for the kind of answer that a field gives, as its place in `_KINDS`."""
    value, no, nothing = map(_KINDS.index, ("value", "no", "nothing"))
    served = f"iif({plan.row.value(field)}, {value}, {no})" if is_yes_or_no(field) else value
    cases = f"WHEN {State.INFERRED} THEN {served} WHEN {State.MISSING} THEN {nothing}"
    return f"CASE {plan.row.state(field)} {cases} ELSE {_KINDS.index(None)} END"


def _fields_at_stake(group: _Group, whole: p.Node, totalled: list[Field]) -> list[Field]:
    """The fields in which an error would make these entities wrong matches, or missing ones."""
    if not group.is_match:
        failing = _fields_of(p.All(tuple(group.failed))) if group.is_in_doubt else []
        return [field for field in group.kinds if field in failing]
    relied_on = [*(_fields_of(whole) if group.is_in_doubt else ()), *totalled]
    return [
        field
        for field, kind in group.kinds.items()
        if field in relied_on and (kind != "nothing" or _asks_for_absence(whole, field))
    ]


def _wrong(matched: Sequence[_AtStake], figures: dict[Field, FieldFigures]) -> list[Exposure]:
    """The matches that an error would make wrong, by field and kind of answer."""
    sizes: Counter[tuple[Field, Kind]] = Counter()
    for group, fields in matched:
        sizes.update({(field, group.kinds[field]): group.size for field in fields})
    return [
        Exposure(field.name, figures[field].errors[kind], size, likely=size, is_certain=True)
        for (field, kind), size in sizes.items()
    ]


def _missing(
    others: Sequence[_AtStake],
    groups: list[_Group],
    figures: dict[Field, FieldFigures],
    *,
    is_sole_condition: bool,
) -> list[Exposure]:
    """The other entities, which might match with their right values, by field and kind of answer."""
    exposures: dict[tuple[Field, Kind], Exposure] = {}
    for group, fields in others:
        for field in fields:
            kind = group.kinds[field]
            errors = figures[field].errors[kind]
            asks_for_yes = is_yes_or_no(field) and any(_asks_for(True, field, part) for part in group.failed)
            if kind == "nothing" and is_yes_or_no(field) and not asks_for_yes:
                errors = _opposite(errors)
            blank = Exposure(field.name, errors, 0, likely=0, is_certain=asks_for_yes and is_sole_condition)
            exposure = exposures.setdefault((field, kind), blank)
            exposure.size += group.size
            if len(group.failed) == 1:  # two errors at once are too rare to count for the estimate
                exposure.likely += group.size * _chance_to_match(field, group.failed[0], groups)
    return list(exposures.values())


def _is_one_test(node: p.Node) -> bool:
    return isinstance(node, p.OnField) and isinstance(node.condition, p.OneOf)


def _asks_for(answer: bool, field: Field, node: p.Node) -> bool:
    """Whether that answer to a yes-or-no field meets a part of the condition."""
    match node:
        case p.Not(part):
            return _asks_for(not answer, field, part)
        case p.All(parts) | p.AnyOf(parts):
            return any(_asks_for(answer, field, part) for part in parts)
        case p.OnField():
            return node.field is field and _asks_for(answer, field, node.condition)
    return isinstance(node, p.OneOf) and answer in node.values


def _opposite(errors: Errors) -> Errors:
    """The missed noes among entities without an answer, from the missed yeses: all the others are noes."""
    about = errors.size - errors.unmeasured - errors.about
    return Errors(errors.size, errors.unmeasured, about, low=0, high=errors.size)


def _chance_to_match(field: Field, condition: p.Node, groups: list[_Group]) -> float:
    """The chance that a wrong value's right one meets the condition.

    It is taken to do so as often as the inferred values do.
    """
    if is_yes_or_no(field):
        return 1.0
    served = [group for group in groups if group.kinds.get(field) == "value"]
    meeting = sum(group.size for group in served if condition not in group.failed)
    return meeting / sum(group.size for group in served) if meeting else 0.0
