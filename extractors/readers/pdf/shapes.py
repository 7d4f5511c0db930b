"""What a PDF's page draws: its text objects, pictures, painted areas and lines."""

from ctypes import c_float, c_int
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from extractors.readers.pdf.calls import each, filled
from extractors.readers.pdf.lines import Box, Boxes, PageFrame

_MAX_DEPTH = 12
_MAX_PATHS = 20_000  # of a map or a plan, in which nobody looks for a table
_MAX_SEGMENTS = 2_000  # of one path
_RECTANGLE = 5  # segments
_THIN = 3.2  # points. PDFium gives a stroke twice its width
LARGEST_TICK_BOX = 18  # points
_SLANT = 6  # points that a stroke by hand may rise
_SLASH = 22  # points that a straight stroke through one line of text may rise
_UNMOVED = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
_PALE = 235  # of 255
_TRUE_TO_AXIS = 0.5  # points by which a level or upright segment may stray


class Objects(NamedTuple):
    """A page's objects of one kind. Each field has a row for each object."""

    handles: list[Any]
    boxes: Boxes
    order: Any  # of drawing, among all the page's objects

    def colours(self, function: Any = pdfium.FPDFPageObj_GetFillColor) -> Any:
        """Each object's red, green, blue and opacity, from 0 to 255."""
        return filled(function, len(self.handles), np.int32, self.handles)


