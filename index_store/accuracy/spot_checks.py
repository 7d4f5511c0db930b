"""The spot checks on disk. They are the user's data: one JSON file for each draw, which never changes."""

import codecs
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.stewardship.decision_files import decision_folders, shown_name, spot_check_files, spot_check_folder
from index_store.stewardship.decisions import MAX_FILE_BYTES, Unreadable
from ontology_packs.confidence import Value
from ontology_packs.errors import BadUserInput, shorten

FORMAT_VERSION = 1

# What is served: a value (for a yes-or-no field, a yes), a no, or nothing.
Kind = Literal["value", "no", "nothing"]


class Stratum(msgspec.Struct, frozen=True, order=True):
    """The entities to which one method serves one kind of answer for a field. Each stratum is sampled by itself."""

    kind: Kind
    method: str = ""  # empty where nothing is served


class SamplingFrame(msgspec.Struct, rename="camel"):
    """All that a stratum held when it was drawn from."""

    stratum: Stratum
    marks: list[int]  # a checksum of each entity with its value


class DrawnItem(msgspec.Struct, rename="camel"):
    """An entity that was drawn, with the values that it was served then."""

    entity_id: str
    stratum: Stratum
    served: list[Value]


class FieldSample(msgspec.Struct, rename="camel"):
    """What one spot check drew for one field."""

    entity_type: str
    field: str
    definition: str  # a hash of the field's type, description and rules
    drawn: list[DrawnItem]  # in the random order in which they are shown
    frames: list[SamplingFrame]


class SpotCheck(msgspec.Struct, rename="camel"):
    format_version: int
    id: str
    at: str  # as a decision's
    samples: list[FieldSample]


class SpotChecks(NamedTuple):
    checks: list[SpotCheck]  # oldest first, each once
    unreadable: list[Unreadable]


class _Versioned(msgspec.Struct, rename="camel"):
    format_version: int


def read_spot_checks(locations: Locations, settings: Settings) -> SpotChecks:
    found: dict[str, SpotCheck] = {}
    unreadable = []
    for file in spot_check_files(locations, settings):
        try:
            check = _read_file(file)
        except (OSError, ValueError, RecursionError) as error:
            message = f"This spot check does not count ({shorten(str(error))}). Restore the file, or delete it."
            unreadable.append(Unreadable(shown_name(locations, file), None, message))
        else:
            found.setdefault(check.id, check)  # a sync tool may have made a copy
    return SpotChecks(sorted(found.values(), key=lambda check: (check.at, check.id)), unreadable)


def _read_file(file: Path) -> SpotCheck:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    if msgspec.json.decode(content, type=_Versioned).format_version > FORMAT_VERSION:
        raise ValueError("it is from a newer release, so upgrade ontovault")
    return msgspec.json.decode(content, type=SpotCheck)


def write_spot_check(locations: Locations, settings: Settings, check: SpotCheck) -> None:
    decisions = decision_folders(locations, settings)[-1]
    folder = spot_check_folder(decisions)
    try:
        if folder.resolve() != folder:
            raise OSError("it leads through a symlink")
        if settings.decisions and not decisions.parent.is_dir():
            raise OSError("the folder above it does not exist")
        folder.mkdir(parents=True, exist_ok=True)
        day = check.at[: len("YYYY-MM-DD")]
        write_atomically(folder / f"{day}-{check.id}.json", msgspec.json.encode(check) + b"\n")
    except OSError as error:
        raise BadUserInput(
            f"No spot check was drawn, since {folder} cannot be written: {error.strerror or error}. "
            "If the vault is read-only, pass --decisions DIR to keep decisions and spot checks elsewhere."
        ) from None
