"""One page of a PDF as a picture, with the place of each word. This runs in a worker process."""

import io
import struct
from contextlib import closing
from typing import NamedTuple

LONGEST_SIDE = 1900  # pixels
_MAX_WORDS = 10_000


class Word(NamedTuple):
    text: str
    left: int
    top: int
    right: int
    bottom: int


class Picture(NamedTuple):
    png: bytes
    width: int
    height: int
    words: list[Word]


def draw(asked: tuple[bytes, int]) -> Picture:
    """The picture of one page, given a PDF's bytes and the page's number.

    The words are the reader's, in its order, so a quote is found on the page as it stands in the text.
    """
    import pypdfium2

    from extractors.readers.pdf.page import read_page

    data, number = asked
    with closing(pypdfium2.PdfDocument(data)) as document:
        document.init_forms()
        read, _ = read_page(document, number - 1)
    with closing(pypdfium2.PdfDocument(data)) as document:  # anew, since reading hides some annotations
        document.init_forms()
        page = document[number - 1]
        scale = LONGEST_SIDE / max(page.get_size())
        degrees = (90 * read.turns - page.get_rotation()) % 360  # so that the text is upright, as it was read
        image = page.render(scale=scale, rotation=degrees).to_pil()
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    words = []
    for line in read.lines:
        boxes = struct.iter_unpack("4f", line.boxes)
        for text, box in zip(line.text.split(" "), boxes, strict=True):
            words.append(Word(text, *(round(edge * scale) for edge in box)))
    return Picture(png.getvalue(), image.width, image.height, words[:_MAX_WORDS])
