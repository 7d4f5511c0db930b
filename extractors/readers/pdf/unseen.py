"""Letters that are in a PDF but that a person does not read: hidden ones, and those that are struck out.

Places and colours only raise a suspicion. A letter is hidden if the page looks the same without it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import addressof, c_float, c_ulong
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium

from extractors.readers.pdf.calls import each
from extractors.readers.pdf.letters import Letters, Mask
from extractors.readers.pdf.lines import Boxes, centres_within
from extractors.readers.pdf.shapes import PageShapes

SCAN_SHARE = 0.4  # of a page
OUTLINED_LETTERS = 200  # shapes on a page whose text was turned into drawings
_TINY = 2.5  # points, on a page of the height below
_PAGE_HEIGHT = 792
_FAINT = 20  # of 255, between two shades
_INK = 60
_PIXELS = 1200  # of the page's longer side
_MAX_PAIRS = 4_000_000  # of boxes that are compared at once
_LAYER = "OC\0".encode("utf-16-le")  # the name of the mark on optional content
_LOWEST_STRIKE = 0.12  # above the baseline, times the size of the type
_HIGHEST_STRIKE = 0.58
_STRUCK_SHARE = 0.6  # of a line's length. A longer one may be a table's rule that text strays over
_ROW_REACH = 4  # from a table's rule to the next, by the size of the type
_MEETING = 3  # points
_OVERHANG = 3  # by which a strike may be longer than its letters, times the size of the type
_WHITE = 255


class Hidden(NamedTuple):
    """What is hidden on a page."""

    letters: Mask
    has_text_layer: bool = False  # a scan's, which is invisible but says what its picture shows
    objects: Sequence[Any] = ()  # that have letters which are painted out
    of_objects: Mask | None = None  # all the letters of those


def out_of_sight(letters: Letters) -> Mask:
    """For each letter, whether it is too small to read, or off the page."""
    width, height = letters.frame.size
    left, top, right, bottom = letters.boxes.T
    is_tiny = np.maximum(right - left, bottom - top) < _TINY * min(max(width, height) / _PAGE_HEIGHT, 1)
    unseen: Mask = is_tiny | ~centres_within(letters.boxes, (0, 0, width, height))
    return unseen


def hidden_letters(page: Any, letters: Letters, shapes: PageShapes) -> Hidden:
    """The letters that are out of sight, invisible, or painted over. A scan's text layer does not count as hidden."""
    hidden = out_of_sight(letters)
    texts = shapes.texts
    if not texts.handles:
        return Hidden(hidden)
    colours = texts.colours()
    is_unpainted = _is_unpainted(texts.handles, colours)
    on_picture = _topmost(texts.boxes, shapes.pictures.boxes, shapes.pictures.order)
    may_be_layer = is_unpainted | (on_picture > texts.order)
    lengths = texts.boxes[:, 2] - texts.boxes[:, 0]
    is_scan = shapes.pictured_share() > SCAN_SHARE
    is_drawn = is_scan or len(shapes.paths.handles) > OUTLINED_LETTERS
    if is_drawn and lengths[may_be_layer].sum() > lengths.sum() / 2:
        return Hidden(hidden, has_text_layer=True)

    is_suspect = may_be_layer | _may_be_painted_out(shapes, colours) | _may_be_withheld(texts.handles)
    suspects = np.flatnonzero(is_suspect & (lengths > 0))  # a space has no length
    if not len(suspects):
        return Hidden(hidden)
    handles = [texts.handles[at] for at in suspects]
    whole = picture_of(page, letters)
    with left_out(handles):
        without = picture_of(page, letters)

    # Unseen text on a picture that has ink in the same place says what the picture shows.
    scale = _PIXELS / max(letters.frame.size)
    layer = set()
    for at in suspects:
        is_unseen_on_picture = may_be_layer[at] and on_picture[at] >= 0 and (is_unpainted[at] or is_scan)
        if is_unseen_on_picture and np.ptp(_pixels_in(without, texts.boxes[at], scale)) > _INK:
            layer.add(_address(texts.handles[at]))
    doubted = set(map(_address, handles)) - layer
    traceless, objects, of_objects = _traceless_letters(letters, doubted, abs(whole - without), scale)
    return Hidden(hidden | traceless, bool(layer), objects, of_objects)


