"""What a PDF's page draws: its text objects, pictures, painted areas and lines."""

from collections import defaultdict
from ctypes import c_float, c_int
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from extractors.readers.pdf_calls import each, filled
from extractors.readers.pdf_lines import Box, Boxes, Frame

_MAX_DEPTH = 12
_MAX_PATHS = 20_000  # of a map or a plan, in which nobody looks for a table
_MAX_SEGMENTS = 2_000  # of one path
_RECTANGLE = 5  # segments
_THIN = 3.2  # points. PDFium gives a stroke twice its width
_SLANT = 6  # points that a stroke by hand may rise
_PALE = 235  # of 255


class Objects(NamedTuple):
    """Those of one kind. Each field has a row for each object."""

    handles: list[Any]
    boxes: Boxes
    order: Any  # of drawing, among all the page's objects
    matrices: list[Any]  # from each one's form to the page

    def colours(self, function: Any = pdfium.FPDFPageObj_GetFillColor) -> Any:
        """Red, green, blue and opacity, each to 255."""
        return filled(function, len(self.handles), np.int32, self.handles)


class Shapes:
    def __init__(self, page: Any, frame: Frame) -> None:
        self._frame = frame
        self._found: dict[int, list[tuple[list[Any], Any, Any, Any]]] = defaultdict(list)
        self._count = 0
        handles = each(pdfium.FPDFPage_GetObject, repeat(page.raw), range(pdfium.FPDFPage_CountObjects(page)))
        self._collect(handles, pypdfium2.PdfMatrix(), 0)
        self.texts = self._objects(pdfium.FPDF_PAGEOBJ_TEXT)
        self.pictures = self._objects(pdfium.FPDF_PAGEOBJ_IMAGE)
        self.paths = self._objects(pdfium.FPDF_PAGEOBJ_PATH)
        self.segment_counts: list[int] = each(pdfium.FPDFPath_CountSegments, self.paths.handles)
        self.areas: list[int] = []  # the paths that are filled, and are no lines
        self.outlines: list[Box] = []  # of closed figures
        self.strokes: list[Box] = []  # open, and neither level nor upright
        self._level: list[Box] = []
        self._upright: list[Box] = []
        if 0 < len(self.segment_counts) <= _MAX_PATHS:
            self._sort_paths()
        self.rules = np.array(self._level, np.float32).reshape(-1, 4)
        self.walls = np.array(self._upright, np.float32).reshape(-1, 4)

    def pictured_share(self) -> float:
        width, height = self._frame.size
        boxes = np.clip(self.pictures.boxes, 0, [width, height, width, height])
        return float((boxes[:, 2:] - boxes[:, :2]).prod(1).sum() / max(width * height, 1))

    def _collect(self, handles: list[Any], matrix: Any, depth: int) -> None:
        kinds = np.array(each(pdfium.FPDFPageObj_GetType, handles))
        forms = np.flatnonzero(kinds == pdfium.FPDF_PAGEOBJ_FORM).tolist() if depth < _MAX_DEPTH else []
        corners = filled(pdfium.FPDFPageObj_GetBounds, len(handles), np.float32, handles)
        if depth:
            a, b, c, d, e, f = matrix.get()
            corners = (corners.reshape(-1, 2) @ np.array([[a, b], [c, d]]) + [e, f]).reshape(-1, 4)
        order = np.arange(len(handles)) + self._count
        self._count += len(handles)
        for at in forms:
            form, before = handles[at], self._count
            inner = each(pdfium.FPDFFormObj_GetObject, repeat(form), range(pdfium.FPDFFormObj_CountObjects(form)))
            self._collect(inner, _matrix_of(form).multiply(matrix), depth + 1)
            if self._count > before:  # what follows the form is drawn over it
                order[at:] = np.arange(len(handles) - at) + self._count
                self._count += len(handles) - at
        for kind in set(kinds.tolist()):
            chosen = np.flatnonzero(kinds == kind)
            self._found[kind].append(([handles[at] for at in chosen.tolist()], corners[chosen], order[chosen], matrix))

    def _objects(self, kind: int) -> Objects:
        if not (groups := self._found[kind]):
            return Objects([], np.empty((0, 4), np.float32), np.empty(0, int), [])
        return Objects(
            [handle for handles, *_ in groups for handle in handles],
            self._frame.upright(np.concatenate([corners for _, corners, _, _ in groups])),
            np.concatenate([order for _, _, order, _ in groups]),
            [matrix for handles, _, _, matrix in groups for _ in handles],
        )

    def _sort_paths(self) -> None:
        fill_shows = _shows(self.paths.colours())
        stroke_shows = _shows(self.paths.colours(pdfium.FPDFPageObj_GetStrokeColor))
        fills, strokes = c_int(), c_int()
        for at, (handle, box) in enumerate(zip(self.paths.handles, self.paths.boxes.tolist(), strict=True)):
            pdfium.FPDFPath_GetDrawMode(handle, fills, strokes)
            count, is_stroked = self.segment_counts[at], strokes.value and stroke_shows[at]
            if fills.value and min(box[2] - box[0], box[3] - box[1]) > _THIN:
                self.areas.append(at)
            if not (is_stroked or (fills.value and fill_shows[at])):
                continue
            if count <= _RECTANGLE and self._add_line(box):
                continue
            if (is_stroked or count > _RECTANGLE) and count <= _MAX_SEGMENTS:
                for figure in self._figures(at):
                    self._add_figure(figure, bool(is_stroked))

    def _add_line(self, box: Any) -> bool:
        width, height = box[2] - box[0], box[3] - box[1]
        if is_line := bool(min(width, height) <= _THIN):
            (self._level if width >= height else self._upright).append(box)
        return is_line

    def _add_figure(self, points: list[tuple[float, float]], is_stroked: bool) -> None:
        box = _around(points)
        if self._add_line(box) or not is_stroked:
            return
        if points[0] == points[-1]:
            self.outlines.append(box)
        elif box[3] - box[1] < min(_SLANT, (box[2] - box[0]) / 4):
            self._level.append(box)
        else:
            self.strokes.append(box)
        for (x1, y1), (x2, y2) in pairwise(points):
            if min(abs(x1 - x2), abs(y1 - y2)) < 0.5 and max(abs(x1 - x2), abs(y1 - y2)) > _SLANT:
                self._add_line((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))

    def _figures(self, at: int) -> list[list[tuple[float, float]]]:
        """The points of each part of a path."""
        handle = self.paths.handles[at]
        a, b, c, d, e, f = _matrix_of(handle).multiply(self.paths.matrices[at]).get()
        segments = each(pdfium.FPDFPath_GetPathSegment, repeat(handle), range(self.segment_counts[at]))
        figures: list[list[tuple[float, float]]] = []
        x, y = c_float(), c_float()
        for segment, kind in zip(segments, each(pdfium.FPDFPathSegment_GetType, segments), strict=True):
            if kind == pdfium.FPDF_SEGMENT_MOVETO or not figures:
                figures.append([])
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            figures[-1].append(self._frame.point(a * x.value + c * y.value + e, b * x.value + d * y.value + f))
        return [figure for figure in figures if len(figure) > 1]


def _matrix_of(handle: Any) -> Any:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(handle, matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)


def _shows(colours: Any) -> list[bool]:
    return list(((colours[:, :3].min(1) < _PALE) & (colours[:, 3] > 0)).tolist())


def _around(points: list[tuple[float, float]]) -> Box:
    across, down = zip(*points, strict=True)
    return min(across), min(down), max(across), max(down)
