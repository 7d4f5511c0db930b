"""The decisions that the rows of a sheet ask for."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput, InvalidValue, shorten, suggestion
from ontology_packs.fields import Field
from ontology_packs.validation import validated
from ontovault.actions.decisions.entity_names import Entity, EntityNames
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
from ontovault.actions.decisions.sheets.header import Header, nearest_field, nearest_role, read_header
from ontovault.actions.decisions.sheets.values import BOOLEANS, SheetConventions
from ontovault.actions.exports.about import ABOUT_COLUMNS
from ontovault.actions.exports.answer import EVIDENCE_COLUMNS
from ontovault.actions.exports.marks import MARK_COLUMN, as_thousands, cell_digest, read_mark, unguarded


class FileRequests(NamedTuple):
    requests: list[tuple[str, DecisionRequest]]  # each with its place in the file
    problems: list[str]
    notes: list[str]


class _Row(NamedTuple):
    number: int
    cells: list[SheetCell]
    owner: EntityType | None  # as its mark or its entity says
    held: set[str]  # the digests of what it held when exported

    def cell(self, at: int | None) -> SheetCell:
        return self.cells[at] if at is not None and at < len(self.cells) else BLANK


def read_sheet(sheet: Sheet, entities: EntityNames, found: FileRequests) -> bool:
    """Adds to `found`. False if the sheet has no header."""
    top = list(islice(sheet.rows, HEADER_WITHIN))
    types = [entities.only] if entities.only else list(entities.catalog)
    for number, cells in enumerate(top, 1):
        names = [" ".join(unguarded(cell.text).split()) for cell in cells]
        if tuple(names) in (EVIDENCE_COLUMNS, ABOUT_COLUMNS) and sheet.name:
            found.notes.append(f"The sheet {sheet.name!r} is only for reading, so nothing was taken from it.")
            return True

        def names_entities(at: int, below: list[list[SheetCell]] = top[number:]) -> bool:
            return any(isinstance(entities.find(row[at].text), tuple) for row in below[:5] if row[at:] and row[at].text)

        if len(names) <= MAX_COLUMNS and (header := read_header(names, types, names_entities)):
            rows = enumerate(chain(top[number:], sheet.rows), number + 1)
            _SheetReader(sheet, header, entities, found).read([(n, row) for n, row in rows if row and row != cells])
            return True
    return False


class _SheetReader:
    def __init__(self, sheet: Sheet, header: Header, entities: EntityNames, found: FileRequests) -> None:
        self._sheet, self._header, self._entities, self._found = sheet, header, entities, found
        self._prefix = f"sheet {sheet.name!r}, " if sheet.name else ""
        self._unknown: set[int] = set()

    def read(self, numbered: list[tuple[int, list[SheetCell]]]) -> None:
        if sum(bool(cells) for _, cells in numbered) > MAX_ROWS:
            raise too_many_rows()
        rows = list(self._rows(numbered))
        self._types = list(dict.fromkeys(row.owner for row in rows if row.owner))
        cells = [[*self._cells(row)] for row in rows]
        seen = (
            (name, field, row.cell(at), set() if self._header.is_long else row.held)  # a long row exports no value
            for row, own in zip(rows, cells, strict=True)
            for at, name, field in own
        )
        self._conventions = conventions = SheetConventions(self._sheet.delimiter, seen)
        for row, own in zip(rows, cells, strict=True):
            changed = [
                at for at, name, field in own if not conventions.is_unchanged(name, field, row.cell(at), row.held)
            ]
            if self._header.is_long:
                self._read_long(row)
            elif changed:
                self._read_wide(row, changed)
            elif any(row.cell(at).text for at in (*self._header.roles.values(), *self._header.beside)):
                self._found.notes.append(f"{self._place(row)} has a quote or a why, but no value that decides.")
        self._report_unknown(rows)

    def _rows(self, numbered: list[tuple[int, list[SheetCell]]]) -> Iterator[_Row]:
        header, rows = self._header, [_Row(number, cells, None, set()) for number, cells in numbered]
        # By id, since a sort that leaves out the last column parts the marks from their rows.
        marks = {mark[1]: mark for row in rows if (mark := read_mark(row.cell(header.mark).text))}
        width, is_ragged = len(header.names), len({len(row.cells) for row in rows}) > 1
        for row in rows:
            extra = row.cells[width:]
            if self._sheet.delimiter and extra and (any(cell.text for cell in extra) or is_ragged):
                advice = f"Put a value that holds {self._sheet.delimiter!r} in quotation marks."
                self._problem(row, None, f"it has {len(row.cells)} cells, and the header has {width}. {advice}")
            elif mark := self._own_mark(row, marks):
                yield row._replace(owner=self._entities.catalog.named(mark[0]), held=mark[2] or {""})
            elif row.cell(header.mark).text:
                advice = "Restore the id. If every cell of the row is to be decided, clear this one."
                self._problem(row, header.mark, f"it is not the mark of this row's id. {advice}")
            else:
                entity = self._entity(row)
                yield row._replace(owner=header.named_type if isinstance(entity, str) else entity[0])

    def _own_mark(self, row: _Row, marks: dict[str, tuple[str, str, set[str]]]) -> tuple[str, str, set[str]] | None:
        if (mark := marks.get(cell_digest("", row.cell(self._header.entity[0]).text))) or not marks:
            return mark
        entity = self._entity(row)  # a spreadsheet turns the id 0042 into 42, but leaves the path
        return None if isinstance(entity, str) else marks.get(cell_digest("", entity[1]))

    def _entity(self, row: _Row) -> Entity | str:
        names = [unguarded(text) for at in self._header.entity if (text := row.cell(at).text)]
        found = [self._entities.find(name, row.owner or self._header.named_type) for name in names]
        known = list(dict.fromkeys(entity for entity in found if not isinstance(entity, str)))
        if len(known) > 1:
            return f"{shorten(names[0])!r} and {shorten(names[1])!r} name different entities."
        if known:
            return known[0]
        if found:
            return found[0]
        return row.cell(self._header.entity[0]).fault or "it names no entity."

    def _cells(self, row: _Row) -> Iterator[tuple[int, str, Field | None]]:
        """Those that are filled in, each with the key that it stands under."""
        header = self._header
        keyed = [(at, header.names[at]) for at in header.values]
        if header.is_long:
            key = row.cell(header.roles["field"]).text
            keyed = [(header.roles[role], key) for role in ("value", "reject") if role in header.roles]
        for at, name in keyed:
            if (cell := row.cell(at)).text or cell.fault:
                yield at, name, row.owner.field_for_key(name) if row.owner and name else None

    def _read_wide(self, row: _Row, changed: list[int]) -> None:
        header, entity = self._header, self._entity(row)
        if isinstance(entity, str):
            return self._problem(row, header.entity[0], entity)
        owner = entity[0]
        for at in changed:
            name, text = header.names[at], row.cell(at).text
            if text.lstrip("-")[:7].isdecimal() and cell_digest(name, as_thousands(text)) in row.held:
                cause = f"a spreadsheet may have made {text} of the exported {int(text) / 1000:.3f}"
                advice = f"If you mean it, write {text}.0 as text."
                self._found.notes.append(f"{self._place(row, at)} decides nothing, since {cause}. {advice}")
            elif not (field := owner.field_for_key(name)):
                if name and any(other.field_for_key(name) for other in self._types):
                    self._problem(row, at, f"{entity[1]} is of the type {owner.schema}, which has no such field.")
                else:
                    self._unknown.add(at)
            elif field is not owner.id_field:
                own = {role: at for at, (key, role) in header.beside.items() if owner.field_for_key(key) is field}
                self._ask(row, at, entity, field, {"value": at}, own)
        return None

    def _read_long(self, row: _Row) -> None:
        roles = self._header.roles
        self._unknown |= {at for at in self._header.values if row.cell(at).text}
        filled = {role: at for role, at in roles.items() if (cell := row.cell(at)).text or cell.fault}
        acts = {role: at for role, at in filled.items() if role in ("value", "reject", "none", "undo")}
        acts = {
            r: at
            for r, at in acts.items()
            if r in ("value", "reject") or BOOLEANS.get(row.cell(at).text.lower()) != "false"
        }
        if not acts:
            return None
        if isinstance(entity := self._entity(row), str):
            return self._problem(row, self._header.entity[0], entity)
        if not (field := entity[0].field_for_key(name := row.cell(roles["field"]).text)):
            hint = suggestion(name, entity[0].fields)
            return self._problem(row, roles["field"], f"unknown field {shorten(name)!r} of {entity[0].schema}. {hint}")
        return self._ask(row, min(acts.values()), entity, field, acts, {})

    def _ask(self, row: _Row, at: int, entity: Entity, field: Field, acts: dict[str, int], own: dict[str, int]) -> None:
        given: dict[str, Any] = {"entityId": f"{entity[0].name}:{entity[1]}", "field": field.name}
        for role in ("quote", "why"):
            given[role] = unguarded(row.cell(own.get(role)).text or row.cell(self._header.roles.get(role)).text) or None
        try:
            for role, at in acts.items():
                if role in ("none", "undo"):
                    if BOOLEANS.get(row.cell(at).text.lower()) != "true":
                        raise InvalidValue("write true, or leave it blank")
                    given[role] = True
                elif (value := self._conventions.value(field, row.cell(at))) is None and role == "value":
                    given["none"] = True
                else:
                    given[role] = value or row.cell(at).text
            request = validated(DecisionRequest, given)
            if row.held:
                request = ExportedRequest.model_construct(**dict(request), held=frozenset(row.held))
            self._found.requests.append((self._place(row, at), request))
        except InvalidValue as cause:
            text = row.cell(at).text
            self._problem(row, at, f"{shorten(text)!r} cannot be read: {cause}." if text else f"{cause}.")
        except BadUserInput as error:
            self._problem(row, at, str(error))

    def _report_unknown(self, rows: list[_Row]) -> None:
        names, ignored = self._header.names, []
        beyond = {at for row in rows for at in range(len(names), len(row.cells)) if row.cells[at].text}
        for at in sorted(self._unknown | beyond):
            name = names[at] if at < len(names) else ""
            meant = nearest_role(name) or (None if self._header.is_long else nearest_field(name, self._types))
            column = f"column {column_letters(at)} ({shorten(name) or 'no header'})"
            if meant:
                unit = " and write any unit into its cells" * bool(re.search(r"[(\[]| in ", name))
                advice = f"Did you mean {meant!r}? Rename it{unit}, or put # before its name to leave it out."
                self._found.problems.append(f"{self._prefix}{column}: it is no field, or a repeated column. {advice}")
            else:
                ignored.append(column)
        if ignored:
            self._found.notes.append(f"Ignored, since no field has the name: {self._prefix}{', '.join(ignored)}.")
        if self._header.mark is None and not self._header.is_long and {"entityId", "confidence"} <= set(names):
            self._found.notes.append(f"There is no column {MARK_COLUMN}, so every filled cell counts as a decision.")

    def _place(self, row: _Row, at: int | None = None) -> str:
        column = "" if at is None else f", column {column_letters(at)} ({shorten(self._header.names[at])})"
        return f"{self._prefix}row {row.number}{column}"

    def _problem(self, row: _Row, at: int | None, message: str) -> None:
        self._found.problems.append(f"{self._place(row, at)}: {message}")
