"""The decisions that a file asks for: JSON lines, CSV or xlsx."""

import json
import re
import sys
from pathlib import Path

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.repeated_keys import without_repeats
from ontology_packs.validation import validated
from ontovault.actions.decisions.entity_names import EntityNames
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.actions.decisions.sheets.cells import (
    HEADER_WITHIN,
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    csv_readings,
    too_many_rows,
    xlsx_sheets,
)
from ontovault.actions.decisions.sheets.rows import FileRequests, read_sheet
from recall import Recall

__all__ = ["FileRequests", "read_requests"]

_ZIP_FILE = b"PK\x03\x04"
_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r"\s*(?:(?:#|//|```).*\s+)?\[?\s*\{")  # also under a comment, so that the message names that line
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_requests(file: Path, memory: Recall, schema: str | None) -> FileRequests:
    """The requests in a file, with its problems and notes. `-` is standard input.

    Raises `BadUserInput` only if the file as a whole cannot be read.
    """
    found = FileRequests([], [], [])
    with memory.snapshot() as snapshot:
        entities = EntityNames(snapshot, schema)
        try:
            _read(_bytes_of(file), entities, found)
        except BadUserInput as error:
            raise BadUserInput(f"{'Standard input' if str(file) == '-' else file}: {error}") from None
    return found


def _bytes_of(file: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(file) == "-" else file.expanduser().open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadUserInput(f"It cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise BadUserInput(f"It is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    return data


def _read(data: bytes, entities: EntityNames, found: FileRequests) -> None:
    """Adds the file's requests to `found`. Its format is told by its content."""
    if data.startswith(_OLD_OR_LOCKED_WORKBOOK):
        raise BadUserInput("It is an old .xls workbook, or has a password. Save it as xlsx without one, or as CSV.")
    if data.startswith(_ZIP_FILE):
        _read_workbook(data, entities, found)
        return
    text = _decoded(data, found)
    if not text.strip():
        raise BadUserInput("It is empty.")
    if _JSON.match(text):
        _read_json_lines(text, entities, found)
    else:
        _read_csv(text, entities, found)


def _read_workbook(data: bytes, entities: EntityNames, found: FileRequests) -> None:
    sheets = xlsx_sheets(data)
    ignored = []
    for sheet in sheets:
        if sheet.is_hidden:
            ignored.append(f"Ignored the sheet {sheet.name!r}, which is hidden.")
        elif not read_sheet(sheet, entities, found):
            cause = "has no header with a column of entities and one of a field"
            ignored.append(f"Ignored the sheet {sheet.name!r}, which {cause}.")
    if len(ignored) == len(sheets):
        raise _no_header(entities)
    found.notes.extend(ignored)
    _drop_repeats(found)


def _read_csv(text: str, entities: EntityNames, found: FileRequests) -> None:
    for sheet in csv_readings(text):
        if read_sheet(sheet, entities, found):
            _drop_repeats(found)
            return
    raise _no_header(entities)


def _decoded(data: bytes, found: FileRequests) -> str:
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise BadUserInput("It is not text in UTF-8, UTF-16 or Windows-1252. Save it as xlsx, or as CSV in UTF-8.")
    if encoding == "Windows-1252" and not data.isascii():
        found.notes.append("The file is not Unicode, and was read as Windows-1252.")
    return text.lstrip("\ufeff")


def _no_header(entities: EntityNames) -> BadUserInput:
    fields = f"the fields of {entities.only.schema}" if entities.only else "fields"
    return BadUserInput(
        f"No header was found in its first {HEADER_WITHIN} rows. A header has a column named entityId, path or file, "
        f"and either columns named after {fields}, or the two columns field and value. "
        f"It has at most {MAX_COLUMNS:,} columns."
    )


def _read_json_lines(text: str, entities: EntityNames, found: FileRequests) -> None:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = {f"line {number}": line for number, line in enumerate(lines, 1) if line.strip()}
    if len(filled) > MAX_ROWS:
        raise too_many_rows()
    first_line = next(iter(filled.values())).strip()
    if first_line == "{" or first_line.startswith("["):
        raise BadUserInput("It is one JSON document. Write JSON lines: a whole object on each line, and no array.")
    for place, line in filled.items():
        try:
            found.requests.append((place, _json_request(line, entities)))
        except json.JSONDecodeError as error:
            found.problems.append(f"{place}: it is not valid JSON: {error.msg} at character {error.colno}.")
        except (ValueError, RecursionError) as error:
            found.problems.append(f"{place}: it is not valid JSON: {error}.")
        except BadUserInput as error:
            found.problems.extend(f"{place}: {problem}" for problem in str(error).split("\n"))


def _json_request(line: str, entities: EntityNames) -> DecisionRequest:
    given = json.loads(line.lstrip("\ufeff"), object_pairs_hook=without_repeats, parse_constant=str)
    if not isinstance(given, dict):
        raise BadUserInput('it is not an object, such as {"entityId": …, "field": …, "value": …}.')
    request = validated(DecisionRequest, given)
    entity = entities.find(request.entity_id)
    if isinstance(entity, str):
        raise BadUserInput(entity)
    return request.model_copy(update={"entity_id": entity.typed_id})


def _drop_repeats(found: FileRequests) -> None:
    """Keeps the first request on each field. One that disagrees is a problem, since a sheet's rows have no order."""
    first: dict[tuple[str, str, str], tuple[str, DecisionRequest]] = {}
    for place, request in found.requests:
        key = (request.entity_id, request.field, repr(request.reject))
        earlier_place, earlier = first.setdefault(key, (place, request))
        if (earlier.value, earlier.none, earlier.undo) != (request.value, request.none, request.undo):
            entity = shorten(request.entity_id.partition(":")[2])
            found.problems.append(f"{place}: {earlier_place} gives {entity} another {request.field}. Keep one of them.")
    found.requests[:] = first.values()
