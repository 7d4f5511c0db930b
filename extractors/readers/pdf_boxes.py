"""Where each word of a PDF's text stands on its page."""

from array import array

from extractors.note import PAGE_UNITS
from extractors.readers.pdf_lines import Page

_REACH = 40  # characters that marks and mended hyphens may put between two words


def boxes_of(text: str, pages: list[Page]) -> bytes:
    """`Note.boxes` for the text that was made of these pages. A line's words share its width by their letters."""
    rows, position = array("i"), 0
    for number, page in enumerate(pages, 1):
        for line in page.lines:
            across, down = PAGE_UNITS / page.width, PAGE_UNITS / page.height
            top, bottom = int((line.bottom - 0.8 * line.size) * down), int((line.bottom + 0.2 * line.size) * down)
            letter, column = (line.right - line.left) / len(line.text), 0
            for word in line.text.split(" "):
                letters = word.rstrip("-") or word
                if (start := text.find(letters, position, position + len(word) + _REACH)) >= 0:
                    position = start + len(letters)
                    left, right = line.left + letter * column, line.left + letter * (column + len(word))
                    edges = [int(left * across), top, int(right * across), bottom]
                    rows.extend([start, position, number, *(min(max(edge, 0), PAGE_UNITS) for edge in edges)])
                column += len(word) + 1
    return rows.tobytes()
