"""Runs a Dataview query: its source, its commands in their order, and then its columns."""

from collections.abc import Callable, Iterator
from itertools import groupby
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
from vault_views.table import ComputedView


class _Entry(NamedTuple):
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
        self._language, self._query = language, query
        self._dropped: list[tuple[str, str]] = []
        self._groupings: list[str] = []
        self._notes: list[str] = []

    def table(self) -> ComputedView:
        query, pages = self._query, self._language.pages
        self._check_names()
        chosen = self._source(query.source) if query.source else pages.paths
        entries = [_Entry(Link(path), pages.page(path)) for path in pages.paths if path in chosen]
        if query.kind == "task":
            entries = [_Entry(link, TaskRow(task)) for link, _ in entries for task in pages.page(link.path).tasks]
        steps: dict[str, Callable[[list[_Entry], Any], list[_Entry]]] = {
            "WHERE": self._where,
            "SORT": self._sort,
            "LIMIT": self._limit,
            "GROUP BY": self._group,
            "FLATTEN": self._flatten,
        }
        for command, argument in query.steps:
            entries = steps[command](entries, argument)
        if query.kind == "task":
            columns = [*reversed(self._groupings), "path", "line", "status", "text"]
            rows = list(_task_rows([entry.row for entry in entries], self._groupings))
        else:
            shows_id = query.shows_id or (query.kind == "list" and not query.columns)
            columns = (self._groupings[-1:] or ["File"]) * shows_id + [column.name for column in query.columns]
            cells = self._each(query.kind.upper(), entries, [column.expression for column in query.columns])
            rows = [[entry.id, *values] if shows_id else values for entry, values in cells]
        return ComputedView(query.kind, columns, rows, as_text, as_datum, dropped=self._dropped, notes=self._notes[:5])

    def _check_names(self) -> None:
        """So that a mistake shows even where no row reaches it."""
        roots = [column.expression for column in self._query.columns]
        for command, given in self._query.steps:
            roots += [key for key, _ in given] if command == "SORT" else [getattr(given, "expression", given)]
        for node in (node for root in roots for node in root.walk()):
            if node.kind == "call" and (called := node.parts[0]).kind == "name" and called.value not in FUNCTIONS.forms:
                raise BadUserInput(f"The query cannot run: {FUNCTIONS.refusal(called.value, ())}.")
            if node == Node("name", "this") or (isinstance(node.value, Link) and not node.value.path):
                self._require_this()

    def _require_this(self) -> None:
        if not self._language.origin:
            raise BadUserInput(f"The query refers to the note that it stands in. {NAME_THIS}")

    def _source(self, node: Node) -> set[str]:
        language, vault, paths = self._language, self._language.vault, self._language.pages.paths
        spend()
        if node.kind in ("incoming", "outgoing") and not node.value.path:
            self._require_this()
        match node.kind:
            case "binary":
                left, right = map(self._source, node.parts)
                return left & right if node.value == "&" else left | right
            case "unary":
                return paths.keys() - self._source(node.parts[0])
            case "tag":
                return vault.tagged(node.value)
            case "folder":
                folder = node.value.strip("/")
                under = {path for path in paths if path.startswith(f"{folder}/") or not folder}
                if not (found := under or paths.keys() & {folder, f"{folder}.md"}):
                    self._notes.append(
                        f"There is no note in or at {shorten(folder)!r}. Give its whole path in the vault."
                    )
                return found
            case "incoming":
                return set(vault.linking_to(language.full_path(node.value.path)))
            case "outgoing":
                if not (path := vault.resolve(node.value.path, language.origin)):
                    raise BadUserInput(f"FROM outgoing(): there is no note {node.value.path!r}.")
                return {vault.resolve(link.path, path) or "" for link in vault.file(path).links}
        raise BadUserInput("FROM csv() is not supported: a view reads only notes.")

    def _each(self, command: str, entries: list[_Entry], nodes: list[Node]) -> Iterator[tuple[_Entry, list[Any]]]:
        """A row that fails is dropped, and a query fails if all its rows do."""
        evaluate, failed = self._language.evaluate, 0
        for entry in entries:
            try:
                spend(8 * len(nodes))
                yield entry, [evaluate(node, entry.row) for node in nodes]
            except Failure as failure:
                name = entry.id.path if isinstance(entry.id, Link) else as_text(entry.id)
                self._dropped.append((name, f"{command}: {failure}"))
                if (failed := failed + 1) == len(entries):
                    raise BadUserInput(f"{command} fails for every row, such as {name}: {failure}.") from None

    def _where(self, entries: list[_Entry], condition: Node) -> list[_Entry]:
        self._notes += empty_folders(condition, self._language.pages.vault)
        return [entry for entry, (value,) in self._each("WHERE", entries, [condition]) if is_true(value)]

    def _sort(self, entries: list[_Entry], keys: list[tuple[Node, bool]]) -> list[_Entry]:
        found = self._each("SORT", entries, [key for key, _ in keys])
        ranked = [(entry, list(map(self._language.order, values))) for entry, values in found]
        for at, (_, descends) in reversed(list(enumerate(keys))):
            ranked.sort(key=lambda pair: pair[1][at], reverse=descends)
        return [entry for entry, _ in ranked]

    def _limit(self, entries: list[_Entry], count: Node) -> list[_Entry]:
        [(_, [limit])] = self._each("LIMIT", [_Entry("the query", {})], [count])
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
        found = self._each("GROUP BY", entries, [by.expression])
        ranked = sorted(((self._language.order(key), key, entry.row) for entry, (key,) in found), key=lambda r: r[0])
        groups = [list(members) for _, members in groupby(ranked, lambda member: member[0])]
        self._groupings.append(by.name)
        return [
            _Entry(key := members[0][1], {"key": key, "rows": [row for _, _, row in members], by.name: key})
            for members in groups
        ]

    def _flatten(self, entries: list[_Entry], by: Named) -> list[_Entry]:
        flat: list[_Entry] = []
        for entry, (value,) in self._each("FLATTEN", entries, [by.expression]):
            items = value if isinstance(value, list) else [value]
            allow_rows(len(flat) + len(items))
            spend(100 * len(items))
            flat += [_Entry(entry.id, Extended(entry.row, {by.name: item})) for item in items]
        return flat


def _task_rows(rows: Any, groupings: list[str]) -> Iterator[list[Any]]:
    for row in rows if isinstance(rows, list) else [rows]:
        if type_of(row) != "object":
            raise BadUserInput("A TASK query ends with rows that are not tasks. Do not FLATTEN anything AS rows.")
        if groupings:
            yield from ([row.get(groupings[-1]), *inner] for inner in _task_rows(row.get("rows"), groupings[:-1]))
        else:
            line = row.get("line")
            yield [row.get("path"), line + 1 if isinstance(line, int) else line, row.get("status"), row.get("text")]
