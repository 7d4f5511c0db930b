"""The decisions that a file asks for: JSON lines, CSV or xlsx."""

import json
import re
import sys
from pathlib import Path

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.validation import validated, without_repeats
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

_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r"\s*(?:(?:#|//|```).*\s+)?\[?\s*\{")  # also under a comment, so that the message names that line
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_requests(file: Path, memory: Recall, schema: str | None) -> FileRequests:
    """`-` is standard input. Raises `BadUserInput` only if the file as a whole cannot be read."""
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
    if data.startswith(_OLD_OR_LOCKED_WORKBOOK):
        raise BadUserInput("It is an old .xls workbook, or has a password. Save it as xlsx without one, or as CSV.")
    if data.startswith(b"PK\x03\x04"):
        sheets = xlsx_sheets(data)
        unread = [sheet for sheet in sheets if sheet.is_hidden or not read_sheet(sheet, entities, found)]
        for sheet in unread:
            cause = "is hidden" if sheet.is_hidden else "has no header with a column of entities and one of a field"
            found.notes.append(f"Ignored the sheet {sheet.name!r}, which {cause}.")
        if len(unread) == len(sheets):
            raise _no_header(entities)
    elif not (text := _decoded(data, found)).strip():
        raise BadUserInput("It is empty.")
    elif _JSON.match(text):
        return _read_json_lines(text, entities, found)
    elif not any(read_sheet(sheet, entities, found) for sheet in csv_readings(text)):
        raise _no_header(entities)
    return _drop_repeats(found)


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
    filled = [(f"line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    if len(filled) > MAX_ROWS:
        raise too_many_rows()
    if filled[0][1].strip() == "{" or text.lstrip().startswith("["):
        raise BadUserInput("It is one JSON document. Write JSON lines: a whole object on each line, and no array.")
    for place, line in filled:
        try:
            given = json.loads(line.lstrip("\ufeff"), object_pairs_hook=without_repeats, parse_constant=str)
            if not isinstance(given, dict):
                raise BadUserInput('it is not an object, such as {"entityId": …, "field": …, "value": …}.')
            request = validated(DecisionRequest, given)
            if isinstance(entity := entities.find(request.entity_id), str):
                raise BadUserInput(entity)
            found.requests.append((place, request.model_copy(update={"entity_id": f"{entity[0].name}:{entity[1]}"})))
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at character {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            found.problems.append(f"{place}: it is not valid JSON: {cause}.")
        except BadUserInput as error:
            found.problems.extend(f"{place}: {problem}" for problem in str(error).split("\n"))


def _drop_repeats(found: FileRequests) -> None:
    """A sheet's rows are in no order, so of two that disagree neither is the later."""
    first: dict[tuple[str, str, str], tuple[str, DecisionRequest]] = {}
    for place, request in found.requests:
        earlier_place, earlier = first.setdefault(
            (request.entity_id, request.field, repr(request.reject)), (place, request)
        )
        if (earlier.value, earlier.none, earlier.undo) != (request.value, request.none, request.undo):
            entity = shorten(request.entity_id.partition(":")[2])
            found.problems.append(f"{place}: {earlier_place} gives {entity} another {request.field}. Keep one of them.")
    found.requests[:] = first.values()
