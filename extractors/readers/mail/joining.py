"""Several notes, one after another, as one."""

from array import array
from collections.abc import Iterable
from itertools import chain

from extractors.note import Chunk, Note
from extractors.readers.composing import composed
from extractors.readers.limits import check_length


def joined(notes: Iterable[Note]) -> Note:
    """The notes as one.

    It has no title, and no `pages`, whose numbers would not name their file. Words keep their boxes.
    """
    whole = composed([])
    texts = []
    offset = 0
    lines = 0
    pages = 0
    for note in notes:
        whole.problems += note.problems
        if not note.text.strip():
            continue
        whole.headings += [(level, line + lines, words) for level, line, words in note.headings]
        whole.chunks += [Chunk(chunk.heading, chunk.line + lines, chunk.text) for chunk in note.chunks]
        whole.not_prose += [(start + offset, end + offset) for start, end in note.not_prose]
        whole.not_words += [(start + offset, end + offset) for start, end in note.not_words]
        boxes = note.word_boxes()
        moved = (box._replace(start=box.start + offset, end=box.end + offset, page=box.page + pages) for box in boxes)
        whole.boxes += array("i", chain.from_iterable(moved)).tobytes()
        pages += max((box.page for box in boxes), default=0)
        texts.append(note.text)
        offset += len(note.text) + 1
        lines += note.text.count("\n") + 1
        check_length(offset)
    whole.text = "\n".join(texts)
    return whole
