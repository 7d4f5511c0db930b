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

# One number says why a row is undecided, and in which field: the reason's place in `REASONS` times this, plus the
# number of the field's label. So the least of several codes is that of the first reason.
CODES_PER_REASON = 10_000
_NO_REASON = len(REASONS) * CODES_PER_REASON
MAX_JOINS = 64
MAX_ARGUMENTS = 100  # of a function of SQLite
_MOST_BOUND_SINGLY = 8  # values of an IN. More are bound as one JSON list
# The commonest first, since SQLite tries them in turn.
_REASON_OF_STATE: dict[State, Reason] = {
    State.INFERRED: "below_confidence",
    State.MISSING: "missing",
    State.AMBIGUOUS: "conflict",
    State.INVALID: "invalid",
    State.UNREAD: "missing",
}


class SqlRow(NamedTuple):
    """SQL for the parts of a row of an entity table, or of the notes if it has no `owner`."""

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
        """The `State` of the entity's id."""
        return f"{self.alias}.{IDENTITY_STATE}"

    def value(self, field: Field) -> str:
        return f"{self.alias}.{quoted(field.column)}"

    def state(self, field: Field) -> str:
        return f"{self.alias}.{quoted(state_column(field))}"


class _Cell(NamedTuple):
    """SQL for the one value that a test is put to. The value is present, and is NULL only if its cast failed."""

    value: str
    unresolved: str  # 1 for a reference that leads to no entity
    words: Callable[[], str]  # as the note has them
    is_name: bool = False


class _HopView(NamedTuple):
    name: str
    select: str


def _for_any_row(test: str, rows: str) -> str:
    """SQL that is true if the test is true for any row, false if it is false for all, and else unknown.

    Without rows it is unknown.
    """
    # With false as 0, unknown as 1 and true as 2, the greatest is the answer.
    return f"(SELECT nullif(max(coalesce(2 * ({test}), 1)), 1) / 2 FROM {rows})"


def _least(codes: Sequence[str]) -> str:
    """SQL for the least of any number of reasons' codes."""
    if not codes:
        return f"({_NO_REASON})"
    if len(codes) == 1:
        return codes[0]
    if len(codes) > MAX_ARGUMENTS:
        return _least([_least(codes[at : at + MAX_ARGUMENTS]) for at in range(0, len(codes), MAX_ARGUMENTS)])
    return f"min({', '.join(codes)})"


def _is_decided_by_state(node: p.OnField) -> bool:
    """Whether any trusted value makes the condition true or false, so that only its state can leave it unknown."""
    may_stay_unknown = node.is_of_names or node.field.spec.to or node.field.keeps_currency or node.cast
    return not may_stay_unknown and p.IsNull() not in p.leaves(node.condition)


def _is_cheap(node: p.OnField) -> bool:
    """Whether the condition only compares one column with constants, and calls no function."""
    if node.field.spec.is_list or node.field.cast == "datetime" or not _is_decided_by_state(node):
        return False
    return all(isinstance(test, p.OneOf | p.Within) for test in p.leaves(node.condition))


