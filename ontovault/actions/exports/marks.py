"""What each cell held when it was exported, so that a cell which comes back unchanged decides nothing.

A row's mark is `Type:` and short digests: one of the row's id, then one of each cell with its column's name.
Further digests say what stood behind the row, so that a changed cell overrules only what its editor could see.
It depends on no index, and on no order of rows or columns.
"""

import re
from base64 import b32encode
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from ontology_packs.names import fold_key
from ontovault.actions.exports.table import FORMULA_SIGNS, as_text
from ontovault.actions.exports.workbook import fitted

MARK_COLUMN = "_exported"
_LENGTH = 8
_MARK = re.compile(rf"([^:]+):((?:[a-z2-7]{{{_LENGTH}}})+)")
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:\.\d+)?(?:e[-+]?\d\d?)?", re.IGNORECASE)


class Behind(NamedTuple):
    """The versions of what stands behind an entity's row."""

    files: str
    fields: Mapping[str, str]  # of those that have candidates or decisions


def mark_of(
    type_name: str | None, entity_id: str, cells: Mapping[str, Any], behind: Behind | None, *, for_csv: bool
) -> str:
    digests = [cell_digest("", as_text(entity_id))]
    for column, value in cells.items():
        if value is not None:
            digests += dict.fromkeys(cell_digest(column, form) for form in _forms(value, for_csv))
    if behind:
        digests += [_behind_digest(), _behind_digest("files", behind.files)]
        for name, version in behind.fields.items():
            digests += [_behind_digest("field", name), _behind_digest("field", name, version)]
    return f"{type_name or 'note'}:{''.join(digests)}"


def records_what_was_behind(held: Collection[str]) -> bool:
    """An earlier release marked only the cells."""
    return _behind_digest() in held


def had_files(held: Collection[str], version: str) -> bool:
    return _behind_digest("files", version) in held


def had_field(held: Collection[str], name: str, version: str | None) -> bool:
    if version is None:
        return _behind_digest("field", name) not in held
    return _behind_digest("field", name, version) in held


def digests_of(column: str, value: Any) -> set[str]:
    """All that a mark may hold for a cell, in either kind of file."""
    return {cell_digest(column, form) for for_csv in (False, True) for form in _forms(value, for_csv)}


def _behind_digest(*parts: str) -> str:
    return cell_digest("", "\0".join(("behind", *parts)))


def read_mark(text: str) -> tuple[str, str, set[str]] | None:
    """The type's name, the digest of the row's id, and those of its cells."""
    if not (found := _MARK.fullmatch(text)):
        return None
    row, *cells = (found[2][at : at + _LENGTH] for at in range(0, len(found[2]), _LENGTH))
    return found[1], row, set(cells)


def cell_digest(column: str, text: str) -> str:
    said = f"{fold_key(column)}\0{' '.join(unguarded(text).replace('_x000D_', '').split())}"  # xlsx's \r
    return b32encode(blake2b(said.encode(errors="replace"), digest_size=5).digest()).decode().lower()


def unguarded(text: str) -> str:
    """Without the apostrophe that keeps a CSV cell from running as a formula."""
    return text[1:] if text.startswith("'") and text[1:].lstrip().startswith(FORMULA_SIGNS) else text


def number_form(number: float) -> str:
    return f"{number:.15g}"


def as_thousands(digits: str) -> str:
    """Where commas mark decimals, the CSV cell 1.234 opens as 1234."""
    return f"thousands {digits}"


def _forms(value: Any, for_csv: bool) -> Iterator[str]:
    """A value's text, and what a spreadsheet makes of it unasked."""
    text = as_text(value)
    yield text if for_csv else fitted(text)
    if _NUMBER.fullmatch(text) and (for_csv or isinstance(value, int | float)):  # CSV's 0042 opens as 42
        number = float(text)
        yield number_form(number)
        if for_csv:  # Excel saves the eleven characters that it shows
            shown = f"{number:.6g}" if abs(number) >= 1e11 else f"{number:.9f}" if abs(number) < 1 else None
            yield number_form(float(shown or f"{number:.{10 if abs(number) < 1e10 else 11}g}"))
    if for_csv and re.fullmatch(r"-?\d{1,3}\.\d{3}", text):
        yield as_thousands(str(int(text.replace(".", ""))))
    if for_csv and text.lower() in ("true", "false"):
        yield text.lower()
    if for_csv and text.endswith("%") and _NUMBER.fullmatch(text[:-1].strip()):
        yield f"{number_form(float(text[:-1]))}%"
    if not text.isascii():
        yield text.encode("cp1252", "replace").decode("cp1252")  # Excel's plain "CSV" has ? for other letters
        if for_csv:
            with suppress(UnicodeError):
                yield text.encode().decode("cp1252")  # and Excel opens UTF-8 as that
