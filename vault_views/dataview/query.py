"""Runs a Dataview query: its source, its commands in their order, and then its columns."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.expressions.javascript import whole
from ontology_packs.expressions.limits import Failure, allow_rows, spend
from ontology_packs.expressions.links import Link
from ontology_packs.expressions.syntax import Node
from vault_views.dataview.evaluation import Dataview, Row
from vault_views.dataview.functions import FUNCTIONS
from vault_views.dataview.grammar import Named, Query, parse_expression, parse_query
from vault_views.dataview.pages import Pages, TaskRow
from vault_views.dataview.values import Extended, as_datum, as_text, is_true, type_of
from vault_views.mistakes import NAME_THIS, empty_folders
from vault_views.sizes import ITEM_BYTES, ROW_BYTES
from vault_views.table import TASK_COLUMNS, ComputedView

_MOST_NOTES = 5


class _Entry(NamedTuple):
    """A row on its way through the query's commands."""

    id: Any  # a link to the page, or a group's key
    row: Row


def run_query(pages: Pages, text: str, this: str | None) -> ComputedView:
    return _QueryRun(Dataview(pages, this), parse_query(text)).table()


def run_inline(pages: Pages, text: str, this: str) -> ComputedView:
    try:
        value = Dataview(pages, this).evaluate(parse_expression(text), {})
    except Failure as failure:
        raise BadUserInput(f"The expression fails: {failure}.") from None
    return ComputedView("inline", [text.strip()], [[value]], as_text, as_datum)


