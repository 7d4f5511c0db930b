"""Runs one view of a base: its filters, order, limit, groups, columns and summaries."""

from collections.abc import Callable, Iterator
from typing import Any

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.expressions.bases import values
from ontology_packs.expressions.bases.evaluation import Bases, Row, missing_function
from ontology_packs.expressions.bases.grammar import parse_formula
from ontology_packs.expressions.limits import Failure, spend
from ontology_packs.expressions.syntax import Node, constant
from vault_views.bases.definition import Base, Ordering, View
from vault_views.files import Vault
from vault_views.mistakes import NAME_THIS, empty_folders, misspelt_keys
from vault_views.sizes import ITEM_BYTES
from vault_views.table import ComputedGroup, ComputedView, FileName

_FILE_NAME = Node("index", None, (Node("name", "file"), constant("name")))
_SUMMARIES = {
    **{name: f"values.{name.lower()}()" for name in ("Min", "Max", "Sum", "Median", "Stddev", "Earliest", "Latest")},
    "Average": "values.mean()",
    "Range": "if(values.latest(), values.latest() - values.earliest(), values.max() - values.min())",
    "Checked": 'values.filter(value.isType("boolean") && value).length',
    "Unchecked": 'values.filter(value.isType("boolean") && !value).length',
    "Empty": "values.filter(value.isEmpty()).length",
    "Filled": "values.filter(!value.isEmpty()).length",
    "Unique": "values.filter(!value.isEmpty()).unique().length",
}


def run_base(vault: Vault, base: Base, view: View, this: str | None) -> ComputedView:
    return _BaseRun(vault, base, view, this).table()


