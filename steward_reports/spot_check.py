"""Drawing a spot check, and finding what is still open of those that were drawn."""

import os
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice, zip_longest
from typing import NamedTuple

from index_store.accuracy.spot_checks import (
    FORMAT_VERSION,
    DrawnItem,
    FieldSample,
    SamplingFrame,
    SpotCheck,
    Stratum,
    read_spot_checks,
    write_spot_check,
)
from index_store.accuracy.spot_strata import Member, definition_of, has_inferred_values, strata_of
from index_store.accuracy.spot_verdicts import judged_samples
from index_store.disk.settings import load_settings
from index_store.disk.sql import quoted
from index_store.generation.snapshot import Snapshot
from index_store.stewardship.decisions import read_decisions
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontology_packs.fields import Field
from steward_reports.scores import fields_named

MAX_SAMPLE = 10_000
_ID_BYTES = 6

Strata = Mapping[Stratum, Sequence[Member]]


class OpenItem(NamedTuple):
    """Something that was drawn, and has no verdict yet."""

    entity_type: str
    entity_id: str
    field: str


def spot_check(snapshot: Snapshot, schema: str | None, field_name: str | None, size: int) -> list[OpenItem]:
    """The `size` items to check next: those that earlier draws left open, and then newly drawn ones.

    With a size of 0, all that are open.
    """
    if not 0 <= size <= MAX_SAMPLE:
        raise BadUserInput(f"sample: a spot check has 1 to {MAX_SAMPLE:,} items, and not {size:,}.")
    fields = [
        (owner, field) for owner, field in fields_named(snapshot, schema, field_name) if field is not owner.id_field
    ]
    waiting = _open_items(snapshot, fields)
    if size > len(waiting):
        inferred = [(owner, field) for owner, field in fields if has_inferred_values(snapshot, owner, field)]
        _draw(snapshot, inferred, size - len(waiting), set(waiting))
        waiting = _open_items(snapshot, fields)
    return waiting[: size or None]


def _open_items(snapshot: Snapshot, fields: Collection[tuple[EntityType, Field]]) -> list[OpenItem]:
    """The drawn items that have no verdict yet.

    They come field by field, since one question is quicker to keep in mind, and within a field as they were drawn.
    """
    settings = load_settings(snapshot.locations)
    checks = read_spot_checks(snapshot.locations, settings).checks
    if not checks:
        return []
    wanted = {(owner.name, field.name) for owner, field in fields}
    waiting = []
    for judged in judged_samples(checks, read_decisions(snapshot.locations, settings), snapshot.catalog):
        if (judged.owner.name, judged.field.name) not in wanted:
            continue
        exists = f"SELECT 1 FROM {quoted(judged.owner.table)} WHERE id = ?"
        for drawn, verdict in zip(judged.sample.drawn, judged.verdicts, strict=True):
            if not verdict and snapshot.one(exists, [drawn.entity_id]):
                waiting.append(OpenItem(judged.owner.name, drawn.entity_id, judged.field.name))
    return list(dict.fromkeys(waiting))


def _draw(snapshot: Snapshot, fields: list[tuple[EntityType, Field]], size: int, taken: set[OpenItem]) -> None:
    """Draws `size` items that are not yet `taken`, and writes the draw beside the decisions."""
    strata_by_field = [_untaken(snapshot, owner, field, taken) for owner, field in fields]
    chosen_by_field = choose(strata_by_field, size, random.Random())
    samples = []
    for (owner, field), strata, chosen in zip(fields, strata_by_field, chosen_by_field, strict=True):
        if not chosen:
            continue
        drawn = [DrawnItem(member.entity_id, stratum, member.values(field)) for stratum, member in chosen]
        frames = [SamplingFrame(stratum, [member.mark for member in members]) for stratum, members in strata.items()]
        definition = definition_of(field)
        samples.append(
            FieldSample(entity_type=owner.name, field=field.name, definition=definition, drawn=drawn, frames=frames)
        )
    if samples:
        now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        check = SpotCheck(FORMAT_VERSION, os.urandom(_ID_BYTES).hex(), now, samples)
        write_spot_check(snapshot.locations, load_settings(snapshot.locations), check)


def _untaken(snapshot: Snapshot, owner: EntityType, field: Field, taken: set[OpenItem]) -> Strata:
    return {
        stratum: [member for member in members if (owner.name, member.entity_id, field.name) not in taken]
        for stratum, members in strata_of(snapshot, owner, field).items()
    }


def choose(by_field: Sequence[Strata], size: int, chance: random.Random) -> list[list[tuple[Stratum, Member]]]:
    """For each field its part of a random sample, in a random order. Each stratum gets as many as any other."""
    chosen: list[list[tuple[Stratum, Member]]] = [[] for _ in by_field]
    for position, stratum, member in islice(_in_turns(by_field, size, chance), size):
        chosen[position].append((stratum, member))
    for of_field in chosen:
        chance.shuffle(of_field)
    return chosen


def _in_turns(by_field: Sequence[Strata], size: int, chance: random.Random) -> Iterator[tuple[int, Stratum, Member]]:
    """Random members, one from each stratum in turn, each with its field's position and its stratum."""
    piles = [
        [(position, stratum, member) for member in chance.sample(members, min(size, len(members)))]
        for position, strata in enumerate(by_field)
        for stratum, members in strata.items()
    ]
    chance.shuffle(piles)
    for turn in zip_longest(*piles):
        yield from filter(None, turn)