class PageShapes:
    """A page's objects by kind, and the lines that they make: `rules` are level, and `walls` are upright."""

    def __init__(self, page: Any, frame: PageFrame, added_lines: list[Box]) -> None:
        self._frame = frame
        self._handles: list[Any] = []
        self._kinds: list[int] = []
        self._matrices: list[Any] = []
        handles = each(pdfium.FPDFPage_GetObject, repeat(page.raw), range(pdfium.FPDFPage_CountObjects(page)))
        self._collect_objects(handles, _UNMOVED, 0)
        corners = filled(pdfium.FPDFPageObj_GetBounds, len(self._handles), np.float32, self._handles)
        if any(matrix is not _UNMOVED for matrix in self._matrices):
            a, b, c, d, e, f = np.array(self._matrices).T[:, :, None]
            x = corners[:, ::2]
            y = corners[:, 1::2]
            corners = np.dstack([a * x + c * y + e, b * x + d * y + f])
        self._boxes = frame.upright(corners)
        self.texts = self._objects(pdfium.FPDF_PAGEOBJ_TEXT)
        self.pictures = self._objects(pdfium.FPDF_PAGEOBJ_IMAGE)
        self.paths = self._objects(pdfium.FPDF_PAGEOBJ_PATH)
        self.segment_counts: list[int] = each(pdfium.FPDFPath_CountSegments, self.paths.handles)
        self.areas: list[int] = []  # the paths that are filled, and are no lines
        self.outlines: list[Box] = []  # of closed figures
        self.strokes: list[Box] = []  # open, and neither level nor upright
        self.slashes: list[Box] = []  # of a slanted stroke through one line, or a cross through several
        self._level: list[Box] = []
        self._upright: list[Box] = []
        if 0 < len(self.segment_counts) <= _MAX_PATHS:
            self._classify_paths()
        for x1, y1, x2, y2 in added_lines:
            self._add_figure([frame.point(x1, y1), frame.point(x2, y2)], is_stroked=True)
        self.rules = np.array(self._level, np.float32).reshape(-1, 4)
        self.walls = np.array(self._upright, np.float32).reshape(-1, 4)

    def pictured_share(self) -> float:
        """How much of the page its pictures cover. Where they overlap, each counts."""
        if not self.pictures.handles:
            return 0
        width, height = self._frame.size
        boxes = np.clip(self.pictures.boxes, 0, [width, height, width, height])
        return float((boxes[:, 2:] - boxes[:, :2]).prod(1).sum() / max(width * height, 1))

    def _collect_objects(self, handles: list[Any], matrix: tuple[float, ...], depth: int) -> None:
        """Notes each object in the order of drawing. A group, which PDF calls a form, gives its own objects."""
        for handle, kind in zip(handles, each(pdfium.FPDFPageObj_GetType, handles), strict=True):
            if kind != pdfium.FPDF_PAGEOBJ_FORM:
                self._handles.append(handle)
                self._kinds.append(kind)
                self._matrices.append(matrix)
            elif depth < _MAX_DEPTH and (count := pdfium.FPDFFormObj_CountObjects(handle)) > 0:
                inner = each(pdfium.FPDFFormObj_GetObject, repeat(handle), range(count))
                self._collect_objects(inner, _matrix_of(handle, matrix), depth + 1)

    def _objects(self, kind: int) -> Objects:
        chosen = [at for at, own in enumerate(self._kinds) if own == kind]
        order = np.array(chosen, int)
        return Objects([self._handles[at] for at in chosen], self._boxes[order], order)

    def _classify_paths(self) -> None:
        """Notes each path as an area, a line or some figures."""
        fill_shows = _shows(self.paths.colours())
        stroke_shows = _shows(self.paths.colours(pdfium.FPDFPageObj_GetStrokeColor))
        fills = c_int()
        strokes = c_int()
        for at, (handle, box) in enumerate(zip(self.paths.handles, self.paths.boxes.tolist(), strict=True)):
            pdfium.FPDFPath_GetDrawMode(handle, fills, strokes)
            segments = self.segment_counts[at]
            is_stroked = strokes.value and stroke_shows[at]
            if fills.value and min(box[2] - box[0], box[3] - box[1]) > _THIN:
                self.areas.append(at)
            if not (is_stroked or (fills.value and fill_shows[at])):
                continue
            if segments <= _RECTANGLE and self._add_line(box):
                continue
            if (is_stroked or segments > _RECTANGLE) and segments <= _MAX_SEGMENTS:
                for figure in self._figures(at):
                    self._add_figure(figure, bool(is_stroked))

    def _add_line(self, box: Any) -> bool:
        """Notes a box as a level or upright line if it is thin, and says whether it was."""
        width = box[2] - box[0]
        height = box[3] - box[1]
        is_line = bool(min(width, height) <= _THIN)
        if is_line:
            lines = self._level if width >= height else self._upright
            lines.append(box)
        return is_line

    def _add_figure(self, points: list[tuple[float, float]], is_stroked: bool) -> None:
        """Notes one part of a path as a line, an outline or a stroke, and its level and upright sides as lines."""
        box = _around(points)
        if self._add_line(box) or not is_stroked:
            return
        width = box[2] - box[0]
        height = box[3] - box[1]
        if points[0] == points[-1]:
            self.outlines.append(box)
            if max(width, height) < LARGEST_TICK_BOX:
                return
        elif height < min(_SLANT, width / 4):
            self._level.append(box)
        else:
            self.strokes.append(box)
            if len(points) == 2 and width > LARGEST_TICK_BOX:
                is_crossed = len(self.strokes) > 1 and np.allclose(box, self.strokes[-2], rtol=0, atol=_SLANT)
                if is_crossed or height < _SLASH:
                    self.slashes.append(box)
        for (x1, y1), (x2, y2) in pairwise(points):
            across = abs(x1 - x2)
            down = abs(y1 - y2)
            if min(across, down) < _TRUE_TO_AXIS and max(across, down) > _SLANT:
                self._add_line((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))

    def _figures(self, at: int) -> list[list[tuple[float, float]]]:
        """The points of each part of a path."""
        handle = self.paths.handles[at]
        a, b, c, d, e, f = _matrix_of(handle, self._matrices[self.paths.order[at]])
        segments = each(pdfium.FPDFPath_GetPathSegment, repeat(handle), range(self.segment_counts[at]))
        figures: list[list[tuple[float, float]]] = []
        x = c_float()
        y = c_float()
        for segment, kind in zip(segments, each(pdfium.FPDFPathSegment_GetType, segments), strict=True):
            if kind == pdfium.FPDF_SEGMENT_MOVETO or not figures:
                figures.append([])
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            figures[-1].append(self._frame.point(a * x.value + c * y.value + e, b * x.value + d * y.value + f))
        return [figure for figure in figures if len(figure) > 1]


def _matrix_of(handle: Any, outer: tuple[float, ...]) -> tuple[float, ...]:
    """The matrix that places an object on the page: its own, and then that of the group around it."""
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(handle, matrix)
    return tuple(pypdfium2.PdfMatrix.from_raw(matrix).multiply(pypdfium2.PdfMatrix(*outer)).get())


def _shows(colours: Any) -> list[bool]:
    """For each colour, whether it can be seen on white paper."""
    return list(((colours[:, :3].min(1) < _PALE) & (colours[:, 3] > 0)).tolist())


def _around(points: list[tuple[float, float]]) -> Box:
    across, down = zip(*points, strict=True)
    return min(across), min(down), max(across), max(down)