class _BaseRun:
    def __init__(self, vault: Vault, base: Base, view: View, this: str | None) -> None:
        self._vault = vault
        self._base = base
        self._view = view
        self._this = this
        self._asks_for_this = False
        self._mistakes = list(_unread_keys(base, view))
        self._language = Bases(vault, {name: _formula(text) for name, text in base.formulas.items()}, this)
        self._display_names = {
            _full_name(key): column.display_name for key, column in base.properties.items() if column
        }

    def table(self) -> ComputedView:
        view = self._view
        columns = view.order or ["file.name"]
        titles = [self._title(column) for column in columns]
        table = ComputedView(view.type, titles, [], text=values.as_text, datum=values.as_text, name=view.name or None)
        rows = self._matches(table)
        for ordering in reversed(view.sort):
            rows = self._sorted(rows, ordering, table)
        rows = rows[: view.limit or None]
        if view.group_by:
            groups = self._groups(rows, view.group_by, table)
            rows = [row for _, members in groups for row in members]
            table.grouped_by = self._title(view.group_by.property)
            table.groups = [ComputedGroup(key, len(members), self._summaries(members)) for key, members in groups]
        nodes = list(map(_property, columns))
        table.rows = [[self._shown(node, row) for node in nodes] for row in rows]
        if not rows and self._asks_for_this and self._this not in self._vault.notes:
            table.notes.append(f"The view is about the note that embeds it. {NAME_THIS}")
        table.notes += dict.fromkeys(self._mistakes)
        table.summaries = self._summaries(rows)
        return table

    def _title(self, name: str) -> str:
        return self._display_names.get(_full_name(name)) or name.removeprefix("note.").removeprefix("formula.")

    def _shown(self, node: Node, row: Row) -> Any:
        return FileName(values.short_name(row.file), row.file.path) if node == _FILE_NAME else self._cell(node, row)

    def _cell(self, node: Node, row: Row) -> Any:
        """An expression's value for a row, or its `Failure`."""
        spend(ITEM_BYTES)
        try:
            return values.plain(self._language.evaluate(node, row))
        except Failure as failure:
            return failure

    def _matches(self, table: ComputedView) -> list[Row]:
        """The files that pass the base's and the view's filters. Where one fails, the table says so."""
        tests = [self._test(given) for given in (self._base.filters, self._view.filters) if given is not None]
        rows = []
        for path in self._vault.paths:
            try:
                row = Row(self._vault.file(path), {})
                if all(test(row) for test in tests):
                    rows.append(row)
            except Failure as failure:
                table.dropped.append((path, f"filter: {failure}"))
        return rows

    def _test(self, given: Any) -> Callable[[Row], bool]:
        """A function that says whether a row passes a filter: an expression, or `and`, `or` or `not`."""
        if isinstance(given, str):
            node = self._condition(given)
            return lambda row: values.is_true(self._language.evaluate(node, row))
        if not (isinstance(given, dict) and len(given) == 1 and given.keys() <= {"and", "or", "not"}):
            raise BadUserInput(
                f"filters: {shorten(str(given))} is neither an expression nor one of and, or and not. "
                "An expression that holds `: ` needs quotes."
            )
        [(word, parts)] = given.items()
        tests = [self._test(part) for part in (parts if isinstance(parts, list) else [parts]) if part is not None]
        if word == "and" or not tests:
            return lambda row: all(test(row) for test in tests)
        if word == "or":
            return lambda row: any(test(row) for test in tests)
        return lambda row: not any(test(row) for test in tests)

    def _condition(self, text: str) -> Node:
        """A filter's expression, parsed and checked so that a mistake shows even where no row reaches it."""
        try:
            root = parse_formula(text)
            for node in root.walk():
                if node.kind == "call" and (missing := missing_function(node.parts[0])):
                    raise BadUserInput(f"It cannot run: {missing}.")
                self._asks_for_this |= node == Node("name", "this")
                if self._asks_for_this and not self._this:
                    raise BadUserInput(f"It refers to the note that it stands in. {NAME_THIS}")
        except BadUserInput as error:
            raise BadUserInput(f"The filter {shorten(text)!r}: {error}") from None
        self._mistakes += empty_folders(root, self._vault)
        return root

    def _sorted(self, rows: list[Row], by: Ordering, table: ComputedView) -> list[Row]:
        """The rows in order. Those without a value come last in both directions."""
        node = _property(by.property)
        cells = [(row, self._cell(node, row)) for row in rows]
        if failures := [cell for _, cell in cells if isinstance(cell, Failure)]:
            table.notes.append(f"{by.property} fails for {len(failures):,} rows, which come last: {failures[0]}.")
        ranked = [(values.sort_key(cell), row) for row, cell in cells if not _is_blank(cell)]
        ranked.sort(key=lambda pair: pair[0], reverse=by.descends())
        return [row for _, row in ranked] + [row for row, cell in cells if _is_blank(cell)]

    def _groups(self, rows: list[Row], by: Ordering, table: ComputedView) -> list[tuple[Any, list[Row]]]:
        """Each group's key and rows. A `groupOrder` orders the groups, and hides those that it does not name."""
        node = _property(by.property)
        groups: dict[Any, tuple[Any, list[Row]]] = {}  # by the key's identity
        for row in self._sorted(rows, by, table):
            cell = self._cell(node, row)
            key = None if _is_blank(cell) else cell
            _, members = groups.setdefault(self._identity(key), (key, []))
            members.append(row)
        if self._view.group_order is None:
            return list(groups.values())
        ordered: dict[Any, tuple[Any, list[Row]]] = {}
        for wanted in self._view.group_order:
            for identity, (key, members) in groups.items():
                if values.equal(self._vault, key, wanted) or values.as_text(key) == wanted:
                    ordered.setdefault(identity, (key, members))
        return list(ordered.values())

    def _identity(self, key: Any) -> Any:
        """What the keys of one group have in common. Links to one file are one group, however they are written."""
        if isinstance(key, list):
            return tuple(map(self._identity, key))
        kind = values.type_of(key)
        path = values.path_of(self._vault, key) if kind == "link" else None
        return kind, path or values.as_text(key)

    def _summaries(self, rows: list[Row]) -> list[tuple[str, str, Any]]:
        """The column's title, the name and the value of each of the view's summaries."""
        return [
            (self._title(column), name, self._summary(column, name, rows))
            for column, name in self._view.summaries.items()
        ]

    def _summary(self, column: str, name: str, rows: list[Row]) -> Any:
        """One summary's value. It fails if its formula or any cell does."""
        text = self._base.summaries.get(name) or _SUMMARIES.get(name.capitalize())
        formula = _formula(text) if text else Failure(f'there is no summary "{shorten(name)}"')
        if isinstance(formula, Failure):
            return formula
        node = _property(column)
        cells = [self._cell(node, row) for row in rows]
        for cell in cells:
            if isinstance(cell, Failure):
                return cell
        return self._cell(formula, Row(self._vault.file(self._this or ""), {}, {"values": cells}))


def _unread_keys(base: Base, view: View) -> Iterator[str]:
    """Remarks on the keys that are misspelt, or stand in the wrong place."""
    unread = list(base.model_extra or ())
    yield from misspelt_keys(unread, Base.keys_read(), "at the top of the base")
    yield from misspelt_keys(view.model_extra or (), View.keys_read(), "in the view")
    for key in unread:
        if key in View.keys_read() and key not in ("name", "type"):
            yield f"`{key}:` at the top of the base has no effect, here or in Obsidian. It belongs in a view."


def _is_blank(cell: Any) -> bool:
    return values.is_empty(cell) or isinstance(cell, Failure)


def _formula(text: str | None) -> Node | Failure:
    """A formula's tree. One that does not parse is a `Failure`, which shows only where it is used."""
    try:
        return parse_formula(text) if text and text.strip() else constant(None)
    except BadUserInput as error:
        return Failure(str(error).removesuffix("."))


def _full_name(name: str) -> str:
    return name if name.startswith(("note.", "file.", "formula.")) else f"note.{name}"


def _property(name: str) -> Node:
    """The expression that reads a property. Its name is not parsed, since it may hold spaces and dashes."""
    owner, _, key = _full_name(name).partition(".")
    return Node("index", None, (Node("name", owner), constant(key)))
