"""The dates of one field of an answer, as a calendar."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from icalendar import Calendar, Event

from index_store.generation.snapshot import Snapshot
from index_store.reads.worked_out import outdated_causes, workings_of
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field
from ontology_packs.names import digest
from ontovault.actions.exports.gathering import Gathered
from ontovault.printable import harmless
from recall import Hit

_NAMED = 20  # of the matches that are left out


def date_field(gathered: Gathered, name: str) -> Field:
    """The field that `--ics` names. Raises `BadUserInput` unless it is a date, in a list of entities."""
    owner = gathered.owner
    if owner is None or gathered.request.aggregate or gathered.request.ids_only:
        raise BadUserInput("--ics takes a list of entities. Pass --schema, and no totals or --ids-only.")
    field = owner.field_for_key(name) or owner.field(name, "--ics")
    if field.cast != "datetime":
        dates = ", ".join(other.name for other in owner.fields.values() if other.cast == "datetime") or "none"
        raise BadUserInput(f"--ics: {field.name} is no date. The dates of {owner.schema} are: {dates}.")
    return field


def calendar_of(gathered: Gathered, field: Field) -> bytes:
    """An iCalendar file with an event for each date that the hits have in this field."""
    calendar = Calendar()
    calendar.add("prodid", "-//ontovault//EN")
    calendar.add("version", "2.0")
    for hit in gathered.result.hits:
        for event in _events(gathered, field, hit):
            calendar.add_component(event)
    return bytes(calendar.to_ical())


def left_out(snapshot: Snapshot, gathered: Gathered, field: Field) -> Iterator[str]:
    """Lines that say which matches have no event, and why."""
    assert gathered.owner
    hits = gathered.result.hits
    if not_stated := sum(1 for hit in hits if field.name in hit.fields and not hit.fields[field.name]):
        yield f"{not_stated:,} left out of the calendar, since they have no {field.name}."
    ids = [hit.entity_id for hit in hits if field.name not in hit.fields]
    if not ids:
        return
    causes = {key: found.cause for key, found in workings_of(snapshot, gathered.owner.name, ids[:_NAMED]).items()}
    causes |= outdated_causes(snapshot, gathered.owner.name, ids[:_NAMED])
    yield f"{len(ids):,} left out of the calendar, since their {field.name} is undecided:"
    for entity_id in ids[:_NAMED]:
        usual = f"it is missing, or under {gathered.result.confidence_minimum}"
        yield f"  {entity_id}: {causes.get((entity_id, field.name)) or usual}"
    if len(ids) > _NAMED:
        yield f"  … and {len(ids) - _NAMED:,} more"


def _events(gathered: Gathered, field: Field, hit: Hit) -> Iterator[Event]:
    """An event for each of a hit's dates. Its id leaves out the date, so one that moves is not imported twice."""
    result = gathered.result
    shown = (hit.candidates or {}).get(field.name) or hit.fields.get(field.name) or []
    confidence = (hit.field_confidence or {}).get(field.name, "EXTRACTED")
    title = gathered.names.get((hit.entity_type or "", hit.entity_id)) or hit.title
    doubt = "" if confidence == "EXTRACTED" else f" ({confidence.lower()})"
    for position, value in enumerate(shown if isinstance(shown, list) else [shown]):
        event = Event()
        key = digest(gathered.vault, hit.entity_type or "", hit.entity_id, field.name, str(position))
        event.add("uid", f"{key}@ontovault")
        event.add("dtstamp", datetime.fromisoformat(result.freshness.indexed_at))
        event.add("sequence", result.generation)  # by which a calendar knows the newer of two
        event.add("summary", harmless(f"{title}: {field.name}{doubt}"))
        event.add("description", harmless(_description(field, hit)))
        if field.spec.type == "datetime":
            event.add("dtstart", datetime.fromisoformat(value))
        else:
            event.add("dtstart", date.fromisoformat(value))
            event.add("duration", timedelta(days=1))
        yield event


def _description(field: Field, hit: Hit) -> str:
    source = (hit.evidence or {}).get(field.name)
    lines = [field.spec.description, source.path if source else hit.path, source.quote if source else None]
    return "\n".join(filter(None, lines))
