"""Finds what was asked for, and runs it in its language. A language is imported when it is needed."""

import os
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from index_store.disk.settings import load_settings
from index_store.vault.listing import read_note_file
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.expressions.limits import MAX_SOURCE, OverLimit, spend
from ontology_packs.expressions.links import wikilink
from vault_views.blocks import QueryBlock, blocks_of
from vault_views.cells import Style, written
from vault_views.files import Vault
from vault_views.markdown import as_markdown
from vault_views.result import ViewBlock
from vault_views.table import ComputedView

if TYPE_CHECKING:
    from vault_views.dataview.pages import Pages

_MAX_BASE_BYTES = 4 * MAX_SOURCE  # a character of UTF-8 has up to four


class BlockRun(NamedTuple):
    """A query in a note, and what it gave."""

    block: QueryBlock
    result: ViewBlock
    markdown: str  # that takes the block's place


def is_base(path: str) -> bool:
    return path.lower().endswith(".base")


class ViewRunner:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def find(self, name: str, source: str = "") -> str:
        """The path of a note or a base, given by its path or by a link. A base need not be indexed yet."""
        vault = self._vault
        if name in vault.notes or (is_base(name) and self._is_in_vault(name)):
            return name
        target = wikilink(name.removeprefix("!").removeprefix("[[").removesuffix("]]")).path
        path = target and (vault.resolve(target, source) or vault.resolve(f"{target}.base", source))
        if not (path and (path in vault.notes or vault.is_other_file(path))):
            raise BadUserInput(
                f"The index has no note or base {shorten(name)!r}. Give its path in the vault, or, if it is new, "
                "run `ontovault index`."
            )
        return path

    def _is_in_vault(self, path: str) -> bool:
        """Whether a file that is no note stands at this path now, and may be read."""
        locations = self._vault.snapshot.locations
        if os.path.isabs(path) or "\\" in path or "\0" in path or not self._vault.is_other_file(path):
            return False
        is_real = os.path.realpath(locations.vault / path) == str(locations.vault / path)
        return os.path.isfile(locations.vault / path) and (is_real or load_settings(locations).follow_symlinks)

    def base_text(self, path: str) -> str:
        """The YAML of a `.base` file, read from the vault."""
        root = self._vault.snapshot.locations.vault
        try:
            if not self._is_in_vault(path):
                raise BadUserInput(f"{path} is gone, or is a symlink. Run `ontovault index`.")
            if (root / path).stat().st_size > _MAX_BASE_BYTES:
                raise BadUserInput(f"The base is over {MAX_SOURCE:,} characters long.")
            return read_note_file(root, path, follow_symlinks=True).decode("utf-8-sig")
        except OSError as error:
            raise BadUserInput(f"{path} cannot be read: {error.strerror or error}.") from None
        except UnicodeDecodeError:
            raise BadUserInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None

    def base(self, text: str, view: str | None, this: str | None) -> ComputedView:
        from vault_views.bases.definition import read_base
        from vault_views.bases.view import run_base

        base = read_base(text)
        return run_base(self._vault, base, base.view(view), this)

    def query(self, text: str, this: str | None) -> ComputedView:
        from vault_views.dataview.query import run_query

        return run_query(self._pages, text, this)

    @cached_property
    def _pages(self) -> "Pages":
        from vault_views.dataview.pages import Pages

        return Pages(self._vault)

    def note(
        self, path: str, this: str, style: Style, limit: int | None, within: tuple[int, float] = (0, inf)
    ) -> list[BlockRun]:
        """Runs the queries of a note that stand `within` these offsets. One that fails stops no other."""
        start, end = within
        runs = []
        for block in blocks_of(self._vault.file(path)):
            spend()
            if block.end <= start or block.start >= end:
                continue
            try:
                runs.append(self._run_block(block, path, this, style, limit))
            except OverLimit as error:
                raise OverLimit(f"{path}, line {block.line}: {error}") from None
            except BadUserInput as error:
                runs.append(self._failed_block(block, path, error))
        return runs

    def _run_block(self, block: QueryBlock, path: str, this: str, style: Style, limit: int | None) -> BlockRun:
        computed = self._computed(block, path, this)
        table = written(computed, self._vault, style, limit)
        for_note = table if style == "markdown" else written(computed, self._vault, "markdown", limit)
        markdown = as_markdown(for_note).replace("\n", f"\n{block.margin}")
        return BlockRun(block, ViewBlock(**dict(table), line=block.line, source=block.source), markdown)

    def _failed_block(self, block: QueryBlock, path: str, error: BadUserInput) -> BlockRun:
        """The block as it was written, followed by why it did not run."""
        original = self._vault.file(path).text[block.start : block.end]
        new_line = f"\n{block.margin}"
        separator = new_line + new_line if "\n" in original else " "
        result = ViewBlock(kind=block.kind, line=block.line, source=block.source, error=str(error))
        return BlockRun(block, result, f"{original}{separator}(Not run. {error})")

    def _computed(self, block: QueryBlock, path: str, this: str) -> ComputedView:
        match block.kind:
            case "dataview":
                return self.query(block.source, this)
            case "inline":
                from vault_views.dataview.query import run_inline

                return run_inline(self._pages, block.source, this)
            case "base":
                return self.base(block.source, None, this)
            case "embed":
                link = wikilink(block.source)
                return self.base(self.base_text(self.find(link.path, path)), link.subpath, this)
            case "tasks":
                raise BadUserInput("The Tasks plugin's queries are not run. Dataview's `TASK WHERE !completed` is.")
            case "query":
                raise BadUserInput("An embedded search is not run. `ontovault recall` searches.")
        raise BadUserInput("JavaScript is never run.")
