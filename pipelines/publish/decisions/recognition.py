"""Telling which file a decided document is today, from the files alone."""

from collections.abc import Collection, Mapping
from posixpath import basename
from typing import NamedTuple

from index_store.stewardship.documents import MAX_TWINS
from index_store.stewardship.fingerprints import Fingerprint, Likeness
from index_store.vault.listing import is_attachment

_MAX_ASKED = 10
_DISTINCTIVE = 3  # own phrases, below which two texts may agree by chance
_SHORT = 12  # own phrases, up to which changing a word or two may leave none of them
# Shares of a document's own phrases, names or clues that a file must have to be taken for it.
_NOTE_IN_PLACE = 0.12
_FILLED_FORM_IN_PLACE = 0.3
_HALF = 0.5
_MOVED = 0.7
_MOST_NAMES = 0.85


class DocumentTraces(NamedTuple):
    """What the vault holds of one document. All but the strays are files of the decision's type."""

    is_name_in_use: bool  # by a file with other bytes, and not by a document that was decided under another name
    copies: Collection[str]  # the files that have its bytes or its words
    likenesses: Mapping[str, Likeness]  # of the file that has its name, and of those that resemble it
    has_only_grown: bool  # the file that has its name has every word of a copy
    strays: Mapping[str, Likeness]  # of the files that resemble it and are not of its type, as in an archive


class Recognition(NamedTuple):
    """The file that a document is, or else those that it might be. With neither, it is gone."""

    path: str | None = None
    doubted: tuple[str, ...] = ()


def recognise(document: Fingerprint, seen: DocumentTraces) -> Recognition:
    """For a document that no longer lies at its path with its bytes."""
    if document.path in seen.copies:
        return Recognition(document.path)
    namesake = [document.path] if seen.is_name_in_use else []
    is_in_place = seen.is_name_in_use and _is_edited_in_place(document, seen.likenesses.get(document.path))
    kept = seen.likenesses[document.path].phrases if document.path in seen.likenesses else None
    is_distinct = not (document.is_blank or document.twins)
    if copies := sorted(path for path in seen.copies if not _was_twin(document, path)):
        if is_in_place and is_distinct and seen.has_only_grown:  # it was copied, and then added to
            return Recognition(document.path)
        same_name = [path for path in copies if basename(path) == basename(document.path)]
        moved = same_name or (copies if is_distinct else [])
        is_contested = is_in_place and (kept is None or kept >= _MOVED)
        if len(moved) == 1 and not is_contested:
            return Recognition(moved[0])
        return _doubt([*namesake, *copies])
    alike = {
        path: found for path, found in seen.likenesses.items() if path != document.path and path not in document.twins
    }
    if is_in_place:
        elsewhere = alike | {path: found for path, found in seen.strays.items() if not _was_twin(document, path)}
        rivals = [
            path for path, found in elsewhere.items() if found.phrases > (kept or 0) and _is_moved(document, found)
        ]
        return _doubt([document.path, *sorted(rivals)]) if rivals else Recognition(document.path)
    moved = [path for path, found in alike.items() if _is_moved(document, found)]
    if len(moved) == 1 and is_distinct:
        return Recognition(moved[0])
    return _doubt([*namesake, *sorted(alike, key=lambda path: (-alike[path].phrases, path))])


def _doubt(paths: list[str]) -> Recognition:
    return Recognition(doubted=tuple(paths[:_MAX_ASKED]))


def _was_twin(document: Fingerprint, path: str) -> bool:
    """The list holds the first twins by path. If it is full, any later path may have been one."""
    return path in document.twins or (len(document.twins) == MAX_TWINS and path > document.twins[-1])


def _is_edited_in_place(document: Fingerprint, found: Likeness | None) -> bool:
    """A note is rewritten freely. An attachment that differs much, or in a name, is another on the same form."""
    if not document.length:  # it had no words, or the decision does not record them
        return not is_attachment(document.path)
    if found is None:
        return False
    if found.is_whole:
        return True
    if is_attachment(document.path):
        names = _MOVED if document.company == "form" else 1
        return not document.is_blank and found.phrases >= _HALF and found.names >= names
    if len(document.phrases) <= _SHORT and found.clues >= _HALF:
        return True
    is_filled_form = document.company == "form" and not document.is_blank
    return found.phrases >= (_FILLED_FORM_IN_PLACE if is_filled_form else _NOTE_IN_PLACE)


def _is_moved(document: Fingerprint, found: Likeness) -> bool:
    """Whether a file of another name has enough of its own text to be it, edited."""
    if len(document.phrases) < _DISTINCTIVE:
        return False
    if found.is_whole:
        return True
    if document.company == "alone":  # nothing told its form from what was filled in
        return found.phrases == 1 and not document.is_sampled
    if document.company == "form":
        return found.phrases >= _MOVED and found.names >= _MOVED
    return found.phrases >= _MOVED and found.names >= (1 if is_attachment(document.path) else _MOST_NAMES)
