"""The decisions that the rows of a sheet ask for."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, InvalidValue, shorten, suggestion
from ontology_packs.fields import Field
from ontology_packs.validation import validated
from ontovault.actions.decisions.entity_names import EntityNames, NamedEntity
from ontovault.actions.decisions.request import DecisionRequest, ExportedRequest
from ontovault.actions.decisions.sheets.cells import (
    BLANK,
    HEADER_WITHIN,
    MAX_COLUMNS,
    MAX_ROWS,
    Sheet,
    SheetCell,
    column_letters,
    too_many_rows,
)
from ontovault.actions.decisions.sheets.header import (
    ACTION_ROLES,
    REMARK_ROLES,
    Header,
    nearest_field,
    nearest_role,
    read_header,
)
from ontovault.actions.decisions.sheets.values import BOOLEANS, SheetConventions
from ontovault.actions.exports.about import ABOUT_COLUMNS
from ontovault.actions.exports.answer import EVIDENCE_COLUMNS
from ontovault.actions.exports.marks import (
    MARK_COLUMN,
    NO_CELLS,
    RowMark,
    as_thousands,
    cell_digest,
    id_digest,
    read_mark,
    unguarded,
)

_SAMPLED_ROWS = 5  # below a header, to see whether a column holds entities
_MOST_DIGITS = 7  # that are looked at to see whether a cell is a whole number


class FileRequests(NamedTuple):
    """What has been read from a file."""

    requests: list[tuple[str, DecisionRequest]]  # each with its place in the file
    problems: list[str]  # any of which keeps the whole file from being recorded
    notes: list[str]  # on what was passed over


class _ValueCell(NamedTuple):
    """A filled cell that may decide something."""

    at: int
    key: str  # the name of its field, as the sheet spells it
    field: Field | None
    cell: SheetCell


class _Row(NamedTuple):
    number: int
    cells: list[SheetCell]
    owner: EntityType | None  # as its mark or its entity says
    held: set[str]  # the digests of what it held when exported

    def cell(self, at: int | None) -> SheetCell:
        return self.cells[at] if at is not None and at < len(self.cells) else BLANK


def read_sheet(sheet: Sheet, entities: EntityNames, found: FileRequests) -> bool:
    """Adds the sheet's requests to `found`. False if the sheet has no header."""
    top = list(islice(sheet.rows, HEADER_WITHIN))
    types = [entities.only] if entities.only else list(entities.catalog)
    for number, header_cells in enumerate(top, 1):
        names = [" ".join(unguarded(cell.text).split()) for cell in header_cells]
        if tuple(names) in (EVIDENCE_COLUMNS, ABOUT_COLUMNS) and sheet.name:
            found.notes.append(f"The sheet {sheet.name!r} is only for reading, so nothing was taken from it.")
            return True
        if len(names) > MAX_COLUMNS:
            continue
        below = top[number:]
        header = read_header(names, types, partial(_holds_entities, entities, below[:_SAMPLED_ROWS]))
        if header is None:
            continue
        rows = [
            _Row(row_number, cells, owner=None, held=set())
            for row_number, cells in enumerate(chain(below, sheet.rows), number + 1)
            if cells and cells != header_cells  # a header may be repeated
        ]
        if len(rows) > MAX_ROWS:
            raise too_many_rows()
        _SheetReader(sheet, header, entities, found).read(rows)
        return True
    return False


def _holds_entities(entities: EntityNames, rows: list[list[SheetCell]], at: int) -> bool:
    """Whether any of the rows names an entity at this position."""
    texts = (row[at].text for row in rows if at < len(row))
    return any(isinstance(entities.find(text), NamedEntity) for text in texts if text)


