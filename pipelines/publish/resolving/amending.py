"""What an entity's amendments make of its fields on one day."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from extractors.evidence import Extraction, PassedOver
from extractors.resolution import PlacedEvidence, Resolved, agreement_key, decide_field
from index_store.generation.days import NEVER
from index_store.schema.tables import AmendedRow, FindingRow, Rows
from index_store.stewardship.decisions import Recorded
from ontology_packs.amendments import AMENDMENT, change_mark
from ontology_packs.catalog import EntityType
from ontology_packs.confidence import DECLARED, STEWARD, State, Value
from ontology_packs.errors import shorten
from ontology_packs.fields import Field, as_typed
from ontology_packs.formulas.trees import formulas_in_order, inputs_of
from ontology_packs.stated_lengths import converted_length
from pipelines.publish.resolving.mentions import NO_VALUE
from pipelines.publish.resolving.rulings import live, values_of

PROSE = "pattern"  # the method of the pack's rules
LINK_BY_WORDS = "names-its-original"  # the rule of a link that matching has found


class Statement(msgspec.Struct, array_like=True):
    """What one amendment says of one field of an entity that it amends, or might."""

    amendment: str
    field: str
    values: list[PlacedEvidence]  # the candidates, or a list's elements
    state: State  # the weaker of the value's and the link's
    earliest: str  # its day is one from this
    latest: str  # to this
    doubt: str | None = None  # why it may not apply
    replaces: Value | None = None  # where it names only the old value, and not the field


class Amending(msgspec.Struct, array_like=True):
    """All that other entities mean to an entity."""

    originals: list[PlacedEvidence] = []  # those that its own words may name
    fits: bool = False  # and whether they fit, or are only possible
    statements: list[Statement] = []  # in the order of their days
    unread: list[str] = []  # its amendments with a file that cannot be read
    findings: list[FindingRow] = []


def passed_on(entity_type: EntityType) -> list[str]:
    """The fields that an amendment can change."""
    spec = entity_type.amendments
    assert spec
    own = {spec.of, spec.start, *spec.own, *spec.named_by}
    return [name for name, field in entity_type.fields.items() if name not in own and field is not entity_type.id_field]


def unsettling(name: str, cause: Statement, doubt: str) -> Statement:
    """A statement that leaves the field `name` in doubt, with the day and the quote of one on another field."""
    source = cause.values[0]
    item = msgspec.structs.replace(source.item, field=name, value=None, rule=NO_VALUE, problem=f"it {doubt}")
    words = PlacedEvidence(source.path, item, None)
    return Statement(cause.amendment, name, [words], State.AMBIGUOUS, cause.earliest, cause.latest, doubt)


def in_order(statements: list[Statement]) -> list[Statement]:
    """The statements by their days, the earliest first."""
    return sorted(statements, key=lambda statement: (statement.latest, statement.earliest, statement.amendment))


def pass_over_old_values(entity_type: EntityType, extraction: Extraction) -> None:
    """Moves a file's old values from its evidence to what was passed over.

    Beside a value that is stated as a change, any other that rules found in the file is the one before it.
    """
    rules = entity_type.amendments.change_rules if entity_type.amendments else ()
    changed = {item.field for item in extraction.evidence if item.method == PROSE and item.rule in rules}
    if not changed:
        return
    kept = []
    for item in extraction.evidence:
        if item.field in changed and item.method == PROSE and item.rule not in rules:
            reason = "not stated as the change"
            old_value = PassedOver(item.field, item.line, item.quote, item.words, reason, item.page, PROSE)
            extraction.passed_over.append(old_value)
        else:
            kept.append(item)
    extraction.evidence = kept


class Amended:
    """One entity's amendments: `prepare` comes before its decisions, and `apply` after them."""

    def __init__(
        self, entity_type: EntityType, entity_id: str, amending: Amending, day: str, changes_on: dict[str, str]
    ) -> None:
        assert entity_type.amendments
        self._type = entity_type
        self._link = entity_type.amendments.of
        self._swap_rules = entity_type.amendments.swap_rules
        self._id = entity_id
        self._amending = amending
        self._day = day
        self._changes_on = changes_on
        self._unamended: dict[str, Resolved] = {}  # each amended field as it was before `apply`
        self._statements: dict[str, list[Statement]] = {}  # by field, in the order of their days

    def prepare(
        self,
        fields: dict[str, Resolved],
        decisions: Mapping[str, list[Recorded]],
        confidences: Mapping[str, State],
    ) -> None:
        """Adds the originals that its words name, and drops each swap of a value that the field never had."""
        if originals := self._amending.originals:
            own = fields[self._link].evidence if self._link in fields else []
            fields[self._link] = decide_field(self._type.fields[self._link], [*own, *originals], confidences)
        for statement in self._amending.statements:
            name = statement.field
            if statement.replaces is None or statement.replaces in self._values_ever_held(name, fields, decisions):
                self._statements.setdefault(name, []).append(statement)
        self._doubt_what_follows(fields, decisions)

    def _values_ever_held(
        self, name: str, fields: Mapping[str, Resolved], decisions: Mapping[str, list[Recorded]]
    ) -> list[Value | None]:
        """Each value that a field has from its own evidence, from a decision, or from the statements so far."""
        values = [placed.value for placed in fields[name].evidence] if name in fields else []
        for entry in decisions.get(name, ()):
            values += values_of(self._type.fields[name], entry.decision)
        for statement in self._statements.get(name, []):
            values += [placed.value for placed in statement.values]
        return values

    def _doubt_what_follows(self, fields: Mapping[str, Resolved], decisions: Mapping[str, list[Recorded]]) -> None:
        """Adds a doubt to each field whose formula has an amended input, if the field's value is stated or decided.

        Such a value is not worked out again, so it may not outlast the change.
        """
        changes: dict[str, list[Statement]] = {}  # by field, the statements that change it, or one of its inputs
        for name, statements in self._statements.items():
            changes[name] = [statement for statement in statements if not self._is_no_change(statement, fields)]
        for name in formulas_in_order(self._type):
            own = self._statements.get(name, [])
            causes = self._changes_to_inputs(name, changes)
            changes[name] = [*changes.get(name, []), *causes]
            doubts = []
            for cause in causes:
                is_stated = name in fields or any(statement.earliest <= cause.latest for statement in own)
                if is_stated or self._was_decided_without(cause, decisions.get(name, [])):
                    doubts.append(unsettling(name, cause, f"changes {cause.field}, from which it follows"))
            if doubts:
                self._statements[name] = in_order([*own, *doubts])

    def _changes_to_inputs(self, name: str, changes: Mapping[str, list[Statement]]) -> list[Statement]:
        """One statement of each amendment that changes an input of a field's formula, and not the field itself."""
        by_amendment = {}
        for source in inputs_of(self._type.fields[name].spec):
            for statement in changes.get(source, []):
                by_amendment[statement.amendment] = statement
        for statement in self._statements.get(name, []):
            by_amendment.pop(statement.amendment, None)
        return list(by_amendment.values())

    def _was_decided_without(self, change: Statement, recorded: Sequence[Recorded]) -> bool:
        """Whether a field was last decided by a steward who had not seen this change to an input."""
        settling = [made for made in live([entry.decision for entry in recorded]) if made.action != "reject"]
        mark = change_mark(change.field, _as_json(self._type.fields[change.field], change.values))
        return bool(settling) and mark not in settling[-1].amended

    def _is_no_change(self, statement: Statement, fields: Mapping[str, Resolved]) -> bool:
        """Whether it is the first statement on its field, and only says the entity's own value again."""
        name = statement.field
        is_first = statement is self._statements[name][0]
        return is_first and name in fields and _restates(self._type.fields[name], statement, fields[name].candidates)

    def evidence(self, name: str) -> list[PlacedEvidence]:
        """A field's evidence from the amendments whose day may have come, the latest first."""
        return [placed for statement in reversed(self._begun(name)) for placed in statement.values]

    def own_part(self, fields: Mapping[str, Resolved]) -> dict[str, Resolved]:
        """The fields without what amendments and matching have added, which has findings of its own."""
        own = {}
        for name, resolved in (dict(fields) | self._unamended).items():
            # The old and the new value of a swap are no conflict.
            if any(placed.item.rule not in self._swap_rules for placed in resolved.evidence):
                own[name] = resolved
        if self._amending.originals:
            link = own.pop(self._link, None)
            if link and link.method != PROSE:
                evidence = [placed for placed in link.evidence if placed.item.rule != LINK_BY_WORDS]
                own[self._link] = replace(link, evidence=evidence)
        return own

    def apply(self, fields: dict[str, Resolved], path: str, rows: Rows) -> None:
        """Amends `fields` in place, and adds the findings and the rows of `_amended`. `path` is the primary file."""
        rows.add(*self._amending.findings)
        link = fields.get(self._link)
        if link and link.method == PROSE and link.state == State.INFERRED and self._is_only_possible():
            link.state = State.AMBIGUOUS
        chain: list[AmendedRow] = []
        for name, statements in self._statements.items():
            self._changes_on[name] = self._next_day(statements)
            base = fields.get(name) or Resolved(State.MISSING, AMENDMENT, [], [])
            standing = self._standing(base, self._begun(name))
            resolved, contenders = self._settled(base, standing)
            chain += self._chain(base, resolved, statements, standing, contenders)
            rows.add(*self._findings(base, resolved, contenders))
            if passed := _not_rejected(self.evidence(name), base):
                self._unamended[name] = base
                evidence = [*base.evidence, *passed] if _is_settled(base) else [*passed, *base.evidence]
                fields[name] = replace(resolved, evidence=evidence)
        rows.add(*[row._replace(position=position) for position, row in enumerate(chain)])
        if self._amending.unread:
            self._doubt_inferred(fields, path, rows)

    def _next_day(self, statements: list[Statement]) -> str:
        """The first day to come on which one of the statements may take effect, or surely has."""
        days = [day for statement in statements for day in (statement.earliest, statement.latest)]
        return min((day for day in days if day > self._day), default=NEVER)

    def _is_only_possible(self) -> bool:
        """Whether its words led to an original that is possible, but does not fit."""
        return not self._amending.fits and any(not placed.unresolved for placed in self._amending.originals)

    def _begun(self, name: str) -> list[Statement]:
        """The statements on a field whose day may have come."""
        return [statement for statement in self._statements.get(name, []) if statement.earliest <= self._day]

    def _standing(self, base: Resolved, begun: Sequence[Statement]) -> list[Statement]:
        """The statements without what a steward has overruled. A swap is in doubt unless its old value is in force."""
        if _is_settled(base):
            return []
        standing: list[Statement] = []
        for statement in begun:
            values = _not_rejected(statement.values, base)
            if not values:
                continue
            doubt = statement.doubt
            if statement.replaces is not None and not doubt:
                so_far, _ = self._settled(base, standing)
                if [placed.value for placed in so_far.candidates] != [statement.replaces]:
                    doubt = "does not say which value it replaces"
            standing.append(msgspec.structs.replace(statement, values=values, doubt=doubt))
        return standing

    def _settled(self, base: Resolved, statements: Sequence[Statement]) -> tuple[Resolved, list[Statement]]:
        """The field after these statements, and the contenders: those that may be the last word, the latest first."""
        if not statements:
            return base, []
        field = self._type.fields[statements[0].field]
        certain = [statement for statement in statements if self._applies(statement)]
        last_day = max((statement.earliest for statement in certain), default="")
        contenders = [statement for statement in reversed(statements) if statement.latest >= last_day]
        answers = {_answer(field, statement.values) for statement in contenders}
        offered = [placed for statement in contenders for placed in statement.values]
        if not certain:  # so the entity's own value may still hold
            if answers == {_answer(field, base.candidates)}:
                return base, contenders
            return _amended(field, base, State.AMBIGUOUS, [*offered, *base.candidates]), contenders
        if len(answers) > 1:
            return _amended(field, base, State.AMBIGUOUS, offered), contenders
        state = max(statement.state for statement in contenders if self._applies(statement))
        is_unchanged = all(_restates(field, statement, base.candidates) for statement in statements)
        if is_unchanged and base.state >= state:  # saying a value again does not weaken it
            return base, contenders
        return _amended(field, base, state, contenders[0].values), contenders

    def _applies(self, statement: Statement) -> bool:
        """Whether a statement is in no doubt, and its day has surely come."""
        return not statement.doubt and statement.latest <= self._day

    def _chain(
        self,
        base: Resolved,
        resolved: Resolved,
        statements: list[Statement],
        standing: list[Statement],
        contenders: list[Statement],
    ) -> Iterator[AmendedRow]:
        """A row for each statement on one field: the value before and after it, and what has become of it."""
        field = self._type.fields[statements[0].field]
        for position, statement in enumerate(statements):
            stands = _as_it_stands(statement, standing)
            if statement.earliest > self._day:
                status = "pending"
            elif stands is None:
                is_confirmed = _answer(field, base.candidates) == _answer(field, statement.values)
                status = "confirmed" if is_confirmed else "overruled"
            elif stands not in contenders:
                status = "replaced"
            elif resolved.state <= State.AMBIGUOUS or not self._applies(stands):
                status = "doubtful"
            else:
                status = "in force"
            source = statement.values[0]
            yield AmendedRow(
                entity_type=self._type.name,
                entity_id=self._id,
                position=position,
                field_name=field.name,
                amendment_id=statement.amendment,
                day=statement.earliest if statement.earliest == statement.latest else None,
                before=_as_json(field, _values_before(statement, statements[:position], base)),
                after=_as_json(field, statement.values),
                standing=status,
                path=source.path,
                line=source.item.line,
                quote=source.item.quote,
                page=source.item.page,
            )

    def _findings(self, base: Resolved, resolved: Resolved, contenders: list[Statement]) -> Iterator[FindingRow]:
        """A finding if amendments leave a field undecided, or change a value that is declared."""
        if resolved is base:
            return
        last = contenders[0]
        field = self._type.fields[last.field]
        source = last.values[0]
        if resolved.state <= State.AMBIGUOUS:
            kind = "unclear_amendment"
            message = f"{field.name} is undecided, since {self._cause(contenders)}. Settle that, or decide the value."
        elif base.method == DECLARED and _answer(field, base.candidates) != _answer(field, resolved.candidates):
            kind = "amended_value"
            message = (
                f"{field.name} is declared as {_shown(base.candidates or base.evidence)}, but {last.amendment} makes "
                f"it {_shown(resolved.candidates)}. That value is served. Decide which one holds."
            )
        else:
            return
        yield FindingRow(kind, source.path, source.item.line, field.name, message, self._type.name, self._id)

    def _cause(self, contenders: list[Statement]) -> str:
        """In words, why these statements leave a field undecided."""
        for statement in contenders:
            if statement.doubt:
                return f"{statement.amendment} states {_shown(statement.values)} and {statement.doubt}"
            if statement.earliest != statement.latest:
                return f"{statement.amendment} states {_shown(statement.values)} from a day that is not known"
        if len(contenders) > 1:
            return f"{contenders[1].amendment} and {contenders[0].amendment} take effect on the same day, and disagree"
        return f"{contenders[0].amendment} gives it no single valid value"

    def _doubt_inferred(self, fields: dict[str, Resolved], path: str, rows: Rows) -> None:
        """Makes each inferred value AMBIGUOUS that an amendment which cannot be read may have changed."""
        for name in passed_on(self._type):
            if name in fields and fields[name].state == State.INFERRED:
                fields[name].state = State.AMBIGUOUS
                message = f"{name} is undecided, since its amendment {self._amending.unread[0]} could not be read."
                rows.add(FindingRow("unclear_amendment", path, 1, name, message, self._type.name, self._id))


