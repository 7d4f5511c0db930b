"""The one compiler from a predicate to SQL. NULL is unknown, and every value is a bound parameter."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

from index_store.disk.sql import json_list, quoted
from index_store.schema.entity_tables import IDENTITY_STATE, state_column, unresolved_column
from index_store.schema.property_keys import path_fold, path_text
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, STEWARD, State
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Cast, Field
from ontology_packs.names import fold
from recall.query import predicate as p
from recall.query.currencies import amount_sql, currency_sql
from recall.query.names import names_in
from recall.result import REASONS, Reason

LABELS = 10_000  # a reason's code is its rank times this, plus the number of its label
_DECIDED = len(REASONS) * LABELS
MAX_JOINS = 64
_MAX_ARGUMENTS = 100


class SqlRow(NamedTuple):
    """A row of the notes, or of an entity table."""

    alias: str
    owner: EntityType | None

    @property
    def table(self) -> str:
        return f"{quoted(self.owner.table) if self.owner else 'notes'} {self.alias}"

    @property
    def id(self) -> str:
        return f"{self.alias}.id" if self.owner else self.path

    @property
    def path(self) -> str:
        return f"{self.alias}.{'vault_note_path' if self.owner else 'path'}"

    @property
    def identity(self) -> str:
        return f"{self.alias}.{IDENTITY_STATE}"

    def value(self, field: Field) -> str:
        return f"{self.alias}.{quoted(field.column)}"

    def state(self, field: Field) -> str:
        return f"{self.alias}.{quoted(state_column(field))}"


class _Cell(NamedTuple):
    """SQL for a value that is present, and is NULL only if its cast failed."""

    value: str
    unresolved: str
    words: Callable[[], str]  # as the note has them
    is_name: bool = False


def _any(test: str, rows: str) -> str:
    """True if the test is for a row; else unknown if it is for a row, or if there is none."""
    return f"(SELECT nullif(max(coalesce(2 * ({test}), 1)), 1) / 2 FROM {rows})"


def _least(codes: Sequence[str]) -> str:
    if len(codes) > _MAX_ARGUMENTS:
        return _least([_least(codes[at : at + _MAX_ARGUMENTS]) for at in range(0, len(codes), _MAX_ARGUMENTS)])
    return codes[0] if len(codes) == 1 else f"min({', '.join(codes) or f'{_DECIDED}, {_DECIDED}'})"


class Compiler:
    def __init__(self, minimum: State) -> None:
        self.minimum = minimum
        self.parameters: dict[str, Any] = {}
        self._names: dict[tuple[type, Any], str] = {}
        self._labels: dict[str, int] = {}
        self._aliases = count()
        self._hops: dict[p.Through, tuple[str, str]] = {}  # name and definition

    def bind(self, value: Any) -> str:
        name = self._names.setdefault((type(value), value), f"p{len(self._names)}")
        self.parameters[name] = value
        return f":{name}"

    def in_list(self, values: Iterable[Any]) -> str:
        return f"IN (SELECT value FROM json_each({self.bind(json_list(values))}))"

    def alias(self) -> str:
        return f"t{next(self._aliases)}"

    def statement(self, select: str) -> str:
        hops = ", ".join(f"{name} AS NOT MATERIALIZED ({sql})" for name, sql in self._hops.values())
        return f"WITH {hops} {select}" if hops else select

    def truth(self, node: p.Node, row: SqlRow) -> str:
        """1, 0 or NULL."""
        return self._logic(node, lambda leaf: self._leaf(leaf, row))

    def reason(self, node: p.Node, row: SqlRow) -> str:
        """For a row where the node is unknown, the code of the first reason why."""
        match node:
            case p.All(parts) | p.AnyOf(parts):
                return _least([self._reason_if_unknown(part, row) for part in parts])
            case p.Not(part):
                return self.reason(part, row)
            case p.IdTrusted(label):
                return self._by_state(row.identity, label, str(_DECIDED))
            case p.OnField():
                return self._by_state(row.state(node.field), node.label, self._reason_of_value(node, row))
            case p.OnProperty(address):
                present = f"EXISTS (SELECT 1 FROM {self.property_rows(address, row, self.alias())})"
                return f"iif({present}, {self._code('invalid', address.label)}, {self._code('missing', address.label)})"
            case p.OnEntity(label=label):
                return f"coalesce({self._on_entity(node, row, 'reason', 'NULL')}, {self._code('missing', label)})"
        return str(_DECIDED)

    def decode_reason(self, code: int) -> tuple[Reason, str]:
        return REASONS[code // LABELS], list(self._labels)[code % LABELS]

    def satisfying_candidate(self, node: p.OnField, row: SqlRow) -> str:
        rows = self.field_values(row, node.field, "v")
        return f"(SELECT v.value FROM {rows} AND {self._candidate_test(node, 'v')} ORDER BY v.position)"

    def _candidate_test(self, node: p.OnField, candidate: str) -> str:
        """Whether a row of `field_values` satisfies the whole of a field's condition."""
        cell = self._cell(node, f"{candidate}.entity_id", f"{candidate}.value", f"{candidate}.unresolved")
        return self._logic(node.condition, lambda test: self._test(test, cell))

    def _cell(self, node: p.OnField, entity_id: str, stored: str, unresolved: str) -> _Cell:
        def words() -> str:
            if node.field.spec.type == "date":
                return "''"
            return (
                f"(SELECT w.words FROM field_evidence w WHERE w.entity_type = {self.bind(node.owner.name)} AND "
                f"w.entity_id = {entity_id} AND w.field_name = {self.bind(node.field.name)} AND w.value = {stored})"
            )

        return _Cell(self.cast(stored, node.field, node.cast), unresolved, words, node.is_of_names)

    def field_values(self, row: SqlRow, field: Field, alias: str) -> str:
        assert row.owner
        return (
            f"field_values {alias} WHERE {alias}.entity_type = {self.bind(row.owner.name)} "
            f"AND {alias}.entity_id = {row.id} AND {alias}.field_name = {self.bind(field.name)}"
        )

    def property_rows(self, address: p.PropertyAddress, row: SqlRow, alias: str) -> str:
        tests = [f"{alias}.field = {self.bind(label)}" for label in address.declared]
        if not address.only_declared:
            folded, exact = self.bind(path_fold(address.keys)), self.bind(path_text(address.keys))
            has_exact = (
                f"SELECT 1 FROM properties x WHERE x.path = {row.path} AND x.key_fold = {folded} AND x.key = {exact}"
            )
            tests.append(f"{alias}.key_fold = {folded} AND ({alias}.key = {exact} OR NOT EXISTS ({has_exact}))")
        return f"properties {alias} WHERE {alias}.path = {row.path} AND ({' OR '.join(tests)})"

    def property_value(self, address: p.PropertyAddress, alias: str) -> str:
        return f"cast_value({self.bind(address.cast)}, {alias}.value, {alias}.field)"

    def cast(self, value: str, field: Field, cast: Cast | None) -> str:
        if cast and field.cast == "boolean":
            value = f"iif({value}, 'true', 'false')"
        return f"cast_value({self.bind(cast)}, {value}, NULL)" if cast else value

    def _logic(self, node: p.Node, leaf: Callable[[p.Node], str]) -> str:
        if isinstance(node, p.Not):
            return f"(NOT {self._logic(node.part, leaf)})"
        if isinstance(node, p.All | p.AnyOf):
            word = " AND " if isinstance(node, p.All) else " OR "
            return f"({word.join(self._logic(part, leaf) for part in node.parts) or 1})"
        return leaf(node)

    def _leaf(self, leaf: p.Node, row: SqlRow) -> str:
        match leaf:
            case p.IdTrusted():
                return f"nullif({row.identity} >= {self.minimum.value}, 0)"
            case p.InFolder() | p.HasTag() if row.owner:  # of any of the entity's notes
                own = f"m.entity_type = {self.bind(row.owner.name)} AND m.entity_id = {row.id}"
                return f"EXISTS (SELECT 1 FROM _members m WHERE {own} AND {self._leaf(leaf, SqlRow('m', None))})"
            case p.HasFile(paths) if row.owner:
                among = f"entity_type = {self.bind(row.owner.name)} AND path {self.in_list(paths)}"
                notes = f"SELECT entity_id FROM _members WHERE {among}"
                return f"({row.id} IN ({notes} UNION SELECT entity_id FROM _attached WHERE {among}))"
            case p.HasFile(paths):
                return f"({row.path} {self.in_list(paths)})"
            case p.InFolder(folders):
                tests = (f"instr(fold({row.path}), {self.bind(f'{folder}/')}) = 1" for folder in folders)
                return f"({' OR '.join(tests)})"
            case p.HasTag(tag):
                covers = f"instr(tag || '/', {self.bind(f'{tag}/')}) = 1"
                return f"EXISTS (SELECT 1 FROM tags WHERE tags.path = {row.path} AND {covers})"
            case p.OnField():
                return self._on_field(leaf, row)
            case p.OnProperty(condition=condition):
                return self._logic(condition, lambda test: self._on_property(leaf, test, row))
            case p.OnEntity(of_other_notes=other):
                return self._on_entity(leaf, row, "truth", self.bind(other))
        raise AssertionError(leaf)

    def _on_field(self, node: p.OnField, row: SqlRow) -> str:
        field, state, alias = node.field, row.state(node.field), self.alias()
        if field.spec.is_list:
            rows = self.field_values(row, field, alias)
            cell = self._cell(node, row.id, f"{alias}.value", f"{alias}.unresolved")
            known = self._logic(node.condition, lambda test: self._on_list(node, test, row, cell, rows))
            cases = [f"WHEN {state} >= {self.minimum.value} THEN {known}"]
        else:
            cell = self._cell(node, row.id, row.value(field), f"{row.alias}.{quoted(unresolved_column(field))}")
            known = self._logic(node.condition, lambda test: self._test(test, cell))
            cases = [f"WHEN {state} >= {max(self.minimum, State.INFERRED).value} THEN {known}"]
            if self.minimum == State.AMBIGUOUS:
                by_candidate = _any(self._candidate_test(node, alias), self.field_values(row, field, alias))
                cases.append(f"WHEN {state} = {State.AMBIGUOUS.value} THEN {by_candidate}")
        absent = self._logic(node.condition, lambda test: "1" if test == p.IsNull() else "NULL")
        if p.IsNull() in p.leaves(node.condition):
            cases.append(f"WHEN {state} = {State.MISSING.value} THEN {absent}")
        # Where a steward found none, isNull is true and every comparison is false.
        is_none = f"{state} = {State.ABSENT.value}"
        if field.spec.formula:  # its none is only as sure as its inputs are
            is_none = f"{state} >= {self.minimum.value} AND {row.value(field)} IS NULL"
        return f"CASE WHEN {is_none} THEN coalesce({absent}, 0) {' '.join(cases)} END"

    def _on_list(self, node: p.OnField, test: p.Node, row: SqlRow, cell: _Cell, rows: str) -> str:
        """A list of names that was read from prose may lack one, so it cannot deny a name that stands in the text."""
        is_listed = _any(self._test(test, cell), rows)
        if not (node.is_of_names and names_in(test)):
            return is_listed
        owner = self.bind(node.owner.name)
        method = (
            f"SELECT extraction_method FROM field_confidence WHERE entity_type = {owner} AND entity_id = {row.id} "
            f"AND field_name = {self.bind(node.field.name)}"
        )
        is_complete = f"({method}) IN ({self.bind(DECLARED)}, {self.bind(STEWARD)})"
        is_in_text = f"text_mentions({owner}, {row.id}, {self.bind(json_list(names_in(test)))})"
        return f"(CASE WHEN {is_listed} THEN 1 WHEN {is_complete} THEN 0 WHEN NOT {is_in_text} THEN 0 END)"

    def _on_property(self, node: p.OnProperty, test: p.Node, row: SqlRow) -> str:
        address = node.address
        alias = self.alias()
        rows = self.property_rows(address, row, alias)
        if isinstance(test, p.IsNull):
            return f"(NOT EXISTS (SELECT 1 FROM {rows}))"
        if isinstance(test, p.HasJson):
            document = f"(SELECT properties FROM notes JOIN note_texts USING (id) WHERE notes.path = {row.path})"
            return _any(f"property_contains({document}, {alias}.key, {self.bind(json.dumps(test.document))})", rows)
        cell = _Cell(self.property_value(address, alias), "0", lambda: f"{alias}.value", node.is_of_names)
        return _any(self._test(test, cell), rows)

    def _on_entity(self, node: p.OnEntity, row: SqlRow, column: str, otherwise: str) -> str:
        membership = f"FROM _members m WHERE m.path = {row.path}"
        cases = []
        for owner, predicate in node.by_type:
            hop = self._hop(p.Through(owner, p.All((p.IdTrusted(node.label), predicate)), node.label), own=True)
            found = f"SELECT {column} FROM {hop} WHERE id = (SELECT entity_id {membership})"
            cases.append(f"WHEN {self.bind(owner.name)} THEN ({found})")
        return f"CASE (SELECT entity_type {membership}) {' '.join(cases)} ELSE {otherwise} END"

    def _hop(self, hop: p.Through, *, own: bool = False) -> str:
        """A view of the target's `id`, `truth` and `reason`. Nested in place, hops overflow SQLite's parser."""
        if hop not in self._hops:
            row = SqlRow(self.alias(), hop.target)
            truth, reason = self.truth(hop.predicate, row), self.reason(hop.predicate, row)
            reason = f"CASE WHEN {truth} IS NULL THEN {reason} END"
            if not own:  # nothing is known through an entity whose id is in doubt
                trusted = f"CASE WHEN {row.identity} >= {self.minimum.value} THEN"
                truth = f"{trusted} {truth} END"
                reason = f"{trusted} {reason} ELSE {self.reason(p.IdTrusted(hop.label), row)} END"
            sql = f"SELECT {row.id} AS id, {truth} AS truth, {reason} AS reason FROM {row.table}"
            if len(self._hops) >= MAX_JOINS:
                raise BadUserInput(f"The request has over {MAX_JOINS} conditions through references. Use `in`.")
            self._hops[hop] = (f'"hop {len(self._hops)}"', sql)
        return self._hops[hop][0]

    def _test(self, test: p.Node, cell: _Cell) -> str:
        value, unresolved, words, is_name = cell
        match test:
            case p.OneOf(names) if is_name and names:
                keys = f"SELECT party_key(value) FROM json_each({self.bind(json_list(names))})"
                return f"(party_key({value}) IN ({keys}))"
            case p.HasText(text, where) if is_name:
                return f"name_has({value}, {self.bind(text)}, {int(where == 'start')})"
            case p.IsNull():
                return "0"
            case p.OneOf(values, of_references, names_id):
                if of_references:
                    value = f"iif({unresolved}, cast_value('text', {value}, NULL), {value})"
                found = self._among(value, values)
                return f"({found} OR nullif({unresolved}, 1))" if names_id else found
            case p.Within(intervals, of_times, local):
                if local:
                    value = f"local_instant({value}, {words()}, {int(local == 'day')})"
                scale = "julianday({})" if of_times else "party_key({})" if is_name else "{}"
                tests = [self._within(value, interval, scale) for interval in intervals]
                return f"({' OR '.join(tests)})" if tests else self._among(value, ())
            case p.InCurrency(code, inner):
                of_amount = self._test(inner, cell._replace(value=amount_sql(value)))
                return f"(CASE WHEN {currency_sql(value)} = {self.bind(code)} THEN {of_amount} END)"
            case p.HasText(text, where):
                return f"(instr(fold({value}), {self.bind(fold(text))}) {'= 1' if where == 'start' else '> 0'})"
            case p.Through():
                return f"(SELECT truth FROM {self._hop(test)} WHERE id = {value})"
        raise AssertionError(test)

    def _among(self, value: str, values: Sequence[Any]) -> str:
        if not values:
            return f"({value} != {value})"
        if len(values) > 8 and all(isinstance(item, str | int) for item in values):
            return f"({value} {self.in_list(values)})"
        return f"({value} IN ({', '.join(map(self.bind, values))}))"

    def _within(self, value: str, interval: p.Interval, scale: str) -> str:
        ends = (
            (interval.low, ">=" if interval.includes_low else ">"),
            (interval.high, "<=" if interval.includes_high else "<"),
        )
        return " AND ".join(
            f"{scale.format(value)} {sign} {scale.format(self.bind(end))}" for end, sign in ends if end is not None
        )

    def _code(self, reason: Reason, label: str) -> str:
        return str(REASONS.index(reason) * LABELS + self._labels.setdefault(label, len(self._labels)))

    def _by_state(self, state: str, label: str, otherwise: str) -> str:
        reasons: dict[State, Reason] = {
            State.UNREAD: "missing",
            State.MISSING: "missing",
            State.INFERRED: "below_confidence",
            State.INVALID: "invalid",
            State.AMBIGUOUS: "conflict",
        }
        cases = (
            f"WHEN {s.value} THEN {self._code(reason, label)}" for s, reason in reasons.items() if s < self.minimum
        )
        return f"CASE {state} {' '.join(cases)} ELSE {otherwise} END"

    def _reason_if_unknown(self, node: p.Node, row: SqlRow) -> str:
        if isinstance(node, p.IdTrusted):
            return self.reason(node, row)
        if (
            isinstance(node, p.OnField)
            and not node.is_of_names
            and not (
                node.field.spec.to or node.field.keeps_currency or node.cast or p.IsNull() in p.leaves(node.condition)
            )
        ):
            return self._by_state(row.state(node.field), node.label, str(_DECIDED))  # a trusted value always decides
        return f"iif({self.truth(node, row)} IS NULL, {self.reason(node, row)}, {_DECIDED})"

    def _reason_of_value(self, node: p.OnField, row: SqlRow) -> str:
        """Why a trusted value leaves a condition unknown."""
        hops = dict.fromkeys(test for test in p.leaves(node.condition) if isinstance(test, p.Through))
        own = self._code("invalid" if node.cast else "unresolved", node.label)
        if not hops:
            return own
        alias = self.alias()
        several = f"SELECT {alias}.value FROM {self.field_values(row, node.field, alias)}"
        reached = f"id IN (SELECT {row.value(node.field)} UNION {several})"
        return _least([f"coalesce((SELECT min(reason) FROM {self._hop(hop)} WHERE {reached}), {own})" for hop in hops])
