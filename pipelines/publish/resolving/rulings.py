"""What a field's decisions make of its evidence, and whether they still hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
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
_Rejected = set[object]  # the keys of rejected values, or pairs of a name's key and one spelling's


class Grounds(NamedTuple):
    """What an entity offers its decisions now."""

    quotes: Mapping[str, Quoted | None]  # where each stands in its text
    is_whole: bool  # every file of it is read, so evidence that is not here is gone
    gone: set[str]  # decided references that lead nowhere
    guessing: frozenset[str]  # the methods whose new candidates lapse nothing
    confidences: Mapping[str, State]
    passages: list[SeenPassage]  # of its text, if a decision depends on them


class Ruling(NamedTuple):
    """A field as its decisions leave it, and how each of them stands."""

    resolved: Resolved
    standings: dict[str, Standing]  # by decision
    lapse: str | None  # why the last decision no longer holds


def live(decisions: Sequence[Decision]) -> list[Decision]:
    """The decisions that have not been undone, without the undos themselves."""
    undone = {decision.undoes for decision in decisions}
    return [decision for decision in decisions if decision.action != "undo" and decision.id not in undone]


def values_of(field: Field, decision: Decision) -> list[Value | None]:
    """A decision's values, as the field reads them today. None stands for one that it no longer takes."""
    given = decision.value if isinstance(decision.value, list) else [decision.value]
    return [_today(field, decision, value) for value in given if value is not None]


def depends_on_text(field: Field, decision: Decision) -> bool:
    """Whether new text can lapse a decision: without rules, prose gives the field no candidate that would."""
    return decision.seen is not None and not field.spec.prose


def rule(field: Field, evidence: list[PlacedEvidence], recorded: Sequence[Recorded], grounds: Grounds) -> Ruling:
    """Resolves a field from its evidence and its decisions, which are given oldest first.

    Amendments' evidence can lapse a decision. It gives no value here, since amendments are applied later.
    """
    live_ids = {decision.id for decision in live([entry.decision for entry in recorded])}
    in_force = [entry for entry in recorded if entry.decision.id in live_ids]
    lapses = _lapses(field, in_force, evidence, grounds)
    standings: dict[str, Standing] = {entry.decision.id: "undone" for entry in recorded}
    settling, rejected = _replay(field, in_force, lapses, standings)

    own_evidence = [placed for placed in evidence if placed.item.method != AMENDMENT]
    kept = [placed for placed in own_evidence if not _is_rejected(field, placed, rejected)]
    if settling:
        decided = _as_evidence(field, settling, evidence, grounds)
        decided = [placed for placed in decided if not _is_rejected(field, placed, rejected)]
        standings[settling.decision.id] = "active" if decided else "replaced"
        kept = decided + kept

    if settling and settling.decision.action == "none":
        resolved = Resolved(State.ABSENT, STEWARD, [], kept)
    elif kept:
        resolved = decide_field(field, kept, grounds.confidences)
    else:
        resolved = Resolved(State.MISSING, STEWARD, [], [])
    resolved.rejected = [placed for placed in evidence if _is_rejected(field, placed, rejected)]
    last_lapse = lapses[in_force[-1].decision.id] if in_force else None
    return Ruling(resolved, standings, last_lapse)


def _replay(
    field: Field, in_force: Sequence[Recorded], lapses: Mapping[str, str | None], standings: dict[str, Standing]
) -> tuple[Recorded | None, _Rejected]:
    """Goes through the decisions in their order, and sets the standing of each in `standings`.

    Returns the last decision of a value or of none, if it holds, and what was rejected after it.
    """
    settling = None
    rejected: _Rejected = set()
    for entry in in_force:
        decision = entry.decision
        if entry.is_doubted:
            standings[decision.id] = "lapsed"
            continue
        holds = not lapses[decision.id]
        if decision.action != "reject":  # A value or none replaces every earlier decision.
            for earlier_id, standing in standings.items():
                if standing != "undone":
                    standings[earlier_id] = "replaced"
            settling = entry if holds else None
            rejected = set()
        elif holds:
            rejected |= _rejected_by(field, decision)
        standings[decision.id] = "active" if holds else "lapsed"
    return settling, rejected


