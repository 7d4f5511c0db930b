"""Telling which file a decided document is today, from the files alone."""

from collections.abc import Collection, Mapping
from posixpath import basename
from typing import NamedTuple

from index_store.stewardship.documents import MAX_TWINS
from index_store.stewardship.fingerprints import Fingerprint, Likeness
from index_store.vault.listing import is_attachment

_MAX_ASKED = 10  # files that a steward is asked about, for one document
_DISTINCTIVE = 3  # own phrases, below which two texts may agree by chance
_SHORT = 12  # own phrases, up to which changing a word or two may leave none of them
# Shares of a document's own phrases, names or clues that a file must have to be taken for it.
_NOTE_IN_PLACE = 0.12
_FILLED_FORM_IN_PLACE = 0.3
_HALF = 0.5
_MOVED = 0.7
_MOST_NAMES = 0.85
_ALL = 1.0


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
    """Which file a document is today, given that it no longer lies at its path with its bytes."""
    if document.path in seen.copies:
        return Recognition(document.path)
    is_in_place = seen.is_name_in_use and _is_edited_in_place(document, seen.likenesses.get(document.path))
    copies = sorted(path for path in seen.copies if not _was_twin(document, path))
    if copies:
        return _among_copies(document, seen, copies, is_in_place=is_in_place)
    if is_in_place:
        return _in_place_unless_rivalled(document, seen)
    return _among_look_alikes(document, seen)


def _among_copies(document: Fingerprint, seen: DocumentTraces, copies: list[str], *, is_in_place: bool) -> Recognition:
    """Where new copies of it lie elsewhere: it has moved to one, unless the file at its path may as well be it."""
    if is_in_place and _is_distinct(document) and seen.has_only_grown:  # it was copied, and then added to
        return Recognition(document.path)
    moved_to = [path for path in copies if basename(path) == basename(document.path)]
    if not moved_to and _is_distinct(document):
        moved_to = copies
    at_its_path = seen.likenesses.get(document.path)
    is_contested = is_in_place and (at_its_path is None or at_its_path.phrases >= _MOVED)
    if len(moved_to) == 1 and not is_contested:
        return Recognition(moved_to[0])
    return _doubt(document, seen, copies)


def _in_place_unless_rivalled(document: Fingerprint, seen: DocumentTraces) -> Recognition:
    """Where the file at its path may be it, edited: that is so, unless another file has more of its text."""
    at_its_path = seen.likenesses.get(document.path)
    phrases_kept = at_its_path.phrases if at_its_path else 0
    strays = {path: found for path, found in seen.strays.items() if not _was_twin(document, path)}
    elsewhere = _look_alikes(document, seen) | strays
    rivals = [path for path, found in elsewhere.items() if found.phrases > phrases_kept and _is_moved(document, found)]
    if rivals:
        return _doubt(document, seen, sorted(rivals))
    return Recognition(document.path)


def _among_look_alikes(document: Fingerprint, seen: DocumentTraces) -> Recognition:
    """Where it has left its path and has no copy: it was moved and edited, if just one file has enough of its text."""
    alike = _look_alikes(document, seen)
    moved_to = [path for path, found in alike.items() if _is_moved(document, found)]
    if len(moved_to) == 1 and _is_distinct(document):
        return Recognition(moved_to[0])
    most_alike_first = sorted(alike, key=lambda path: (-alike[path].phrases, path))
    return _doubt(document, seen, most_alike_first)


def _look_alikes(document: Fingerprint, seen: DocumentTraces) -> dict[str, Likeness]:
    """The files of its type that resemble it, but for the one at its path and its twins."""
    known = {document.path, *document.twins}
    return {path: found for path, found in seen.likenesses.items() if path not in known}


def _is_distinct(document: Fingerprint) -> bool:
    """Whether it had text of its own, which no other file had."""
    return not (document.is_blank or document.twins)


def _doubt(document: Fingerprint, seen: DocumentTraces, others: list[str]) -> Recognition:
    """Leaves it open between the file at its path, if there is one, and these others."""
    paths = [document.path, *others] if seen.is_name_in_use else others
    return Recognition(doubted=tuple(paths[:_MAX_ASKED]))


def _was_twin(document: Fingerprint, path: str) -> bool:
    """Whether a file had the same text when the document was decided.

    The fingerprint lists the first twins by path. If its list is full, any later path may have been one.
    """
    return path in document.twins or (len(document.twins) == MAX_TWINS and path > document.twins[-1])


def _is_edited_in_place(document: Fingerprint, found: Likeness | None) -> bool:
    """Whether the file at the document's path, which has this likeness, is the document after an edit.

    A note is rewritten freely. An attachment that differs much, or in a name, is another on the same form.
    """
    if not document.length:  # it had no words, or the decision does not record them
        return not is_attachment(document.path)
    if found is None:
        return False
    if found.is_whole:
        return True
    if is_attachment(document.path):
        names_needed = _MOVED if document.company == "form" else _ALL
        return not document.is_blank and found.phrases >= _HALF and found.names >= names_needed
    if len(document.phrases) <= _SHORT and found.clues >= _HALF:
        return True
    is_filled_form = document.company == "form" and not document.is_blank
    phrases_needed = _FILLED_FORM_IN_PLACE if is_filled_form else _NOTE_IN_PLACE
    return found.phrases >= phrases_needed


def _is_moved(document: Fingerprint, found: Likeness) -> bool:
    """Whether a file of another name has enough of its own text to be it, edited."""
    if len(document.phrases) < _DISTINCTIVE:
        return False
    if found.is_whole:
        return True
    if document.company == "alone":  # nothing told its form from what was filled in
        return found.phrases == _ALL and not document.is_sampled
    if document.company == "form":
        return found.phrases >= _MOVED and found.names >= _MOVED
    names_needed = _ALL if is_attachment(document.path) else _MOST_NAMES
    return found.phrases >= _MOVED and found.names >= names_needed