def _is_settled(resolved: Resolved) -> bool:
    """Whether a decision that holds gives the field its value, or none.

    Since it holds, it was made in sight of the amendments that it contradicts.
    """
    return resolved.method == STEWARD and resolved.state != State.MISSING


def _not_rejected(evidence: Sequence[PlacedEvidence], base: Resolved) -> list[PlacedEvidence]:
    """The evidence without the very pieces that a steward has rejected. An equal piece is not the same."""
    rejected = {id(placed) for placed in base.rejected}
    return [placed for placed in evidence if id(placed) not in rejected]


def _amended(field: Field, base: Resolved, state: State, candidates: list[PlacedEvidence]) -> Resolved:
    """A field with these candidates from amendments. It is INVALID if none has a value."""
    valid = [placed for placed in candidates if placed.value is not None]
    if state == State.AMBIGUOUS:
        first_by_key: dict[Value | None, PlacedEvidence] = {}
        for placed in valid:
            first_by_key.setdefault(agreement_key(placed.value, field), placed)
        valid = list(first_by_key.values())
    return Resolved(state if valid else State.INVALID, AMENDMENT, valid, [], base.rejected)


def _as_it_stands(statement: Statement, standing: list[Statement]) -> Statement | None:
    """The copy of a statement among those that stand, which is known by its evidence. None if it is not among them."""
    by_evidence = {id(copy.values[0].item): copy for copy in standing}
    for placed in statement.values:
        if id(placed.item) in by_evidence:
            return by_evidence[id(placed.item)]
    return None