class Compiler:
    """Writes the SQL of one request, and collects the parameters and views that this SQL needs."""

    def __init__(self, minimum: State) -> None:
        self.minimum = minimum
        self.parameters: dict[str, Any] = {}
        self._names: dict[tuple[type, Any], str] = {}
        self._labels: dict[str, int] = {}
        self._aliases = count()
        self._hops: dict[p.Through, _HopView] = {}

    def bind(self, value: Any) -> str:
        """The placeholder for a value. Equal values share one."""
        name = self._names.setdefault((type(value), value), f"p{len(self._names)}")
        self.parameters[name] = value
        return f":{name}"

    def in_list(self, values: Iterable[Any]) -> str:
        """SQL that follows a value, to test that it is one of these."""
        return f"IN (SELECT value FROM json_each({self.bind(json_list(values))}))"

    def alias(self) -> str:
        """A table alias that is not yet in use."""
        return f"t{next(self._aliases)}"

    def statement(self, select: str) -> str:
        """The whole statement: the SELECT, after the views of the references that were followed."""
        hops = ", ".join(f"{name} AS NOT MATERIALIZED ({sql})" for name, sql in self._hops.values())
        return f"WITH {hops} {select}" if hops else select

    def truth(self, node: p.Node, row: SqlRow) -> str:
        """SQL for whether a row meets the predicate: 1, 0, or NULL for unknown."""
        return self._logic(node, lambda leaf: self._leaf(leaf, row))

    def sieve(self, node: p.Node, row: SqlRow) -> str:
        """SQL that cheaply rules out most of the rows for which `truth` is 0, and no others.

        In a WHERE, SQLite stops at the first term that fails, whereas in a column it works out all of `truth`.
        """
        terms = []
        for part in node.parts if isinstance(node, p.All) else [node]:
            if isinstance(part, p.OnField) and _is_cheap(part):
                is_in_doubt = f"{row.state(part.field)} != {State.EXTRACTED.value}"
                terms.append(f"({is_in_doubt} OR {self._on_value(part, row)})")
        return " AND ".join(terms) or "1"

    def reason(self, node: p.Node, row: SqlRow) -> str:
        """SQL for the code of the first reason why the predicate is unknown for a row. Ask only where it is."""
        match node:
            case p.All(parts) | p.AnyOf(parts):
                return _least([self._reason_if_unknown(part, row) for part in parts])
            case p.Not(part):
                return self.reason(part, row)
            case p.IdTrusted(label):
                return self._reason_by_state(row.identity, label, str(_NO_REASON))
            case p.OnField():
                return self._reason_by_state(row.state(node.field), node.label, self._reason_of_value(node, row))
            case p.OnProperty(address):
                present = f"EXISTS (SELECT 1 FROM {self.property_rows(address, row, self.alias())})"
                invalid = self._reason_code("invalid", address.label)
                missing = self._reason_code("missing", address.label)
                return f"iif({present}, {invalid}, {missing})"
            case p.OnEntity(label=label):
                of_entity = self._on_entity(node, row, "reason", "NULL")
                return f"coalesce({of_entity}, {self._reason_code('missing', label)})"
        return str(_NO_REASON)

    def decode_reason(self, code: int) -> tuple[Reason, str]:
        """The reason and the field's label that a code stands for."""
        reason_place, label_number = divmod(code, CODES_PER_REASON)
        return REASONS[reason_place], list(self._labels)[label_number]

    def satisfying_candidate(self, node: p.OnField, row: SqlRow) -> str:
        """SQL for the first of a disputed field's candidates that meets the condition."""
        rows = self.field_values(row, node.field, "v")
        return f"(SELECT v.value FROM {rows} AND {self._candidate_test(node, 'v')} ORDER BY v.position)"

    def _candidate_test(self, node: p.OnField, candidate: str) -> str:
        """SQL for whether a row of `field_values` meets the whole of a field's condition."""
        cell = self._cell(node, f"{candidate}.entity_id", f"{candidate}.value", f"{candidate}.unresolved")
        return self._logic(node.condition, lambda test: self._test(test, cell))

    def _cell(self, node: p.OnField, entity_id: str, stored: str, unresolved: str) -> _Cell:
        """A field's stored value, ready to be tested."""

        def words() -> str:
            if node.field.spec.type == "date":
                return "''"
            return (
                f"(SELECT w.words FROM field_evidence w WHERE w.entity_type = {self.bind(node.owner.name)} AND "
                f"w.entity_id = {entity_id} AND w.field_name = {self.bind(node.field.name)} AND w.value = {stored})"
            )

        return _Cell(self.cast(stored, node.field, node.cast), unresolved, words, node.is_of_names)

    def field_values(self, row: SqlRow, field: Field, alias: str) -> str:
        """`table WHERE condition` for the items of an entity's list, or for its disputed candidates."""
        assert row.owner
        return (
            f"field_values {alias} WHERE {alias}.entity_type = {self.bind(row.owner.name)} "
            f"AND {alias}.entity_id = {row.id} AND {alias}.field_name = {self.bind(field.name)}"
        )

    def property_rows(self, address: p.PropertyAddress, row: SqlRow, alias: str) -> str:
        """`table WHERE condition` for the values of a note's property.

        Where a note has the key exactly as it was asked for, its other spellings are left out.
        """
        tests = [f"{alias}.field = {self.bind(label)}" for label in address.declared]
        if not address.only_declared:
            folded, exact = self.bind(path_fold(address.keys)), self.bind(path_text(address.keys))
            has_exact = (
                f"SELECT 1 FROM properties x WHERE x.path = {row.path} AND x.key_fold = {folded} AND x.key = {exact}"
            )
            tests.append(f"{alias}.key_fold = {folded} AND ({alias}.key = {exact} OR NOT EXISTS ({has_exact}))")
        return f"properties {alias} WHERE {alias}.path = {row.path} AND ({' OR '.join(tests)})"

    def property_value(self, address: p.PropertyAddress, alias: str) -> str:
        """SQL for the value of one of the `property_rows`, read as the address asks."""
        return f"cast_value({self.bind(address.cast)}, {alias}.value, {alias}.field)"

    def cast(self, value: str, field: Field, cast: Cast | None) -> str:
        """SQL for a field's value read as another type, or as it is if there is no `cast`."""
        if cast and field.cast == "boolean":
            value = f"iif({value}, 'true', 'false')"
        return f"cast_value({self.bind(cast)}, {value}, NULL)" if cast else value

    def _logic(self, node: p.Node, leaf: Callable[[p.Node], str]) -> str:
        """SQL for a tree of and, or and not, in which `leaf` gives the SQL of each leaf."""
        if isinstance(node, p.Not):
            return f"(NOT {self._logic(node.part, leaf)})"
        if isinstance(node, p.All | p.AnyOf):
            word = " AND " if isinstance(node, p.All) else " OR "
            return f"({word.join(self._logic(part, leaf) for part in node.parts) or 1})"
        return leaf(node)

    def _leaf(self, leaf: p.Node, row: SqlRow) -> str:
        """SQL for whether a row meets one condition."""
        match leaf:
            case p.IdTrusted():
                return f"CASE WHEN {row.identity} >= {self.minimum.value} THEN 1 END"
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
            case p.OnEntity():
                return self._on_entity(leaf, row, "truth", self.bind(leaf.of_other_notes))
        raise AssertionError(leaf)

    def _on_field(self, node: p.OnField, row: SqlRow) -> str:
        """SQL for whether an entity meets a field's condition. It is unknown in each state that has no WHEN."""
        field = node.field
        state = row.state(field)
        # Without a value, isNull is true. A comparison is false if there is known to be none, and else unknown.
        without_value = self._logic(node.condition, lambda test: "1" if test == p.IsNull() else "NULL")
        asks_for_null = p.IsNull() in p.leaves(node.condition)
        if field.spec.formula:  # its none is only as sure as its inputs are
            has_none = f"{state} >= {self.minimum.value} AND {row.value(field)} IS NULL"
        else:
            has_none = f"{state} = {State.ABSENT.value}"
        cases = [f"WHEN {has_none} THEN coalesce({without_value}, 0)"]
        cases += self._cases_of_list(node, row) if field.spec.is_list else self._cases_of_value(node, row)
        if asks_for_null:
            cases.append(f"WHEN {state} = {State.MISSING.value} THEN {without_value}")
        return f"CASE {' '.join(cases)} END"

    def _cases_of_value(self, node: p.OnField, row: SqlRow) -> list[str]:
        """The WHENs for a field of one value that is trusted. If it is disputed, any candidate may satisfy."""
        field = node.field
        state = row.state(field)
        cases = [f"WHEN {state} >= {max(self.minimum, State.INFERRED).value} THEN {self._on_value(node, row)}"]
        if self.minimum == State.AMBIGUOUS:
            alias = self.alias()
            by_candidate = _for_any_row(self._candidate_test(node, alias), self.field_values(row, field, alias))
            cases.append(f"WHEN {state} = {State.AMBIGUOUS.value} THEN {by_candidate}")
        return cases

    def _on_value(self, node: p.OnField, row: SqlRow) -> str:
        """SQL for whether the value in the field's column meets the condition, whatever its state."""
        unresolved = f"{row.alias}.{quoted(unresolved_column(node.field))}"
        cell = self._cell(node, row.id, row.value(node.field), unresolved)
        return self._logic(node.condition, lambda test: self._test(test, cell))

    def _cases_of_list(self, node: p.OnField, row: SqlRow) -> list[str]:
        """The WHEN for a list that is trusted. Each test looks for an item of its own."""
        alias = self.alias()
        items = self.field_values(row, node.field, alias)
        cell = self._cell(node, row.id, f"{alias}.value", f"{alias}.unresolved")
        by_items = self._logic(node.condition, lambda test: self._on_list(node, test, row, cell, items))
        return [f"WHEN {row.state(node.field)} >= {self.minimum.value} THEN {by_items}"]

    def _on_list(self, node: p.OnField, test: p.Node, row: SqlRow, cell: _Cell, rows: str) -> str:
        """SQL for whether any item of a list passes the test.

        A list of names that was read from prose may lack one, so it cannot deny a name that stands in the text.
        """
        is_listed = _for_any_row(self._test(test, cell), rows)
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
        """SQL for whether any value of a note's property passes the test."""
        address = node.address
        alias = self.alias()
        rows = self.property_rows(address, row, alias)
        if isinstance(test, p.IsNull):
            return f"(NOT EXISTS (SELECT 1 FROM {rows}))"
        if isinstance(test, p.HasJson):
            document = f"(SELECT properties FROM notes JOIN note_texts USING (id) WHERE notes.path = {row.path})"
            return _for_any_row(
                f"property_contains({document}, {alias}.key, {self.bind(json.dumps(test.document))})", rows
            )
        cell = _Cell(self.property_value(address, alias), "0", lambda: f"{alias}.value", node.is_of_names)
        return _for_any_row(self._test(test, cell), rows)

    def _on_entity(self, node: p.OnEntity, row: SqlRow, column: str, otherwise: str) -> str:
        """SQL for the `truth` or `reason` of the entity that a note belongs to, or else `otherwise`."""
        membership = f"FROM _members m WHERE m.path = {row.path}"
        cases = []
        for owner, predicate in node.by_type:
            with_trusted_id = p.All((p.IdTrusted(node.label), predicate))
            view = self._hop_view(p.Through(owner, with_trusted_id, node.label), is_own_entity=True)
            found = f"SELECT {column} FROM {view} WHERE id = (SELECT entity_id {membership})"
            cases.append(f"WHEN {self.bind(owner.name)} THEN ({found})")
        return f"CASE (SELECT entity_type {membership}) {' '.join(cases)} ELSE {otherwise} END"

    def _hop_view(self, hop: p.Through, *, is_own_entity: bool = False) -> str:
        """The name of a view of the `id`, `truth` and `reason` of each entity that a reference may lead to.

        It is a view because hops that are nested in place overflow SQLite's parser.
        """
        if hop in self._hops:
            return self._hops[hop].name
        row = SqlRow(self.alias(), hop.target)
        truth = self.truth(hop.predicate, row)
        reason = f"CASE WHEN {truth} IS NULL THEN {self.reason(hop.predicate, row)} END"
        if not is_own_entity:  # nothing is known through an entity whose id is in doubt
            is_trusted = f"{row.identity} >= {self.minimum.value}"
            truth = f"CASE WHEN {is_trusted} THEN {truth} END"
            reason = f"CASE WHEN {is_trusted} THEN {reason} ELSE {self.reason(p.IdTrusted(hop.label), row)} END"
        if len(self._hops) >= MAX_JOINS:
            raise BadUserInput(f"The request has over {MAX_JOINS} conditions through references. Use `in`.")
        name = f'"hop {len(self._hops)}"'
        self._hops[hop] = _HopView(
            name, f"SELECT {row.id} AS id, {truth} AS truth, {reason} AS reason FROM {row.table}"
        )
        return name

    def _test(self, test: p.Node, cell: _Cell) -> str:
        """SQL for whether one value passes one test."""
        value = cell.value
        match test:
            case p.OneOf(names) if cell.is_name and names:
                keys = f"SELECT party_key(value) FROM json_each({self.bind(json_list(names))})"
                return f"(party_key({value}) IN ({keys}))"
            case p.HasText(text, where) if cell.is_name:
                return f"name_has({value}, {self.bind(text)}, {int(where == 'start')})"
            case p.IsNull():
                return "0"
            case p.OneOf(values, of_references, names_id):
                if of_references:
                    value = f"iif({cell.unresolved}, cast_value('text', {value}, NULL), {value})"
                found = self._among(value, values)
                # A reference that leads nowhere might yet mean the id, so it is unknown and not false.
                return f"({found} OR nullif({cell.unresolved}, 1))" if names_id else found
            case p.Within():
                return self._within(test, cell)
            case p.InCurrency(code, inner):
                of_amount = self._test(inner, cell._replace(value=amount_sql(value)))
                return f"(CASE WHEN {currency_sql(value)} = {self.bind(code)} THEN {of_amount} END)"
            case p.HasText(text, where):
                position = f"instr(fold({value}), {self.bind(fold(text))})"
                return f"({position} = 1)" if where == "start" else f"({position} > 0)"
            case p.Through():
                return f"(SELECT truth FROM {self._hop_view(test)} WHERE id = {value})"
        raise AssertionError(test)

    def _among(self, value: str, values: Sequence[Any]) -> str:
        """SQL for whether the value is one of these."""
        if not values:
            return f"({value} != {value})"  # false, but unknown for NULL, which `IN ()` is not
        if len(values) > _MOST_BOUND_SINGLY and all(isinstance(item, str | int) for item in values):
            return f"({value} {self.in_list(values)})"
        return f"({value} IN ({', '.join(map(self.bind, values))}))"

    def _within(self, test: p.Within, cell: _Cell) -> str:
        """SQL for whether the value lies in any of the intervals."""

        def comparable(sql: str) -> str:
            if test.of_times:
                return f"julianday({sql})"
            return f"party_key({sql})" if cell.is_name else sql

        value = cell.value
        if test.local:
            value = f"local_instant({value}, {cell.words()}, {int(test.local == 'day')})"
        if not test.intervals:
            return self._among(value, ())
        alternatives = []
        for interval in test.intervals:
            ends = [
                (">=" if interval.includes_low else ">", interval.low),
                ("<=" if interval.includes_high else "<", interval.high),
            ]
            bounds = [
                f"{comparable(value)} {sign} {comparable(self.bind(end))}" for sign, end in ends if end is not None
            ]
            alternatives.append(" AND ".join(bounds))
        return f"({' OR '.join(alternatives)})"

    def _reason_code(self, reason: Reason, label: str) -> str:
        label_number = self._labels.setdefault(label, len(self._labels))
        return str(REASONS.index(reason) * CODES_PER_REASON + label_number)

    def _reason_by_state(self, state_sql: str, label: str, if_trusted: str) -> str:
        """SQL for the reason's code of a state that is under the minimum."""
        cases = [
            f"WHEN {state.value} THEN {self._reason_code(reason, label)}"
            for state, reason in _REASON_OF_STATE.items()
            if state < self.minimum
        ]
        return f"CASE {state_sql} {' '.join(cases)} ELSE {if_trusted} END"

    def _reason_if_unknown(self, node: p.Node, row: SqlRow) -> str:
        """As `reason`, for a part of a predicate that may well be true or false. It then gives `_NO_REASON`."""
        if isinstance(node, p.IdTrusted):
            return self.reason(node, row)
        if isinstance(node, p.OnField) and _is_decided_by_state(node):
            return self._reason_by_state(row.state(node.field), node.label, str(_NO_REASON))
        return f"iif({self.truth(node, row)} IS NULL, {self.reason(node, row)}, {_NO_REASON})"

    def _reason_of_value(self, node: p.OnField, row: SqlRow) -> str:
        """SQL for why a trusted value leaves a condition unknown: it, or else the entity that it refers to."""
        hops = dict.fromkeys(test for test in p.leaves(node.condition) if isinstance(test, p.Through))
        own_code = self._reason_code("invalid" if node.cast else "unresolved", node.label)
        if not hops:
            return own_code
        alias = self.alias()
        items = f"SELECT {alias}.value FROM {self.field_values(row, node.field, alias)}"
        is_referred_to = f"id IN (SELECT {row.value(node.field)} UNION {items})"
        of_targets = [f"SELECT min(reason) FROM {self._hop_view(hop)} WHERE {is_referred_to}" for hop in hops]
        return _least([f"coalesce(({select}), {own_code})" for select in of_targets])
