"""What a field's decisions make of its evidence, and whether they still hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from extractors.evidence import Evidence
from extractors.note import MAX_QUOTE
from extractors.resolution import PlacedEvidence, Resolved, agreement_key, decide_field
from index_store.stewardship.decisions import Decision, Recorded
from index_store.stewardship.quotes import Quoted
from index_store.stewardship.seen_text import SeenPassage, unseen
from index_store.vault.listing import is_attachment
from ontology_packs.amendments import AMENDMENT
from ontology_packs.confidence import STEWARD, State, Value
from ontology_packs.errors import shorten
from ontology_packs.fields import Field, as_typed
from ontology_packs.stated_lengths import converted_length

Standing = Literal["active", "lapsed", "replaced", "undone"]


class Grounds(NamedTuple):
    """What an entity offers its decisions now."""

    quotes: Mapping[str, Quoted | None]  # where each stands in its text
    is_whole: bool  # every file of it is read, so evidence that is not here is gone
    gone: set[str]  # decided references that lead nowhere
    guessing: frozenset[str]  # the methods whose new candidates lapse nothing
    confidences: Mapping[str, State]
    passages: list[SeenPassage]  # of its text, if a decision depends on them


class Ruling(NamedTuple):
    resolved: Resolved
    standings: dict[str, Standing]  # by decision
    lapse: str | None  # why the last decision no longer holds


def live(decisions: Sequence[Decision]) -> list[Decision]:
    undone = {decision.undoes for decision in decisions}
    return [decision for decision in decisions if decision.action != "undo" and decision.id not in undone]


def values_of(field: Field, decision: Decision) -> list[Value | None]:
    """As the field reads them today. None stands for one that it no longer takes."""
    given = decision.value if isinstance(decision.value, list) else [decision.value]
    return [_today(field, decision, value) for value in given if value is not None]


def depends_on_text(field: Field, decision: Decision) -> bool:
    """Without rules, new prose gives the field no candidate by which a decision could lapse."""
    return decision.seen is not None and not field.spec.prose


def rule(field: Field, evidence: list[PlacedEvidence], recorded: Sequence[Recorded], grounds: Grounds) -> Ruling:
    """`recorded` are the field's decisions, oldest first. Amendments' evidence can lapse them, and resolves later."""
    in_force = live([entry.decision for entry in recorded])
    standings: dict[str, Standing] = {entry.decision.id: "undone" for entry in recorded}
    lapses = {decision.id: _lapse(field, decision, evidence, grounds) for decision in in_force}
    entries = [entry for entry in recorded if entry.decision.id in lapses]
    lapses |= _merged(entries)
    lapses |= {entry.decision.id: cause for entry in entries if (cause := _unrecognised(field, entry))}
    doubted = {entry.decision.id for entry in entries if entry.is_doubted}
    settling: Decision | None = None
    rejected: set[object] = set()
    for decision in in_force:
        if decision.id in doubted:
            standings[decision.id] = "lapsed"
            continue
        if decision.action != "reject":  # A value or none replaces every earlier decision.
            standings |= {name: "replaced" for name, standing in standings.items() if standing != "undone"}
            settling, rejected = None if lapses[decision.id] else decision, set()
        elif not lapses[decision.id]:
            rejected |= _rejected_by(field, decision)
        standings[decision.id] = "lapsed" if lapses[decision.id] else "active"
    own_evidence = [placed for placed in evidence if placed.item.method != AMENDMENT]
    kept = [placed for placed in own_evidence if not _is_among(field, placed, rejected)]
    if settling:
        entry = next(entry for entry in recorded if entry.decision is settling)
        decided = _as_evidence(field, entry, evidence, grounds)
        decided = [placed for placed in decided if not _is_among(field, placed, rejected)]
        standings[settling.id] = "active" if decided else "replaced"
        kept = decided + kept
    if settling and settling.action == "none":
        resolved = Resolved(State.ABSENT, STEWARD, [], kept)
    else:
        resolved = decide_field(field, kept, grounds.confidences) if kept else Resolved(State.MISSING, STEWARD, [], [])
    resolved.rejected = [placed for placed in evidence if _is_among(field, placed, rejected)]
    return Ruling(resolved, standings, lapses[in_force[-1].id] if in_force else None)


def _unrecognised(field: Field, entry: Recorded) -> str | None:
    decision = entry.decision
    if entry.is_doubted:
        said = "none" if decision.action == "none" else f"{decision.action} {shorten(str(decision.value))}"
        return f"it ({said}) was made on {decision.path} as that was then, which may or may not be this document"
    if entry.lost_target and decision.action == "value":
        return (
            f"the {field.spec.to} that it names, {shorten(entry.lost_target)}, is gone or cannot be told from another"
        )
    return None


def _gained_text(decision: Decision, passages: list[SeenPassage]) -> str | None:
    """Any new text may state what none denied. A value outlasts an edit, but not one more attachment."""
    new = unseen(passages, decision.seen or "")
    if decision.action == "value":
        is_own_document = decision.document and is_attachment(decision.document.path)
        attachments = [passage for passage in passages if passage.is_attachment]
        new = [] if is_own_document and len(attachments) == 1 else [p for p in new if p.is_attachment]
    return f"{new[0].path} has text that it was not made against" if new else None


def _merged(in_force: Sequence[Recorded]) -> dict[str, str]:
    """Two files that were decided apart, and differently, and have since become one entity."""
    settling = [entry for entry in in_force if entry.decision.action != "reject"]
    if not (settling and (last := settling[-1]).about):
        return {}
    if all(entry.decision.value == last.decision.value for entry in {e.about: e for e in settling}.values()):
        return {}
    return {
        last.decision.id: f"it was made on {last.about} alone, and another file of this entity was decided otherwise"
    }


def _key(field: Field, placed: PlacedEvidence) -> Value | None:
    return placed.item.words if placed.value is None else agreement_key(placed.value, field)


def _rejected_by(field: Field, decision: Decision) -> set[object]:
    """A name that was offered beside another spelling of itself is rejected alone, as a pair of key and spelling."""
    keys: set[object] = {agreement_key(value, field) for value in values_of(field, decision) if value is not None}
    offered = {agreement_key(value) for value in decision.candidates if agreement_key(value, field) in keys}
    if field.spec.type == "name" and len(offered) > 1:
        return {(key, agreement_key(str(decision.value))) for key in keys}
    return keys or {str(decision.value)}


def _is_among(field: Field, placed: PlacedEvidence, rejected: set[object]) -> bool:
    key = _key(field, placed)
    return key in rejected or (key, agreement_key(placed.value)) in rejected


def _today(field: Field, decision: Decision, value: Value) -> Value | None:
    if field.spec.to:
        return value
    has_other_unit = decision.unit and field.unit and decision.unit != field.unit
    return field.coerce_or_none(f"{as_typed(value)} {decision.unit}" if has_other_unit else as_typed(value))


def _lapse(field: Field, decision: Decision, evidence: list[PlacedEvidence], grounds: Grounds) -> str | None:
    own = values_of(field, decision)
    if decision.action == "value" and (None in own or (len(own) > 1 and not field.spec.is_list)):
        return f"the field, now of type {field.type_label}, does not take its value"
    if decision.action == "value" and (gone := grounds.gone.intersection(own)):
        return f"the {field.spec.to} that it names, {shorten(min(gone))}, is gone"
    seen = {*(agreement_key(_today(field, decision, value), field) for value in decision.candidates), *decision.invalid}
    now = {_key(field, placed): placed for placed in evidence if placed.item.method not in grounds.guessing}
    for key, placed in now.items():
        if key not in seen and key not in {agreement_key(value, field) for value in own}:
            return f"{placed.path} now gives {shorten(placed.item.words)!r}, which it was not made against"
    if unseen_amendment := _unseen_amendment(field, decision, evidence, grounds):
        return f"{unseen_amendment.path} now amends it to {shorten(unseen_amendment.item.words)!r}"
    if decision.action == "value" and grounds.is_whole:
        unsupported = [value for value in own if agreement_key(value, field) not in now]
        if lost := [value for value in unsupported if value is not None and agreement_key(value, field) in seen]:
            return f"nothing gives {shorten(as_typed(lost[0]))} any more"
        if unsupported and decision.quote and not grounds.quotes[decision.quote]:
            return "its quote no longer stands in the text"
    return _gained_text(decision, grounds.passages) if depends_on_text(field, decision) else None


def _unseen_amendment(
    field: Field, decision: Decision, evidence: list[PlacedEvidence], grounds: Grounds
) -> PlacedEvidence | None:
    """One whose value the steward saw only elsewhere. A decision lists a value again for each amendment."""
    passed_on = [placed for placed in evidence if placed.item.method == AMENDMENT and placed.value is not None]
    if not passed_on:
        return None
    key_of = partial(_key, field)
    amended = Counter(map(key_of, passed_on))
    own = values_of(field, decision) if decision.action == "value" else []
    decided = {agreement_key(value, field) for value in own}
    if field.spec.is_list and decided != amended.keys():
        decided = set()
    seen = Counter(agreement_key(_today(field, decision, value), field) for value in decision.candidates)
    seen.subtract({key_of(placed) for placed in evidence if placed.item.method not in (AMENDMENT, *grounds.guessing)})
    return next((p for p in passed_on if key_of(p) not in decided and amended[key_of(p)] > seen[key_of(p)]), None)


def _as_evidence(
    field: Field, entry: Recorded, evidence: list[PlacedEvidence], grounds: Grounds
) -> list[PlacedEvidence]:
    """Each decided value, cited to its quote, or to the candidate that it confirms, or else to its own line."""
    decision, placed = entry.decision, []
    quoted = grounds.quotes[decision.quote] if decision.quote else None
    for value in values_of(field, decision) or [None]:
        item = Evidence(field.name, value, entry.line, "", "", STEWARD, decision.action)
        path = entry.path
        key = agreement_key(value, field)
        same = (other for other in evidence if value is not None and _key(field, other) == key)
        confirmed = next((other for other in same if other.item.quote), None)
        if quoted:
            path, item.line, item.page = quoted.path, quoted.line, quoted.page
            item.quote = item.words = quoted.text[:MAX_QUOTE]
        elif confirmed:
            path, item.line, item.page = confirmed.path, confirmed.item.line, confirmed.item.page
            item.quote, item.words, item.is_ocr = confirmed.item.quote, confirmed.item.words, confirmed.item.is_ocr
        # A bare number that confirms "three months" still means those words.
        said = decision.stated or (confirmed.item.words if confirmed else "")
        if converted_length(field, value, said) != converted_length(field, value, item.words):
            item.words = said
        placed.append(PlacedEvidence(path, item, value))
    return placed
