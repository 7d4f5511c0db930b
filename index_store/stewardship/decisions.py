"""The stewards' decisions on disk. They are the user's data: JSON lines that are only ever added to."""

import errno
import os
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from index_store.disk.files import write_atomically
from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.stewardship.decision_files import decision_files, decision_folders, require_decision_folders
from index_store.stewardship.fingerprints import Fingerprint
from index_store.stewardship.name_answers import FORMAT_VERSION as NAMES_FORMAT_VERSION
from index_store.stewardship.name_answers import NameAnswer
from ontology_packs.confidence import Value
from ontology_packs.errors import BadUserInput, OntovaultError, shorten
from ontology_packs.names import digest

FORMAT_VERSION = 1
MAX_FILE_BYTES = 200_000_000

Action = Literal["value", "reject", "none", "undo"]


class Decision(msgspec.Struct, rename="camel", omit_defaults=True, kw_only=True):
    format_version: int
    id: str
    at: str  # in UTC, to the microsecond, so that text order is time order
    by: str
    entity_type: str
    entity_id: str
    field: str
    action: Action
    value: Value | list[Value] | None = None
    unit: str | None = None  # of the value and the candidates, in case the pack's changes
    stated: str | None = None  # a length of time as it was typed, if with a unit
    quote: str | None = None
    why: str | None = None
    undoes: str | None = None
    candidates: list[Value] = []  # that it was made against
    invalid: list[str] = []  # words that it was made against, which did not coerce
    amended: list[str] = []  # on a field with a formula, the amendments' changes that it was made against
    path: str = ""  # of the entity's primary file, and that file's hash
    hash: str | None = None
    document: Fingerprint | None = None  # of that file, where its path is the entity's id
    targets: dict[str, Fingerprint] = {}  # likewise, of each entity that its value or its candidates name
    continues: list[str] = []  # the earlier decisions, on any field, that its maker saw to be about this document
    seen: str | None = None  # the marks of the passages that it was made against


class Recorded(NamedTuple):
    decision: Decision
    path: str
    line: int
    about: str = ""  # the file that was decided, if it has since become a part of another entity
    is_doubted: bool = False  # it may be about this entity, or about another
    lost_target: str = ""  # a document that its value names, and that is gone or in doubt

    @property
    def placement(self) -> str:
        """The version of all this, by which a run tells that its entity must be published again."""
        return digest(msgspec.json.encode(self))


class Unreadable(NamedTuple):
    path: str
    line: int | None
    message: str


class DecisionLog(NamedTuple):
    recorded: list[Recorded]  # oldest first, each once
    unreadable: list[Unreadable]
    name_answers: tuple[NameAnswer, ...] = ()  # likewise


class _Versioned(msgspec.Struct, rename="camel"):
    format_version: int
    names: object = None  # only an answer on two names has them


def read_decisions(locations: Locations, settings: Settings) -> DecisionLog:
    require_decision_folders(locations, settings)
    found: dict[str, Recorded] = {}
    answers: dict[str, NameAnswer] = {}
    unreadable = []
    for name, (file, problem) in decision_files(locations, settings).items():
        for entry in [Unreadable(name, None, problem)] if problem else _read_file(name, file):
            if isinstance(entry, Unreadable):
                unreadable.append(entry)
                continue
            if isinstance(entry, NameAnswer):
                answers.setdefault(entry.id, entry)
                continue
            # A sync tool's duplicate of a file repeats its lines, and an upgrade repeats some with a fingerprint.
            first = found.setdefault(entry.decision.id, entry)
            if has_fingerprints(entry.decision) and not has_fingerprints(first.decision):
                found[entry.decision.id] = first._replace(decision=entry.decision)
    recorded = sorted(found.values(), key=lambda entry: (entry.decision.at, entry.decision.id))
    return DecisionLog(recorded, unreadable, tuple(sorted(answers.values(), key=lambda made: (made.at, made.id))))


def has_fingerprints(decision: Decision) -> bool:
    return bool(decision.document or decision.targets)


def writer_name(locations: Locations, *more: str) -> str:
    """Differs between machines and between indexes, which share no lock."""
    return digest(socket.gethostname(), str(locations.index), *more)[:8]


def _read_file(name: str, file: Path) -> Iterator[Recorded | NameAnswer | Unreadable]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise OSError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        yield Unreadable(name, None, f"Its decisions do not count, since it cannot be read: {error.strerror or error}.")
        return
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            kind = msgspec.json.decode(line, type=_Versioned)
            if kind.names and kind.format_version == NAMES_FORMAT_VERSION:
                yield msgspec.json.decode(line, type=NameAnswer)
            elif kind.format_version > FORMAT_VERSION:
                yield Unreadable(name, number, "This decision is from a newer release. Upgrade ontovault.")
            else:
                yield Recorded(msgspec.json.decode(line, type=Decision), name, number)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            is_marker = line.startswith((b"<<<<<<<", b"=======", b">>>>>>>"))
            cause = "it marks a merge conflict, both sides of which count" if is_marker else shorten(str(error))
            yield Unreadable(name, number, f"This line is no decision ({cause}). Mend or delete it.")


def append_decisions(
    locations: Locations, settings: Settings, writer: str, decisions: Sequence[Decision | NameAnswer]
) -> None:
    """All or none, even on a kill: the longer file takes the old one's place.

    The caller holds the deciding lock.
    """
    folder = decision_folders(locations, settings)[-1]
    file = folder / f"{writer}.jsonl"
    try:
        if Path(os.path.realpath(file)) != file:
            raise OSError("it leads through a symlink")
        if settings.decisions and not folder.parent.is_dir():
            raise OSError("the folder above it does not exist")
        folder.mkdir(parents=True, exist_ok=True)
        before = file.read_bytes() if file.exists() else b""
        added = msgspec.json.Encoder().encode_lines(decisions)
        if before and not before.endswith(b"\n"):
            before += b"\n"
        write_atomically(file, before + added, writer=writer_name(locations))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OntovaultError(f"Nothing was decided, since there is no space to write {file}.") from None
        way_out = (
            "Pass another folder as --decisions, or --decisions '' to keep them in the vault."
            if settings.decisions
            else "If the vault is read-only, pass --decisions DIR to keep decisions elsewhere."
        )
        cause = error.strerror or error
        raise BadUserInput(f"Nothing was decided, since {file} cannot be written: {cause}. {way_out}") from None