class _QueryRun:
    def __init__(self, language: Dataview, query: Query) -> None:
        self._language = language
        self._query = query
        self._dropped: list[tuple[str, str]] = []
        self._groupings: list[str] = []  # the name of each GROUP BY so far
        self._notes: list[str] = []

    def table(self) -> ComputedView:
        self._check_names()
        entries = self._first_entries()
        steps: dict[str, Callable[[list[_Entry], Any], list[_Entry]]] = {
            "WHERE": self._where,
            "SORT": self._sort,
            "LIMIT": self._limit,
            "GROUP BY": self._group,
            "FLATTEN": self._flatten,
        }
        for command, argument in self._query.steps:
            entries = steps[command](entries, argument)
        columns, rows = self._columns_and_rows(entries)
        notes = self._notes[:_MOST_NOTES]
        return ComputedView(self._query.kind, columns, rows, as_text, as_datum, dropped=self._dropped, notes=notes)

    def _first_entries(self) -> list[_Entry]:
        """The pages that FROM chooses, or in a TASK query their tasks."""
        pages = self._language.pages
        chosen = self._source(self._query.source) if self._query.source else pages.paths
        paths = [path for path in pages.paths if path in chosen]
        if self._query.kind == "task":
            return [_Entry(Link(path), TaskRow(task)) for path in paths for task in pages.page(path).tasks]
        return [_Entry(Link(path), pages.page(path)) for path in paths]

    def _columns_and_rows(self, entries: list[_Entry]) -> tuple[list[str], list[list[Any]]]:
        query = self._query
        if query.kind == "task":
            rows = list(_task_rows([entry.row for entry in entries], self._groupings))
            return [*reversed(self._groupings), *TASK_COLUMNS], rows
        names = [column.name for column in query.columns]
        cells = self._evaluated(query.kind.upper(), entries, [column.expression for column in query.columns])
        shows_id = query.shows_id or (query.kind == "list" and not query.columns)
        if not shows_id:
            return names, [values for _, values in cells]
        id_name = self._groupings[-1] if self._groupings else "File"
        return [id_name, *names], [[entry.id, *values] for entry, values in cells]

    def _check_names(self) -> None:
        """Refuses an unknown function, or `this` without a note, even where no row would reach it."""
        roots = [column.expression for column in self._query.columns]
        for command, given in self._query.steps:
            if command == "SORT":
                roots += [key for key, _ in given]
            else:
                roots.append(given.expression if isinstance(given, Named) else given)
        for node in (node for root in roots for node in root.walk()):
            if node.kind == "call" and (called := node.parts[0]).kind == "name" and called.value not in FUNCTIONS.forms:
                raise BadUserInput(f"The query cannot run: {FUNCTIONS.refusal(called.value, ())}.")
            if node == Node("name", "this") or (isinstance(node.value, Link) and not node.value.path):
                self._require_this()

    def _require_this(self) -> None:
        if not self._language.origin:
            raise BadUserInput(f"The query refers to the note that it stands in. {NAME_THIS}")

    def _source(self, node: Node) -> set[str]:
        """The paths that a source after FROM chooses."""
        language = self._language
        vault = language.vault
        spend()
        if node.kind in ("incoming", "outgoing") and not node.value.path:
            self._require_this()
        match node.kind:
            case "binary":
                left, right = map(self._source, node.parts)
                return left & right if node.value == "&" else left | right
            case "unary":
                return language.pages.paths.keys() - self._source(node.parts[0])
            case "tag":
                return vault.tagged(node.value)
            case "folder":
                return self._in_folder(node.value.strip("/"))
            case "incoming":
                return set(vault.linking_to(language.full_path(node.value.path)))
            case "outgoing":
                if not (path := vault.resolve(node.value.path, language.origin)):
                    raise BadUserInput(f"FROM outgoing(): there is no note {node.value.path!r}.")
                return {vault.resolve(link.path, path) or "" for link in vault.file(path).links}
        raise BadUserInput("FROM csv() is not supported: a view reads only notes.")

    def _in_folder(self, folder: str) -> set[str]:
        """The notes under a folder, or else the one note that has this path."""
        paths = self._language.pages.paths
        found = {path for path in paths if path.startswith(f"{folder}/") or not folder}
        found = found or paths.keys() & {folder, f"{folder}.md"}
        if not found:
            self._notes.append(f"There is no note in or at {shorten(folder)!r}. Give its whole path in the vault.")
        return found

    def _evaluated(self, command: str, entries: list[_Entry], nodes: list[Node]) -> Iterator[tuple[_Entry, list[Any]]]:
        """Each entry with its values of these expressions.

        An entry that fails is dropped, and the query fails if they all do.
        """
        evaluate = self._language.evaluate
        failed = 0
        for entry in entries:
            try:
                spend(ITEM_BYTES * len(nodes))
                yield entry, [evaluate(node, entry.row) for node in nodes]
            except Failure as failure:
                name = entry.id.path if isinstance(entry.id, Link) else as_text(entry.id)
                self._dropped.append((name, f"{command}: {failure}"))
                failed += 1
                if failed == len(entries):
                    raise BadUserInput(f"{command} fails for every row, such as {name}: {failure}.") from None

    def _where(self, entries: list[_Entry], condition: Node) -> list[_Entry]:
        self._notes += empty_folders(condition, self._language.pages.vault)
        return [entry for entry, (value,) in self._evaluated("WHERE", entries, [condition]) if is_true(value)]

    def _sort(self, entries: list[_Entry], keys: list[tuple[Node, bool]]) -> list[_Entry]:
        found = self._evaluated("SORT", entries, [key for key, _ in keys])
        ranked = [(entry, list(map(self._language.order, values))) for entry, values in found]
        # Sorting is stable, so the last key is sorted by first.
        for at, (_, descends) in reversed(list(enumerate(keys))):
            ranked.sort(key=lambda pair: pair[1][at], reverse=descends)
        return [entry for entry, _ in ranked]

    def _limit(self, entries: list[_Entry], count: Node) -> list[_Entry]:
        [(_, [limit])] = self._evaluated("LIMIT", [_Entry("the query", {})], [count])
        if type_of(limit) != "number":
            raise BadUserInput(f"LIMIT takes a number, not a value of type {type_of(limit)}.")
        kept = entries[: whole(limit)]
        if whole(limit) < 0:
            self._notes.append(
                f"A negative LIMIT drops rows from the end, as in Dataview: here {len(entries) - len(kept):,} of "
                f"{len(entries):,}. For every row, leave LIMIT out."
            )
        return kept

    def _group(self, entries: list[_Entry], by: Named) -> list[_Entry]:
        """One entry for each value of the expression, in their order, with its members as `rows`."""
        found = self._evaluated("GROUP BY", entries, [by.expression])
        ranked = [(self._language.order(key), key, entry.row) for entry, (key,) in found]
        ranked.sort(key=itemgetter(0))
        groups = []
        for _, members in groupby(ranked, itemgetter(0)):
            _, keys, rows = zip(*members, strict=True)
            key = keys[0]
            groups.append(_Entry(key, {"key": key, "rows": list(rows), by.name: key}))
        self._groupings.append(by.name)
        return groups

    def _flatten(self, entries: list[_Entry], by: Named) -> list[_Entry]:
        """One entry for each item of the expression's list, which the entry has under the given name."""
        flat: list[_Entry] = []
        for entry, (value,) in self._evaluated("FLATTEN", entries, [by.expression]):
            items = value if isinstance(value, list) else [value]
            allow_rows(len(flat) + len(items))
            spend(ROW_BYTES * len(items))
            flat += [_Entry(entry.id, Extended(entry.row, {by.name: item})) for item in items]
        return flat


def _task_rows(rows: Any, groupings: list[str]) -> Iterator[list[Any]]:
    """The tasks within nested groups, each as its groups' keys and then the `TASK_COLUMNS`."""
    for row in rows if isinstance(rows, list) else [rows]:
        if type_of(row) != "object":
            raise BadUserInput("A TASK query ends with rows that are not tasks. Do not FLATTEN anything AS rows.")
        if groupings:
            yield from ([row.get(groupings[-1]), *inner] for inner in _task_rows(row.get("rows"), groupings[:-1]))
        else:
            line = row.get("line")
            yield [row.get("path"), line + 1 if isinstance(line, int) else line, row.get("status"), row.get("text")]