def _lapses(
    field: Field, in_force: Sequence[Recorded], evidence: list[PlacedEvidence], grounds: Grounds
) -> dict[str, str | None]:
    """Why each decision no longer holds, by its id. It is None for one that does."""
    merged = _merged(in_force)
    lapses = {}
    for entry in in_force:
        decision = entry.decision
        cause = _unrecognised(field, entry) or merged.get(decision.id)
        lapses[decision.id] = cause or _lapse(field, decision, evidence, grounds)
    return lapses


def _unrecognised(field: Field, entry: Recorded) -> str | None:
    """Why a decision lapses, if its own document is in doubt, or one that its value names is lost."""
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
    """Why a decision lapses, if the entity has text that it was not made against.

    Any new text may state what a decision denied. A value outlasts an edit, but not one more attachment.
    """
    new = unseen(passages, decision.seen or "")
    if decision.action == "value":
        was_made_on_attachment = decision.document and is_attachment(decision.document.path)
        attachments = [passage for passage in passages if passage.is_attachment]
        if was_made_on_attachment and len(attachments) == 1:  # that one is the same document, edited
            return None
        new = [passage for passage in new if passage.is_attachment]
    return f"{new[0].path} has text that it was not made against" if new else None


def _merged(in_force: Sequence[Recorded]) -> dict[str, str]:
    """Why the last decision lapses, by its id, if files that were decided differently have since become one entity."""
    settling = [entry for entry in in_force if entry.decision.action != "reject"]
    if not settling or not settling[-1].about:
        return {}
    last = settling[-1]
    value_by_file = {entry.about: entry.decision.value for entry in settling}
    if all(value == last.decision.value for value in value_by_file.values()):
        return {}
    cause = f"it was made on {last.about} alone, and another file of this entity was decided otherwise"
    return {last.decision.id: cause}


def _key(field: Field, placed: PlacedEvidence) -> Value | None:
    """What a decision knows a piece of evidence by: its value as that compares, or its words if it has none."""
    return placed.item.words if placed.value is None else agreement_key(placed.value, field)


def _rejected_by(field: Field, decision: Decision) -> _Rejected:
    """The keys of what a decision rejects.

    A name that was offered beside another spelling of itself is rejected alone, as a pair of key and spelling.
    """
    keys: _Rejected = {agreement_key(value, field) for value in values_of(field, decision) if value is not None}
    if not keys:  # it rejects words that give no valid value
        return {str(decision.value)}
    spellings = {agreement_key(value) for value in decision.candidates if agreement_key(value, field) in keys}
    if field.spec.type == "name" and len(spellings) > 1:
        return {(key, agreement_key(str(decision.value))) for key in keys}
    return keys


def _is_rejected(field: Field, placed: PlacedEvidence, rejected: _Rejected) -> bool:
    key = _key(field, placed)
    spelling = agreement_key(placed.value)
    return key in rejected or (key, spelling) in rejected


def _today(field: Field, decision: Decision, value: Value) -> Value | None:
    """A value that a decision records, in the field's present type and unit. None if the field does not take it."""
    if field.spec.to:
        return value
    typed = as_typed(value)
    if decision.unit and field.unit and decision.unit != field.unit:
        typed = f"{typed} {decision.unit}"
    return field.coerce_or_none(typed)


def _candidate_keys(field: Field, decision: Decision) -> list[Value | None]:
    """The key of each candidate that a decision was made against."""
    return [agreement_key(_today(field, decision, value), field) for value in decision.candidates]