def _values_before(statement: Statement, earlier: list[Statement], base: Resolved) -> list[PlacedEvidence]:
    """What a statement replaces: the values of the last one that surely came before it, or else the entity's own."""
    for other in reversed(earlier):
        if not other.doubt and other.latest <= statement.earliest:
            return other.values
    if not _is_settled(base):
        return base.candidates
    return [placed for placed in base.evidence if placed.item.method != STEWARD][:1]


def _answer(field: Field, values: Sequence[PlacedEvidence]) -> frozenset[Value | None]:
    """The values as they compare, in no order."""
    return frozenset(agreement_key(placed.value, field) for placed in values)


def _restates(field: Field, statement: Statement, held: Sequence[PlacedEvidence]) -> bool:
    """Whether a statement only says again what a field holds. To put "three months" for "90 days" is a change."""
    new_lengths = {converted_length(field, placed.value, placed.item.words) for placed in statement.values}
    old_lengths = {converted_length(field, placed.value, placed.item.words) for placed in held}
    return new_lengths == old_lengths and _answer(field, statement.values) == _answer(field, held)


def _shown(values: Sequence[PlacedEvidence]) -> str:
    """The values for a message. One that is invalid is shown by its words."""
    texts = [repr(placed.item.words) if placed.value is None else as_typed(placed.value) for placed in values]
    return shorten(", ".join(texts))


def _as_json(field: Field, values: Sequence[PlacedEvidence]) -> str:
    """The valid values as JSON: null for none, and a list for a list field or for several candidates."""
    valid = [placed.value for placed in values if placed.value is not None]
    if len(valid) == 1 and not field.spec.is_list:
        return json.dumps(valid[0])
    return json.dumps(valid or None)
