"""What each cell held when it was exported, so that a cell which comes back unchanged decides nothing.

A row's mark is `Type:` and short digests: one of the row's id, then one of each cell with its column's name.
Further digests record the versions of the entity's files and fields, so that a changed cell overrules only what its
editor could see. A mark depends on no index, and on no order of rows or columns.

Wherever a parameter is called `held`, it is the digests that a row's mark holds, without that of the id.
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
NO_CELLS = ""  # stands in `held` for a mark without digests, so that its row still counts as exported
_DIGEST_BYTES = 5
_LENGTH = 8  # of a digest, in base 32
_MARK = re.compile(rf"(?P<type>[^:]+):(?P<digests>(?:[a-z2-7]{{{_LENGTH}}})+)")
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:\.\d+)?(?:e[-+]?\d\d?)?", re.IGNORECASE)


class EntityVersions(NamedTuple):
    """The versions of an entity's files and fields, at the time of an export."""

    files: str
    fields: Mapping[str, str]  # of those that have candidates or decisions


class RowMark(NamedTuple):
    """A mark that has come back in a sheet."""

    type_name: str
    id_digest: str
    held: set[str]


def mark_of(
    type_name: str | None, entity_id: str, cells: Mapping[str, Any], versions: EntityVersions | None, *, for_csv: bool
) -> str:
    """The mark of one row, whose cells are given by their columns' names."""
    digests = [id_digest(as_text(entity_id))]
    for column, value in cells.items():
        if value is not None:
            digests += dict.fromkeys(cell_digest(column, form) for form in _forms(value, for_csv))
    if versions:
        digests += [_version_digest(), _version_digest("files", versions.files)]
        for name, version in versions.fields.items():
            digests += [_version_digest("field", name), _version_digest("field", name, version)]
    return f"{type_name or 'note'}:{''.join(digests)}"


def read_mark(text: str) -> RowMark | None:
    """The parts of a mark, or None if the text is no mark."""
    found = _MARK.fullmatch(text)
    if not found:
        return None
    joined = found["digests"]
    of_id, *others = (joined[at : at + _LENGTH] for at in range(0, len(joined), _LENGTH))
    return RowMark(found["type"], of_id, set(others))


def cell_digest(column: str, text: str) -> str:
    """The digest of a cell's text under its column's name, whatever white space either has."""
    words = unguarded(text).replace("_x000D_", "").split()  # xlsx's \r
    hashed = f"{fold_key(column)}\0{' '.join(words)}".encode(errors="replace")
    return b32encode(blake2b(hashed, digest_size=_DIGEST_BYTES).digest()).decode().lower()


def id_digest(entity_id: str) -> str:
    return cell_digest("", entity_id)


def records_versions(held: Collection[str]) -> bool:
    """Whether a mark has the versions of files and fields. An earlier release marked only the cells."""
    return _version_digest() in held


def had_files(held: Collection[str], version: str) -> bool:
    """Whether the entity's files had this version when the row was exported."""
    return _version_digest("files", version) in held


def had_field(held: Collection[str], name: str, version: str | None) -> bool:
    """Whether a field had this version when the row was exported. None is no candidates and no decisions."""
    if version is None:
        return _version_digest("field", name) not in held
    return _version_digest("field", name, version) in held


def digests_of(column: str, value: Any) -> set[str]:
    """All the digests that a mark may hold for a cell, in either kind of file."""
    return {cell_digest(column, form) for for_csv in (False, True) for form in _forms(value, for_csv)}


def _version_digest(*parts: str) -> str:
    return cell_digest("", "\0".join(("behind", *parts)))


def unguarded(text: str) -> str:
    """The text without the apostrophe that keeps a CSV cell from running as a formula."""
    return text[1:] if text.startswith("'") and text[1:].lstrip().startswith(FORMULA_SIGNS) else text


def number_form(number: float) -> str:
    """The one spelling by which a number is digested."""
    return f"{number:.15g}"


def as_thousands(digits: str) -> str:
    """The text to digest for a number that lost its point: with decimal commas, CSV's 1.234 opens as 1234."""
    return f"thousands {digits}"


def _forms(value: Any, for_csv: bool) -> Iterator[str]:
    """A value's text, and each text that a spreadsheet may make of it unasked."""
    text = as_text(value)
    if for_csv:
        yield text
        yield from _forms_after_opening_csv(text)
    else:
        yield fitted(text)
        if isinstance(value, int | float) and _NUMBER.fullmatch(text):
            yield number_form(float(text))
    if not text.isascii():
        yield text.encode("cp1252", "replace").decode("cp1252")  # Excel's plain "CSV" has ? for other letters
        if for_csv:
            with suppress(UnicodeError):
                yield text.encode().decode("cp1252")  # and Excel opens UTF-8 as that


def _forms_after_opening_csv(text: str) -> Iterator[str]:
    """What a CSV cell becomes where a spreadsheet takes it for a number or a boolean."""
    if _NUMBER.fullmatch(text):  # 0042 opens as 42
        yield number_form(float(text))
        yield number_form(_as_excel_shows(float(text)))
    if re.fullmatch(r"-?\d{1,3}\.\d{3}", text):
        yield as_thousands(str(int(text.replace(".", ""))))
    if text.lower() in ("true", "false"):
        yield text.lower()
    if text.endswith("%") and _NUMBER.fullmatch(text[:-1].strip()):
        yield f"{number_form(float(text[:-1]))}%"


def _as_excel_shows(number: float) -> float:
    """The number rounded to the eleven characters that Excel shows, which are all that it saves as CSV."""
    if abs(number) >= 1e11:  # as 1.23457E+11
        return float(f"{number:.6g}")
    if abs(number) >= 1e10:  # with no room for a point
        return float(f"{number:.11g}")
    if abs(number) >= 1:
        return float(f"{number:.10g}")
    return float(f"{number:.9f}")
