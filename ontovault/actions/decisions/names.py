"""Recording that two names are the same or different, or taking that back."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from index_store.disk.locations import Locations
from index_store.disk.locks import Lock, locked
from index_store.disk.settings import load_settings
from index_store.generation.snapshot import Reader, Snapshot
from index_store.stewardship.decisions import append_decisions, read_decisions
from index_store.stewardship.name_answers import FORMAT_VERSION, NameAction, NameAnswer, answers_in_force
from ontology_packs.errors import BadUserInput, shorten, suggestion
from ontology_packs.names import unlinked
from ontology_packs.party_names import name_key_of
from ontovault.actions.decisions.recording import default_steward, file_name_of
from recall.request import checked_text


def record_name_answer(
    locations: Locations, names: tuple[str, str], action: NameAction, by: str | None, why: str | None = None
) -> NameAnswer:
    """Records a steward's answer on two names. It is then safe on disk, and counts from the next publish."""
    by = by or default_steward()
    first, second = (unlinked(checked_text(name).strip()) for name in names)
    keys = {name_key_of(first), name_key_of(second)}
    if not (first and second):
        raise BadUserInput("Give two names.")
    if len(keys) == 1:
        raise BadUserInput(
            f"{shorten(first)!r} and {shorten(second)!r} are always one name, since they differ only in letter case, "
            "punctuation or legal suffix."
        )
    settings = load_settings(locations)
    with locked(locations, Lock.DECIDING), closing(Reader(locations)) as reader:
        past = read_decisions(locations, settings).name_answers
        answer = NameAnswer(
            format_version=FORMAT_VERSION,
            id=uuid4().hex,
            at=_time_after(past),
            by=by,
            names=(first, second),
            action=action,
            why=why and checked_text(why),
        )
        if action == "undo":
            on_pair = [made for made in answers_in_force(past) if set(map(name_key_of, made.names)) == keys]
            if not on_pair:
                raise BadUserInput(f"{shorten(first)!r} and {shorten(second)!r} have no answer to undo.")
            answer.undoes = on_pair[-1].id
        else:
            with reader.snapshot() as snapshot:
                _require_known(snapshot, first)
                _require_known(snapshot, second)
        append_decisions(locations, settings, file_name_of(locations, by), [answer])
    return answer


def _require_known(snapshot: Snapshot, name: str) -> None:
    """Refuses a name that no field holds, since a mistyped one would be recorded and change nothing."""
    parties = snapshot.alike_names.parties
    if snapshot.same_names.key_of(name) not in parties:
        choices = [party.name for party in parties.values()]
        raise BadUserInput(
            f"No field of type name holds {shorten(name)!r}. To give a party another name, add it to the aliases of "
            f"its note. {suggestion(name, choices)}"
        )


def _time_after(past: tuple[NameAnswer, ...]) -> datetime:
    """Now, or just after the last answer if another machine's clock is ahead."""
    now = datetime.now(UTC)
    return max(now, past[-1].at + timedelta(microseconds=1)) if past else now
