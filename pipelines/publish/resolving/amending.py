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
    """A statement about another field, as one that leaves this field in doubt from the same day."""
    source = cause.values[0]
    item = msgspec.structs.replace(source.item, field=name, value=None, rule=NO_VALUE, problem=f"it {doubt}")
    words = PlacedEvidence(source.path, item, None)
    return Statement(cause.amendment, name, [words], State.AMBIGUOUS, cause.earliest, cause.latest, doubt)


def in_order(statements: list[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda statement: (statement.latest, statement.earliest, statement.amendment))


def pass_over_old_values(entity_type: EntityType, extraction: Extraction) -> None:
    """Beside a value that is stated as a change, any other that rules found in the file is the one before it."""
    rules = entity_type.amendments.change_rules if entity_type.amendments else ()
    changed = {item.field for item in extraction.evidence if item.method == PROSE and item.rule in rules}
    if not changed:
        return
    kept = []
    for item in extraction.evidence:
        if item.field in changed and item.method == PROSE and item.rule not in rules:
            place = (item.line, item.quote, item.words)
            extraction.passed_over.append(PassedOver(item.field, *place, "not stated as the change", item.page, PROSE))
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
        self._unamended: dict[str, Resolved] = {}
        self._statements: dict[str, list[Statement]] = {}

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
            earlier = [placed for before in self._statements.get(name, []) for placed in before.values]
            held = [placed.value for placed in (*earlier, *(fields[name].evidence if name in fields else ()))]
            for entry in decisions.get(name, ()):
                held += values_of(self._type.fields[name], entry.decision)
            if statement.replaces is None or statement.replaces in held:
                self._statements.setdefault(name, []).append(statement)
        self._doubt_what_follows(fields, decisions)

    def _doubt_what_follows(self, fields: Mapping[str, Resolved], decisions: Mapping[str, list[Recorded]]) -> None:
        """A stated or decided value is not worked out, so it may not outlast a change to an input of its formula."""
        changes = {
            name: [each for each in statements if not self._is_no_change(each, fields)]
            for name, statements in self._statements.items()
        }
        for name in formulas_in_order(self._type):
            own = self._statements.get(name, [])
            inputs = inputs_of(self._type.fields[name].spec)
            causes = {each.amendment: each for source in inputs for each in changes.get(source, [])}
            for statement in own:  # an amendment that gives the value itself leaves no doubt
                causes.pop(statement.amendment, None)
            changes[name] = [*changes.get(name, []), *causes.values()]
            doubts = [
                unsettling(name, cause, f"changes {cause.field}, from which it follows")
                for cause in causes.values()
                if name in fields
                or any(statement.earliest <= cause.latest for statement in own)
                or self._was_decided_without(cause, decisions.get(name, []))
            ]
            if doubts:
                self._statements[name] = in_order([*own, *doubts])

    def _was_decided_without(self, change: Statement, recorded: Sequence[Recorded]) -> bool:
        settling = [made for made in live([entry.decision for entry in recorded]) if made.action != "reject"]
        mark = change_mark(change.field, _as_json(self._type.fields[change.field], change.values))
        return bool(settling) and mark not in settling[-1].amended

    def _is_no_change(self, statement: Statement, fields: Mapping[str, Resolved]) -> bool:
        name = statement.field
        is_first = statement is self._statements[name][0]
        return is_first and name in fields and _restates(self._type.fields[name], statement, fields[name].candidates)

    def evidence(self, name: str) -> list[PlacedEvidence]:
        """Of the amendments whose day may have come, the latest first."""
        return [placed for statement in reversed(self._begun(name)) for placed in statement.values]

    def own_part(self, fields: Mapping[str, Resolved]) -> dict[str, Resolved]:
        """The fields without what amendments and matching have added, which has findings of its own."""
        own = {name: found for name, found in (dict(fields) | self._unamended).items() if found.evidence}
        for name, found in list(own.items()):
            if all(placed.item.rule in self._swap_rules for placed in found.evidence):  # old and new are no conflict
                del own[name]
        if self._amending.originals and (link := own.pop(self._link, None)) and link.method != PROSE:
            evidence = [placed for placed in link.evidence if placed.item.rule != LINK_BY_WORDS]
            own[self._link] = replace(link, evidence=evidence)
        return own

    def apply(self, fields: dict[str, Resolved], path: str, rows: Rows) -> None:
        rows.add(*self._amending.findings)
        link = fields.get(self._link)
        if link and link.method == PROSE and link.state == State.INFERRED and self._is_only_possible():
            link.state = State.AMBIGUOUS
        chain: list[AmendedRow] = []
        for name, statements in self._statements.items():
            base = fields.get(name) or Resolved(State.MISSING, AMENDMENT, [], [])
            days = [day for statement in statements for day in (statement.earliest, statement.latest)]
            self._changes_on[name] = min((day for day in days if day > self._day), default=NEVER)
            standing = self._standing(base, self._begun(name))
            resolved, contenders = self._settled(base, standing)
            chain += self._chain(base, statements, standing, contenders)
            rows.add(*self._findings(base, resolved, contenders))
            rejected = {id(placed) for placed in base.rejected}
            passed = [placed for placed in self.evidence(name) if id(placed) not in rejected]
            if passed:
                self._unamended[name] = base
                evidence = [*base.evidence, *passed] if _is_settled(base) else [*passed, *base.evidence]
                fields[name] = replace(resolved, evidence=evidence)
        rows.add(*[row._replace(position=position) for position, row in enumerate(chain)])
        if self._amending.unread:
            self._doubt_inferred(fields, path, rows)

    def _is_only_possible(self) -> bool:
        return not self._amending.fits and any(not placed.unresolved for placed in self._amending.originals)

    def _begun(self, name: str) -> list[Statement]:
        return [statement for statement in self._statements.get(name, []) if statement.earliest <= self._day]

    def _standing(self, base: Resolved, begun: Sequence[Statement]) -> list[Statement]:
        """Without what a steward has overruled. A swap holds only where its old value is the one in force."""
        if _is_settled(base):
            return []
        rejected = {id(placed) for placed in base.rejected}
        standing: list[Statement] = []
        for statement in begun:
            values = [placed for placed in statement.values if id(placed) not in rejected]
            doubt = statement.doubt
            if statement.replaces is not None:
                before = [placed.value for placed in self._settled(base, standing)[0].candidates]
                if before != [statement.replaces]:
                    doubt = doubt or "does not say which value it replaces"
            if values:
                standing.append(msgspec.structs.replace(statement, values=values, doubt=doubt))
        return standing

    def _settled(self, base: Resolved, statements: Sequence[Statement]) -> tuple[Resolved, list[Statement]]:
        """The field after these statements, and those of them that may be the last word."""
        if not statements:
            return base, []
        field = self._type.fields[statements[0].field]
        certain = [statement for statement in statements if self._applies(statement)]
        last_day = max((statement.earliest for statement in certain), default="")
        contenders = [statement for statement in reversed(statements) if statement.latest >= last_day]
        answers = {_answer(field, statement.values) for statement in contenders}
        if answers == {_answer(field, base.candidates)} and not certain:
            return base, contenders
        candidates = [placed for statement in contenders for placed in statement.values]
        if len(answers) > 1 or not certain:
            candidates += [] if certain else base.candidates
            state = State.AMBIGUOUS
        else:
            candidates = contenders[0].values
            state = max(statement.state for statement in contenders if self._applies(statement))
            is_unchanged = all(_restates(field, each, base.candidates) for each in statements)
            if is_unchanged and base.state >= state:  # saying a value again does not weaken it
                return base, contenders
        valid = [placed for placed in candidates if placed.value is not None]
        if state == State.AMBIGUOUS:
            valid = list({agreement_key(placed.value, field): placed for placed in reversed(valid)}.values())
            valid.sort(key=candidates.index)
        return Resolved(state if valid else State.INVALID, AMENDMENT, valid, [], base.rejected), contenders

    def _applies(self, statement: Statement) -> bool:
        return not statement.doubt and statement.latest <= self._day

    def _chain(
        self, base: Resolved, statements: list[Statement], standing: list[Statement], contenders: list[Statement]
    ) -> Iterator[AmendedRow]:
        field = self._type.fields[statements[0].field]
        outcome = self._settled(base, standing)[0]
        as_they_stand = {id(each.values[0].item): each for each in standing}
        for position, statement in enumerate(statements):
            stands = next((as_they_stand[id(p.item)] for p in statement.values if id(p.item) in as_they_stand), None)
            if statement.earliest > self._day:
                status = "pending"
            elif stands is None:
                is_confirmed = _answer(field, base.candidates) == _answer(field, statement.values)
                status = "confirmed" if is_confirmed else "overruled"
            elif stands not in contenders:
                status = "replaced"
            else:
                status = "doubtful" if outcome.state <= State.AMBIGUOUS or not self._applies(stands) else "in force"
            earlier = [each for each in statements[:position] if not each.doubt and each.latest <= statement.earliest]
            before = earlier[-1].values if earlier else _before_amendments(base)
            source = statement.values[0]
            yield AmendedRow(
                entity_type=self._type.name,
                entity_id=self._id,
                position=position,
                field_name=field.name,
                amendment_id=statement.amendment,
                day=statement.earliest if statement.earliest == statement.latest else None,
                before=_as_json(field, before),
                after=_as_json(field, statement.values),
                standing=status,
                path=source.path,
                line=source.item.line,
                quote=source.item.quote,
                page=source.item.page,
            )

    def _findings(self, base: Resolved, resolved: Resolved, contenders: list[Statement]) -> Iterator[FindingRow]:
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
        for statement in contenders:
            if statement.doubt:
                return f"{statement.amendment} states {_shown(statement.values)} and {statement.doubt}"
            if statement.earliest != statement.latest:
                return f"{statement.amendment} states {_shown(statement.values)} from a day that is not known"
        if len(contenders) > 1:
            return f"{contenders[1].amendment} and {contenders[0].amendment} take effect on the same day, and disagree"
        return f"{contenders[0].amendment} gives it no single valid value"

    def _doubt_inferred(self, fields: dict[str, Resolved], path: str, rows: Rows) -> None:
        for name in passed_on(self._type):
            if name in fields and fields[name].state == State.INFERRED:
                fields[name].state = State.AMBIGUOUS
                message = f"{name} is undecided, since its amendment {self._amending.unread[0]} could not be read."
                rows.add(FindingRow("unclear_amendment", path, 1, name, message, self._type.name, self._id))


def _is_settled(resolved: Resolved) -> bool:
    """By a decision that holds, and that was therefore made in sight of the amendments that it contradicts."""
    return resolved.method == STEWARD and resolved.state != State.MISSING


def _before_amendments(base: Resolved) -> list[PlacedEvidence]:
    if not _is_settled(base):
        return base.candidates
    return [placed for placed in base.evidence if placed.item.method != STEWARD][:1]


def _answer(field: Field, values: Sequence[PlacedEvidence]) -> frozenset[Value | None]:
    return frozenset(agreement_key(placed.value, field) for placed in values)


def _restates(field: Field, statement: Statement, held: Sequence[PlacedEvidence]) -> bool:
    """Whether it changes nothing. To put "three months" for "90 days" is a change."""
    sides = (statement.values, held)
    new, old = ({converted_length(field, placed.value, placed.item.words) for placed in side} for side in sides)
    return new == old and _answer(field, statement.values) == _answer(field, held)


def _shown(values: Sequence[PlacedEvidence]) -> str:
    texts = [repr(placed.item.words) if placed.value is None else as_typed(placed.value) for placed in values]
    return shorten(", ".join(texts))


def _as_json(field: Field, values: Sequence[PlacedEvidence]) -> str:
    """A list, too, where a single value has several candidates."""
    valid = [placed.value for placed in values if placed.value is not None]
    if len(valid) == 1 and not field.spec.is_list:
        return json.dumps(valid[0])
    return json.dumps(valid or None)
