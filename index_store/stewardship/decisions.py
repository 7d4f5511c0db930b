"""The stewards' decisions on disk. They are the user's data: JSON lines that are only ever added to."""

import codecs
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
_WRITER_NAME_LENGTH = 8
_MERGE_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>")

Action = Literal["value", "reject", "none", "undo"]


class Decision(msgspec.Struct, rename="camel", omit_defaults=True, kw_only=True):
    """One line of a decisions file: what a steward has said of one field of one entity."""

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
    """A decision with its place in the decisions' files, and what publishing has found out about its entity."""

    decision: Decision
    path: str
    line: int
    about: str = ""  # the file that was decided, if it has since become a part of another entity
    is_doubted: bool = False  # it may be about this entity, or about another
    lost_target: str = ""  # a document that its value names, and that is gone or in doubt

    @property
    def placement(self) -> str:
        """A hash of all this, by which a run tells that the entity must be published again."""
        return digest(msgspec.json.encode(self))


class Unreadable(NamedTuple):
    """A file of decisions, or a line of one, that does not count, and why."""

    path: str
    line: int | None
    message: str


class DecisionLog(NamedTuple):
    recorded: list[Recorded]  # oldest first, each once
    unreadable: list[Unreadable]
    name_answers: tuple[NameAnswer, ...] = ()  # likewise


class _Versioned(msgspec.Struct, rename="camel"):
    """As much of a line as tells how to read the rest."""

    format_version: int
    names: object = None  # only an answer on two names has them


def read_decisions(locations: Locations, settings: Settings) -> DecisionLog:
    """All that the decisions' files hold."""
    require_decision_folders(locations, settings)
    decisions: dict[str, Recorded] = {}
    answers: dict[str, NameAnswer] = {}
    unreadable = []
    for name, (file, problem) in decision_files(locations, settings).items():
        if problem:
            unreadable.append(Unreadable(name, None, problem))
            continue
        for entry in _read_file(name, file):
            if isinstance(entry, Unreadable):
                unreadable.append(entry)
            elif isinstance(entry, NameAnswer):
                answers.setdefault(entry.id, entry)
            else:
                # A sync tool's duplicate of a file repeats its lines, and an upgrade repeats some with a fingerprint.
                first = decisions.setdefault(entry.decision.id, entry)
                if has_fingerprints(entry.decision) and not has_fingerprints(first.decision):
                    decisions[entry.decision.id] = first._replace(decision=entry.decision)
    recorded = sorted(decisions.values(), key=lambda entry: (entry.decision.at, entry.decision.id))
    name_answers = sorted(answers.values(), key=lambda answer: (answer.at, answer.id))
    return DecisionLog(recorded, unreadable, tuple(name_answers))


def has_fingerprints(decision: Decision) -> bool:
    return bool(decision.document or decision.targets)


def writer_name(locations: Locations, *more: str) -> str:
    """A short name for this machine and index, so that writers which share no lock use different files."""
    return digest(socket.gethostname(), str(locations.index), *more)[:_WRITER_NAME_LENGTH]


def _read_file(name: str, file: Path) -> Iterator[Recorded | NameAnswer | Unreadable]:
    """What each line of a file holds. `name` is the file's name for people."""
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise OSError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    except OSError as error:
        yield Unreadable(name, None, f"Its decisions do not count, since it cannot be read: {error.strerror or error}.")
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield _read_line(name, number, line)


def _read_line(name: str, number: int, line: bytes) -> Recorded | NameAnswer | Unreadable:
    try:
        kind = msgspec.json.decode(line, type=_Versioned)
        if kind.names and kind.format_version == NAMES_FORMAT_VERSION:
            return msgspec.json.decode(line, type=NameAnswer)
        if kind.format_version > FORMAT_VERSION:
            return Unreadable(name, number, "This decision is from a newer release. Upgrade ontovault.")
        return Recorded(msgspec.json.decode(line, type=Decision), name, number)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        is_marker = line.startswith(_MERGE_MARKERS)
        cause = "it marks a merge conflict, both sides of which count" if is_marker else shorten(str(error))
        return Unreadable(name, number, f"This line is no decision ({cause}). Mend or delete it.")


def append_decisions(
    locations: Locations, settings: Settings, writer: str, decisions: Sequence[Decision | NameAnswer]
) -> None:
    """Adds decisions to the writer's file. The caller holds the deciding lock.

    It adds all or none, even on a kill: the longer file takes the old one's place.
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
