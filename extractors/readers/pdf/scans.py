"""Pages whose words are only a picture, and reading them by OCR."""

import re
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from extractors.readers.composing import one_line
from extractors.readers.pdf.letters import Letters
from extractors.readers.pdf.lines import Box, PdfPage, line_in
from extractors.readers.pdf.order import in_reading_order
from extractors.readers.pdf.rows import DrawnLines
from extractors.readers.pdf.shapes import PageShapes
from extractors.readers.pdf.unseen import OUTLINED_LETTERS, SCAN_SHARE, left_out, picture_of

STAMP = 300  # characters that a scanner, a court or a signing service may put on a scan
_COVERED_WITHOUT_TEXT = 0.03
_UNNAMED = 0.1  # of the letters, if a font gives codes in their place
_STATIONERY = 0.11  # of a page, on each side
_SHARP = 70  # of 255, between two shades
_EDGES_OF_PRINT = 30  # in one row of pixels
_ROWS_OF_PRINT = 4
_NOT_LETTERS = re.compile(r"[\ue000-\uf8ff\ufffd]")
_IS_INK = bytes(shade < 190 for shade in range(256))
_MIN_INK = 60  # dots, on a picture of the size below
_INK_PIXELS = 800
_OCR_PIXELS = 1600  # of the page's longer side
_LEGIBLE_LINE = 0.5  # of the model's confidence
_LEGIBLE_PAGE = 0.85
_LEAST_SCORE = 0.01  # so that the model's doubtful lines count against their page
_TYPE_SIZE = 0.85  # of the height of a line's box
_SEGMENTS_PER_LETTER = 20  # of a drawn outline
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
}


def is_pictured(page: Any, letters: Letters, shapes: PageShapes, *, has_text_layer: bool) -> bool:
    """Whether a page may show words that its text lacks."""
    count = len(letters.codes)
    if len(_NOT_LETTERS.findall(letters.text(), 0, STAMP)) > min(count, STAMP) / 2:  # a font that names no letters
        return True
    if letters.unnamed > _UNNAMED * max(count, STAMP):
        return True
    if has_text_layer:
        return False
    if count > STAMP:
        return shapes.pictured_share() > SCAN_SHARE and _pictures_have_print(page, letters, shapes)
    if shapes.texts.handles and not count:
        return True
    outlines = sum(1 + segments // _SEGMENTS_PER_LETTER for segments in shapes.segment_counts)
    return outlines > OUTLINED_LETTERS or shapes.pictured_share() > (SCAN_SHARE if count else _COVERED_WITHOUT_TEXT)


def _pictures_have_print(page: Any, letters: Letters, shapes: PageShapes) -> bool:
    """Whether the page's pictures show lines of print. Stationery has print only in its margins."""
    with left_out(shapes.texts.handles + shapes.paths.handles):
        picture = picture_of(page, letters)
    down, across = (int(side * _STATIONERY) for side in picture.shape)
    middle = picture[down : picture.shape[0] - down, across : picture.shape[1] - across]
    edges = (abs(middle[:, 2:] - middle[:, :-2]) > _SHARP).sum(1)
    return bool((edges > _EDGES_OF_PRINT).sum() > _ROWS_OF_PRINT)


def is_blank(page: Any) -> bool:
    picture = page.render(scale=_INK_PIXELS / max(page.get_size()), grayscale=True)
    return bytes(picture.buffer).translate(_IS_INK).count(1) < _MIN_INK


def recognised(page: Any) -> PdfPage:
    """The lines that OCR reads on a page. One that reads badly is turned, since it may have been scanned sideways."""
    for rotation in (0, 180, 90, 270):
        scale = _OCR_PIXELS / max(page.get_size())
        picture = page.render(scale=scale, rotation=rotation)
        # The library's own test for upside-down lines garbles long upright ones.
        result = _engine()(picture.to_numpy(), use_cls=False, text_score=_LEAST_SCORE)
        if not result.txts:
            break
        found = _legible_lines(result, scale)
        lying_flat = sum(line.box[2] - line.box[0] > line.height for line in found)
        if lying_flat > len(found) / 2 and median(result.scores) > _LEGIBLE_PAGE:
            usual_height = median([line.height for line in found])  # a box's height varies with its letters
            size = max(_TYPE_SIZE * usual_height, 1)
            pieces = [line_in(line.box, line.text, size) for line in found]
            lines = in_reading_order(pieces, DrawnLines(), is_exact=False)
            return PdfPage(lines, picture.width / scale, picture.height / scale)
    return PdfPage([])


class _OcrLine(NamedTuple):
    text: str
    box: Box
    height: float


def _legible_lines(result: Any, scale: float) -> list[_OcrLine]:
    lines = []
    for text, corners, score in zip(result.txts, (result.boxes / scale).tolist(), result.scores, strict=True):
        if text.strip() and score > _LEGIBLE_LINE:
            (left, top), _, (right, bottom), (_, left_bottom) = corners
            lines.append(_OcrLine(one_line(text), (left, top, right, bottom), left_bottom - top))
    return lines


@cache
def _engine() -> Any:
    import rapidocr

    # Given a model's file, RapidOCR never looks for one to download.
    folder = Path(rapidocr.__file__).with_name("models")
    models = {f"{step}.model_path": str(folder / name) for step, name in _MODELS.items()}
    return rapidocr.RapidOCR(params={**models, "Global.log_level": "critical"})