class _SheetReader:
    """Turns the rows below one header into requests, problems and notes."""

    def __init__(self, sheet: Sheet, header: Header, entities: EntityNames, found: FileRequests) -> None:
        self._sheet = sheet
        self._header = header
        self._entities = entities
        self._found = found
        self._prefix = f"sheet {sheet.name!r}, " if sheet.name else ""
        self._unknown_columns: set[int] = set()

    def read(self, unchecked: list[_Row]) -> None:
        rows = list(self._with_types(unchecked))
        self._types = list(dict.fromkeys(row.owner for row in rows if row.owner))
        self._conventions = SheetConventions(self._sheet.delimiter, self._all_value_cells(rows))
        for row in rows:
            if self._header.is_long:
                self._read_long(row)
            else:
                self._read_wide(row)
        self._report_unknown_columns(rows)

    def _with_types(self, rows: list[_Row]) -> Iterator[_Row]:
        """The sound rows, each with its entity's type and its mark's digests. The others become problems."""
        header = self._header
        # By id, since a sort that leaves out the last column parts the marks from their rows.
        marks = {mark.id_digest: mark for row in rows if (mark := read_mark(row.cell(header.mark).text))}
        width = len(header.names)
        is_ragged = len({len(row.cells) for row in rows}) > 1
        for row in rows:
            extra = row.cells[width:]
            if self._sheet.delimiter and extra and (is_ragged or any(cell.text for cell in extra)):
                advice = f"Put a value that holds {self._sheet.delimiter!r} in quotation marks."
                self._problem(row, None, f"it has {len(row.cells)} cells, and the header has {width}. {advice}")
            elif mark := self._own_mark(row, marks):
                yield row._replace(owner=self._entities.catalog.named(mark.type_name), held=mark.held or {NO_CELLS})
            elif row.cell(header.mark).text:
                advice = "Restore the id. If every cell of the row is to be decided, clear this one."
                self._problem(row, header.mark, f"it is not the mark of this row's id. {advice}")
            else:
                entity = self._entity(row)
                yield row._replace(owner=entity.owner if isinstance(entity, NamedEntity) else header.named_type)

    def _own_mark(self, row: _Row, marks: dict[str, RowMark]) -> RowMark | None:
        """The mark that was exported for this row's entity, in whichever row it stands now."""
        if not marks:
            return None
        if mark := marks.get(id_digest(row.cell(self._header.entity[0]).text)):
            return mark
        entity = self._entity(row)  # a spreadsheet turns the id 0042 into 42, but leaves the path
        return marks.get(id_digest(entity.id)) if isinstance(entity, NamedEntity) else None

    def _entity(self, row: _Row) -> NamedEntity | str:
        """The row's entity, or a message that says why it has none."""
        names = [unguarded(text) for at in self._header.entity if (text := row.cell(at).text)]
        found = [self._entities.find(name, row.owner or self._header.named_type) for name in names]
        known = list(dict.fromkeys(entity for entity in found if isinstance(entity, NamedEntity)))
        if len(known) > 1:
            return f"{shorten(names[0])!r} and {shorten(names[1])!r} name different entities."
        if known:
            return known[0]
        if found:
            return found[0]
        return row.cell(self._header.entity[0]).fault or "it names no entity."

    def _all_value_cells(self, rows: list[_Row]) -> Iterator[tuple[str, Field | None, SheetCell, set[str]]]:
        """Every cell that may decide something, as `SheetConventions` takes them."""
        for row in rows:
            held = set() if self._header.is_long else row.held  # a long row exports no value
            for value in self._value_cells(row):
                yield value.key, value.field, value.cell, held

    def _value_cells(self, row: _Row) -> Iterator[_ValueCell]:
        header = self._header
        if header.is_long:
            key = row.cell(header.roles["field"]).text
            keys = {header.roles[role]: key for role in ("value", "reject") if role in header.roles}
        else:
            keys = {at: header.names[at] for at in header.values}
        for at, key in keys.items():
            cell = row.cell(at)
            if cell.is_filled:
                field = row.owner.field_for_key(key) if row.owner and key else None
                yield _ValueCell(at, key, field, cell)

    def _read_wide(self, row: _Row) -> None:
        """Adds a request for each cell that is not as it was exported."""
        header = self._header
        changed = [
            value.at
            for value in self._value_cells(row)
            if not self._conventions.is_unchanged(value.key, value.field, value.cell, row.held)
        ]
        if not changed:
            if any(row.cell(at).text for at in (*header.roles.values(), *header.beside)):
                self._found.notes.append(f"{self._place(row)} has a quote or a why, but no value that decides.")
            return
        entity = self._entity(row)
        if isinstance(entity, str):
            self._problem(row, header.entity[0], entity)
            return
        for at in changed:
            self._read_changed_cell(row, at, entity)

    def _read_changed_cell(self, row: _Row, at: int, entity: NamedEntity) -> None:
        owner = entity.owner
        name = self._header.names[at]
        text = row.cell(at).text
        is_whole_number = text.lstrip("-")[:_MOST_DIGITS].isdecimal()
        if is_whole_number and cell_digest(name, as_thousands(text)) in row.held:
            cause = f"a spreadsheet may have made {text} of the exported {int(text) / 1000:.3f}"
            advice = f"If you mean it, write {text}.0 as text."
            self._found.notes.append(f"{self._place(row, at)} decides nothing, since {cause}. {advice}")
            return
        field = owner.field_for_key(name)
        if field is None:
            if name and any(other.field_for_key(name) for other in self._types):
                self._problem(row, at, f"{entity.id} is of the type {owner.schema}, which has no such field.")
            else:
                self._unknown_columns.add(at)
        elif field is not owner.id_field:
            beside = self._header.beside.items()
            remarks = {role: column for column, (key, role) in beside if owner.field_for_key(key) is field}
            self._add_request(row, entity, field, {"value": at}, remarks)

    def _read_long(self, row: _Row) -> None:
        """Adds the one request of a row that names its field, if the row asks for anything."""
        header = self._header
        self._unknown_columns |= {at for at in header.values if row.cell(at).text}
        actions = {role: at for role, at in header.roles.items() if _asks_for_action(role, row.cell(at))}
        if not actions:
            return
        entity = self._entity(row)
        if isinstance(entity, str):
            self._problem(row, header.entity[0], entity)
            return
        name = row.cell(header.roles["field"]).text
        if field := entity.owner.field_for_key(name):
            self._add_request(row, entity, field, actions, {})
        else:
            hint = suggestion(name, entity.owner.fields)
            self._problem(
                row, header.roles["field"], f"unknown field {shorten(name)!r} of {entity.owner.schema}. {hint}"
            )

    def _add_request(
        self, row: _Row, entity: NamedEntity, field: Field, actions: dict[str, int], remarks: dict[str, int]
    ) -> None:
        """Adds a request, or its problem. `actions` and the field's own `remarks` give a position for each role."""
        given: dict[str, Any] = {"entityId": entity.typed_id, "field": field.name}
        for role in REMARK_ROLES:
            text = row.cell(remarks.get(role)).text or row.cell(self._header.roles.get(role)).text
            given[role] = unguarded(text) or None
        for role, at in actions.items():
            cell = row.cell(at)
            try:
                given |= self._action_in(cell, role, field)
            except InvalidValue as cause:
                message = f"{shorten(cell.text)!r} cannot be read: {cause}." if cell.text else f"{cause}."
                self._problem(row, at, message)
                return
        last_at = list(actions.values())[-1]
        try:
            request = validated(DecisionRequest, given)
        except BadUserInput as error:
            self._problem(row, last_at, str(error))
            return
        if row.held:
            request = ExportedRequest.model_construct(**dict(request), held=frozenset(row.held))
        self._found.requests.append((self._place(row, last_at), request))

    def _action_in(self, cell: SheetCell, role: str, field: Field) -> dict[str, Any]:
        """The key of a request that a cell gives, with its value. Raises `InvalidValue`."""
        if role in ("none", "undo"):
            if BOOLEANS.get(cell.text.lower()) != "true":
                raise InvalidValue("write true, or leave it blank")
            return {role: True}
        value = self._conventions.value(field, cell)
        if value is None and role == "value":
            return {"none": True}
        return {role: value or cell.text}

    def _report_unknown_columns(self, rows: list[_Row]) -> None:
        """Adds a problem for each filled column that looks misspelled, and a note on the others."""
        header = self._header
        names = header.names
        without_header = {at for row in rows for at in range(len(names), len(row.cells)) if row.cells[at].text}
        ignored = []
        for at in sorted(self._unknown_columns | without_header):
            name = names[at] if at < len(names) else ""
            column = f"column {column_letters(at)} ({shorten(name) or 'no header'})"
            meant = nearest_role(name)
            if not meant and not header.is_long:
                meant = nearest_field(name, self._types)
            if not meant:
                ignored.append(column)
                continue
            has_unit = re.search(r"[(\[]| in ", name)
            fix = "Rename it and write any unit into its cells" if has_unit else "Rename it"
            advice = f"Did you mean {meant!r}? {fix}, or put # before its name to leave it out."
            self._found.problems.append(f"{self._prefix}{column}: it is no field, or a repeated column. {advice}")
        if ignored:
            self._found.notes.append(f"Ignored, since no field has the name: {self._prefix}{', '.join(ignored)}.")
        if header.mark is None and not header.is_long and {"entityId", "confidence"} <= set(names):
            self._found.notes.append(f"There is no column {MARK_COLUMN}, so every filled cell counts as a decision.")

    def _place(self, row: _Row, at: int | None = None) -> str:
        """A row or a cell, as a message names it."""
        column = "" if at is None else f", column {column_letters(at)} ({shorten(self._header.names[at])})"
        return f"{self._prefix}row {row.number}{column}"

    def _problem(self, row: _Row, at: int | None, message: str) -> None:
        self._found.problems.append(f"{self._place(row, at)}: {message}")


def _asks_for_action(role: str, cell: SheetCell) -> bool:
    """Whether a cell of a long row asks for something. A "no" under `none` or `undo` does not."""
    if role not in ACTION_ROLES or not cell.is_filled:
        return False
    return role in ("value", "reject") or BOOLEANS.get(cell.text.lower()) != "false"