def _is_unpainted(handles: list[Any], colours: Any) -> Mask:
    """For each text object, whether it is drawn with no paint, or with paint that is nearly transparent."""
    modes = np.array(each(pdfium.FPDFTextObj_GetTextRenderMode, handles))
    is_invisible = (modes == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) | (modes == pdfium.FPDF_TEXTRENDERMODE_CLIP)
    is_unpainted: Mask = is_invisible | (colours[:, 3] < _FAINT)
    return is_unpainted


def _traceless_letters(letters: Letters, doubted: set[int], change: Any, scale: float) -> tuple[Mask, list[Any], Mask]:
    """The letters that leave no trace on the page, the text objects that have any, and all the letters of those.

    `doubted` has the addresses of the objects to test. `change` is how each pixel differs when they are left out.
    """
    owners = each(pdfium.FPDFText_GetTextObject, repeat(letters.handle), letters.indexes.tolist())
    addresses = [_address(owner) if owner else 0 for owner in owners]
    traceless = np.zeros(len(addresses), bool)
    objects = {}
    for at, address in enumerate(addresses):
        if address in doubted and _pixels_in(change, _core(letters.ink_box(at)), scale).max() < _FAINT:
            traceless[at] = True
            objects[address] = owners[at]
    return traceless, list(objects.values()), np.isin(addresses, list(objects))


def struck_letters(letters: Letters, shapes: PageShapes, marked: list[Boxes]) -> Mask:
    """For each letter, whether a drawn line runs through it, or it lies in an area that is `marked` as struck out."""
    struck = np.zeros(len(letters.codes), bool)
    areas: list[Any] = [*marked, *shapes.slashes]
    if areas:
        letters.measure_each()
    for area in areas:
        struck |= centres_within(letters.boxes, area)
    if len(shapes.rules):
        struck |= _struck_by_rules(letters, shapes.rules, shapes.walls)
    return struck