def _lapse(field: Field, decision: Decision, evidence: list[PlacedEvidence], grounds: Grounds) -> str | None:
    """Why a decision no longer holds against the field and its evidence, or None if it does."""
    values = values_of(field, decision)
    if decision.action == "value":
        if None in values or (len(values) > 1 and not field.spec.is_list):
            return f"the field, now of type {field.type_label}, does not take its value"
        if gone := grounds.gone.intersection(values):
            return f"the {field.spec.to} that it names, {shorten(min(gone))}, is gone"

    decided = {agreement_key(value, field) for value in values}
    seen = {*_candidate_keys(field, decision), *decision.invalid}
    given_now = {_key(field, placed): placed for placed in evidence if placed.item.method not in grounds.guessing}
    for key, placed in given_now.items():
        if key not in seen and key not in decided:
            return f"{placed.path} now gives {shorten(placed.item.words)!r}, which it was not made against"
    if amendment := _unseen_amendment(field, decision, evidence, grounds):
        return f"{amendment.path} now amends it to {shorten(amendment.item.words)!r}"

    if decision.action == "value" and grounds.is_whole:
        unsupported = [value for value in values if agreement_key(value, field) not in given_now]
        for value in unsupported:
            if value is not None and agreement_key(value, field) in seen:
                return f"nothing gives {shorten(as_typed(value))} any more"
        if unsupported and decision.quote and not grounds.quotes[decision.quote]:
            return "its quote no longer stands in the text"
    return _gained_text(decision, grounds.passages) if depends_on_text(field, decision) else None


def _unseen_amendment(
    field: Field, decision: Decision, evidence: list[PlacedEvidence], grounds: Grounds
) -> PlacedEvidence | None:
    """The evidence of an amendment that a decision was not made against, though it saw that value from elsewhere.

    A decision lists a value once for the entity's own evidence and again for each amendment, so a count tells.
    """
    from_amendments = [placed for placed in evidence if placed.item.method == AMENDMENT and placed.value is not None]
    if not from_amendments:
        return None
    times_amended = Counter(_key(field, placed) for placed in from_amendments)
    values = values_of(field, decision) if decision.action == "value" else []
    agreed = {agreement_key(value, field) for value in values}
    if field.spec.is_list and agreed != times_amended.keys():  # a list agrees as a whole, or not at all
        agreed = set()
    not_own = {AMENDMENT, *grounds.guessing}
    times_seen = Counter(_candidate_keys(field, decision))
    times_seen.subtract({_key(field, placed) for placed in evidence if placed.item.method not in not_own})
    for placed in from_amendments:
        key = _key(field, placed)
        if key not in agreed and times_amended[key] > times_seen[key]:
            return placed
    return None


def _as_evidence(
    field: Field, entry: Recorded, evidence: list[PlacedEvidence], grounds: Grounds
) -> list[PlacedEvidence]:
    """A decision as evidence: one piece for each value, or one without a value for a decision of none."""
    quote = entry.decision.quote
    quoted = grounds.quotes[quote] if quote else None
    values = values_of(field, entry.decision) or [None]
    return [_cited(field, entry, value, quoted, _confirmed(field, value, evidence)) for value in values]


def _confirmed(field: Field, value: Value | None, evidence: list[PlacedEvidence]) -> PlacedEvidence | None:
    """The first evidence that gives a decided value, and has a quote."""
    if value is None:
        return None
    key = agreement_key(value, field)
    return next((placed for placed in evidence if placed.item.quote and _key(field, placed) == key), None)


def _cited(
    field: Field, entry: Recorded, value: Value | None, quoted: Quoted | None, confirmed: PlacedEvidence | None
) -> PlacedEvidence:
    """A decided value, cited to the decision's quote, or to the evidence that it confirms, or else to its own line."""
    path = entry.path
    item = Evidence(field.name, value, entry.line, quote="", words="", method=STEWARD, rule=entry.decision.action)
    if quoted:
        path = quoted.path
        item.line = quoted.line
        item.page = quoted.page
        item.quote = quoted.text[:MAX_QUOTE]
        item.words = item.quote
    elif confirmed:
        path = confirmed.path
        item.line = confirmed.item.line
        item.page = confirmed.item.page
        item.quote = confirmed.item.quote
        item.words = confirmed.item.words
        item.is_ocr = confirmed.item.is_ocr
    # A bare number that confirms "three months" still means those words.
    said = entry.decision.stated or (confirmed.item.words if confirmed else "")
    if converted_length(field, value, said) != converted_length(field, value, item.words):
        item.words = said
    return PlacedEvidence(path, item, value)