def _struck_by_rules(letters: Letters, rules: Boxes, walls: Boxes) -> Mask:
    """For each letter, whether a level line strikes it out. An underline or a table's rule does not."""
    struck = np.zeros(len(letters.codes), bool)
    _, top, _, bottom = letters.boxes.T
    middles = (top + bottom) / 2
    reach = (bottom - top) / 4
    levels = (rules[:, 1] + rules[:, 3]) / 2
    # Most rules pass between lines of text, which counting tells for all of them at once.
    crossed = np.searchsorted(np.sort(middles - reach), levels) > np.searchsorted(np.sort(middles + reach), levels)
    if crossed.any():
        letters.measure_each()
    left, _, right, _ = letters.boxes.T
    centres = (left + right) / 2
    for (start, _, end, _), level in zip(rules[crossed].tolist(), levels[crossed].tolist(), strict=True):
        hit = np.flatnonzero((abs(middles - level) < reach) & (start < centres) & (centres < end))
        if not len(hit):
            continue
        baseline, size = letters.baseline_and_size(hit[len(hit) // 2])
        text_length = right[hit].max() - left[hit].min()
        rule_length = end - start
        if rule_length > text_length / 2 and _LOWEST_STRIKE < (baseline - level) / size < _HIGHEST_STRIKE:
            fits = text_length > min(_STRUCK_SHARE * rule_length, rule_length - _OVERHANG * size)
            struck[hit] |= fits or not _is_of_a_table(start, end, level, size, rules[~crossed], walls)
    return struck


def _is_of_a_table(start: float, end: float, level: float, size: float, clear_rules: Boxes, walls: Boxes) -> bool:
    """Whether a level line is a table's rule: it ends at a wall, or an equal line nearby runs through no text."""
    left, top, right, _ = clear_rules.T
    is_alike = (abs(left - start) < _MEETING) & (abs(right - end) < _MEETING) & (abs(top - level) < _ROW_REACH * size)
    left, top, _, bottom = walls.T
    is_at_an_end = np.minimum(abs(left - start), abs(left - end)) < _MEETING
    meets_wall = is_at_an_end & (top - _MEETING < level) & (level < bottom + _MEETING)
    return bool(is_alike.any() or meets_wall.any())


def picture_of(page: Any, letters: Letters) -> Any:
    """The upright page in shades of grey."""
    rotation = (90 * letters.frame.turns - page.get_rotation()) % 360
    scale = _PIXELS / max(letters.frame.size)
    picture = page.render(scale=scale, rotation=rotation, grayscale=True, draw_annots=False, may_draw_forms=False)
    return picture.to_numpy().astype(np.int16).reshape(picture.height, picture.width)


@contextmanager
def left_out(handles: Sequence[Any]) -> Iterator[None]:
    """Takes these objects off their page for the time being."""
    each(pdfium.FPDFPageObj_SetIsActive, handles, repeat(0))
    try:
        yield
    finally:
        each(pdfium.FPDFPageObj_SetIsActive, handles, repeat(1))


def _may_be_painted_out(shapes: PageShapes, colours: Any) -> Mask:
    """The text objects that have the colour of their ground, or something painted over them."""
    texts = shapes.texts
    paths = shapes.paths
    grounds = np.full((len(colours), 3), _WHITE)
    covered = np.zeros(len(colours), bool)
    if shapes.areas:
        order = paths.order[shapes.areas]
        topmost = _topmost(texts.boxes, paths.boxes[shapes.areas], order)
        covered = topmost > texts.order
        by_order = np.argsort(order)
        on_area = np.flatnonzero(topmost >= 0)
        under = by_order[np.searchsorted(order[by_order], topmost[on_area])]
        grounds[on_area] = paths.colours()[shapes.areas][under, :3]
    suspected: Mask = covered | (abs(colours[:, :3] - grounds).max(1) < _FAINT)
    return suspected


def _may_be_withheld(handles: list[Any]) -> Mask:
    """The text objects that lie outside their clipping path, or on a layer that can be switched off."""
    withheld = np.zeros(len(handles), bool)
    clips = each(pdfium.FPDFPageObj_GetClipPath, handles)
    for at in np.flatnonzero(np.array(each(pdfium.FPDFClipPath_CountPaths, clips)) > 0).tolist():
        withheld[at] = _is_clipped_away(handles[at], clips[at])
    marked = np.flatnonzero(each(pdfium.FPDFPageObj_CountMarks, handles)).tolist()
    marks = each(pdfium.FPDFPageObj_GetMark, [handles[at] for at in marked], repeat(0))
    name = (pdfium.FPDF_WCHAR * (len(_LAYER) // 2))()
    length = c_ulong()
    for at, mark in zip(marked, marks, strict=True):
        pdfium.FPDFPageObjMark_GetName(mark, name, len(_LAYER), length)
        withheld[at] |= length.value == len(_LAYER) and bytes(name) == _LAYER
    return withheld


def _is_clipped_away(handle: Any, clip: Any) -> bool:
    """Whether an object lies wholly outside the box around its last clipping path."""
    last = pdfium.FPDFClipPath_CountPaths(clip) - 1
    x, y, left, bottom, right, top = (c_float() for _ in range(6))
    across = []
    up = []
    for at in range(pdfium.FPDFClipPath_CountPathSegments(clip, last)):
        pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFClipPath_GetPathSegment(clip, last, at), x, y)
        across.append(x.value)
        up.append(y.value)
    pdfium.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
    is_level = bool(up) and min(up) < top.value and bottom.value < max(up)
    return not (is_level and min(across) < right.value and left.value < max(across))


def _topmost(texts: Boxes, areas: Boxes, order: Any) -> Any:
    """For each text, the place in the drawing order of the last area that overlaps it, or -1 if none does."""
    topmost = np.full(len(texts), -1)
    middles = (texts[:, 1] + texts[:, 3]) / 2
    step = _MAX_PAIRS // len(texts) + 1
    for first in range(0, len(areas), step):
        left, top, right, bottom = areas[first : first + step].T[:, :, None]
        overlaps = (top < middles) & (middles < bottom) & (left < texts[:, 2] - 1) & (texts[:, 0] + 1 < right)
        topmost = np.maximum(topmost, np.where(overlaps, order[first : first + step, None], -1).max(0))
    return topmost


def _core(box: Boxes) -> Boxes:
    """A letter's box without its edges, which may stick out from under a cover, or touch the next letter."""
    margin = (box[2:] - box[:2]) / 5
    return np.concatenate([box[:2] + margin, box[2:] - margin])


def _pixels_in(picture: Any, box: Boxes, scale: float) -> Any:
    """The part of a page's picture that lies in a box, and at least one pixel."""
    height, width = picture.shape
    left, top, right, bottom = (max(int(edge * scale), 0) for edge in box.tolist())
    return picture[min(top, height - 1) : bottom + 1, min(left, width - 1) : right + 1]


def _address(handle: Any) -> int:
    return addressof(handle.contents)
