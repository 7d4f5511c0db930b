"""What a model sees of a candidate's place in a form: its label, its column, and how its value compares."""

import re
from collections.abc import Iterator

import numpy as np

from extractors.learned.candidate_table import CandidateTable
from extractors.learned.layout import Layout
from extractors.learned.spelling import is_text
from extractors.learned.tokens import MEANINGFUL, FeatureBlock, Hashes, Ints, Mask, block, hashed, shaped, size_of
from extractors.note import PAGE_UNITS
from ontology_packs.fields import Field

_NOWHERE = -1
_WORDS_IN_SIGHT = 120  # that are searched for the one above or below
_MARGIN = 60  # by which a heading may stand beside its column
_WORDS_OF_CELL = 4
_WORDS_OF_ENTRY = 12
_CENT = 0.011
_GRID_COLUMNS = 5
_GRID_ROWS = 8


class FormFeatures:
    """Blocks of features, each with a row for each candidate.

    A place is an index into the layout. One more place, the last, stands for nowhere.
    """

    def __init__(self, table: CandidateTable) -> None:
        self._table = table
        layout = table.layout
        self._layout = Layout(*(np.append(column, _NOWHERE) for column in layout))
        self._stems = np.append(table.stems[layout.token], np.uint32(0))
        self._shapes = np.append(table.shapes[layout.token], np.uint8(0))
        place_of = np.full(len(table.stems), _NOWHERE)
        place_of[layout.token] = np.arange(len(layout.token))
        self._first = place_of[table.first]
        self._last = place_of[np.maximum(table.after - 1, table.first)]
        # Labels are made of words, so the search for one passes over figures and signs.
        self._words = np.append(np.flatnonzero(shaped(self._shapes, MEANINGFUL)), _NOWHERE)

    def blocks(self, field: Field) -> Iterator[FeatureBlock]:
        yield from self._words_to_the_left()
        yield from self._words_to_the_right()
        yield from self._neighbours()
        yield from self._column()
        yield from self._rows_around()
        yield from self._setting_off()
        yield from self._place_on_page()
        yield from self._entry() if is_text(field) else self._comparisons(field)

    def _word(self, number: Ints) -> Ints:
        """The place of each word with that number."""
        return np.asarray(self._words[np.clip(number, _NOWHERE, len(self._words) - 1)])

    def _words_before(self, place: Ints, count: int) -> Ints:
        return self._word(np.searchsorted(self._words[:-1], place)[:, None] - 1 - np.arange(count))

    def _words_after(self, place: Ints, count: int) -> Ints:
        return self._word(np.searchsorted(self._words[:-1], place, "right")[:, None] + np.arange(count))

    def _within(self, part: Ints, places: Ints, origin: Ints) -> Ints:
        """Those of the places that are in the origin's row, or cell, or page."""
        places = np.clip(places, _NOWHERE, len(part) - 1)
        return np.where(part[places] == part[origin][:, None], places, _NOWHERE)

    def _words_of(self, part: Ints, place: Ints, count: int) -> Hashes:
        """The first words of each place's row or cell."""
        opening = np.searchsorted(part[:-1], part[place])
        return np.asarray(self._stems[self._within(part, self._words_after(opening - 1, count), place)])

    def _words_to_the_left(self) -> Iterator[FeatureBlock]:
        places = self._within(self._layout.row, self._words_before(self._first, 5), self._first)
        words = self._stems[places]
        label = self._stems[self._within(self._layout.cell, places, places[:, 0])]
        yield block("nearest word to the left", 1, words[:, 0])
        yield block("two words to the left", 0.8, words[:, 0], words[:, 1])
        yield block("words to the left", 0.5, words)
        yield block("label", 0.8, label[:, :3])
        yield block("whole label", 0.8, *label.T)
        distance = np.where(
            places[:, 0] == _NOWHERE, 0, self._layout.word[self._first] - self._layout.word[places[:, 0]]
        )
        yield block("label and words since", 1, words[:, 0], np.minimum(distance, 4))
        yield block("words since the label", 0.7, np.minimum(distance, 4))

    def _words_to_the_right(self) -> Iterator[FeatureBlock]:
        places = self._within(self._layout.row, self._words_after(self._last, 3), self._last)
        yield block("nearest word to the right", 0.6, self._stems[places[:, 0]])
        yield block("words to the right", 0.4, self._stems[places])

    def _neighbours(self) -> Iterator[FeatureBlock]:
        """The tokens that touch it, such as the dash between two dates."""
        steps = np.arange(1, 4)
        before = self._within(self._layout.cell, self._first[:, None] - steps, self._first)
        behind = self._within(self._layout.cell, self._last[:, None] + steps, self._last)
        for side, places in (("before", before), ("behind", behind)):
            yield block(f"token {side} in its cell", 0.8, self._stems[places[:, 0]])
            yield block(f"shapes {side} in its cell", 0.8, *self._shapes[places].T)

    def _column(self) -> Iterator[FeatureBlock]:
        """The two nearest cells with words above it, and the nearest below."""
        layout = self._layout
        first = self._first
        earlier = self._within(layout.page, self._words_before(first, _WORDS_IN_SIGHT), first)
        in_column = self._overlaps(earlier)
        above = _nearest(earlier, in_column & (layout.row[earlier] < layout.row[first][:, None]))
        higher = _nearest(earlier, in_column & (layout.row[earlier] < layout.row[above][:, None]))
        later = self._within(layout.page, self._words_after(self._last, _WORDS_IN_SIGHT // 4), first)
        below = _nearest(later, self._overlaps(later) & (layout.row[later] > layout.row[self._last][:, None]))
        heading = self._words_of(layout.cell, above, _WORDS_OF_CELL)
        rows_up = size_of(np.where(above == _NOWHERE, 0, layout.row[first] - layout.row[above]))
        yield block("word above", 0.7, self._stems[above])
        yield block("words above", 0.6, heading)
        yield block("whole cell above", 0.7, *heading.T)
        yield block("cell above and its distance", 0.5, heading[:, 0], rows_up > 2)
        yield block("rows up to a word", 0.5, rows_up)
        yield block("words higher above", 0.4, self._words_of(layout.cell, higher, _WORDS_OF_CELL))
        yield block("words below", 0.4, self._words_of(layout.cell, below, _WORDS_OF_CELL))

    def _overlaps(self, places: Ints) -> Mask:
        layout = self._layout
        left = layout.left[self._first] - _MARGIN
        right = np.maximum(layout.right[self._first], layout.right[self._last]) + _MARGIN
        return np.asarray((layout.left[places] < right[:, None]) & (layout.right[places] > left[:, None]))

    def _rows_around(self) -> Iterator[FeatureBlock]:
        """How its own row starts, and those before and after it."""
        row = self._layout.row
        before = np.searchsorted(row[:-1], row[self._first]) - 1
        after = np.searchsorted(row[:-1], row[self._last], "right")
        yield block("start of its row", 0.5, self._words_of(row, self._first, 2))
        yield block("start of the row before", 0.4, self._words_of(row, before, 3))
        yield block("start of the row after", 0.4, self._words_of(row, after, 3))

    def _setting_off(self) -> Iterator[FeatureBlock]:
        """Whether it starts and ends where a word, a cell or a row does."""
        layout = self._layout
        first = self._first
        last = self._last
        behind = np.minimum(last + 1, len(layout.row) - 1)
        parts = (layout.word, layout.cell, layout.row)
        opens = np.sum([part[first - 1] != part[first] for part in parts], axis=0)
        closes = np.sum([part[behind] != part[last] for part in parts], axis=0)
        follows_label = shaped(self._shapes[first - 1], ":", "#")
        yield block("opens", 1, opens)
        yield block("closes", 1, closes)
        yield block("is set off", 1, (opens > 1) | follows_label, closes > 1)
        yield block("lines", 1, np.clip(layout.row[last] - layout.row[first], 0, 6))

    def _place_on_page(self) -> Iterator[FeatureBlock]:
        layout = self._layout
        first = self._first
        page = np.minimum(layout.page[first], 3)
        across = layout.left[first] * _GRID_COLUMNS // PAGE_UNITS
        down = layout.top[first] * _GRID_ROWS // PAGE_UNITS
        yield block("page", 0.8, page, layout.page[first] == layout.page.max())
        yield block("height on the page", 0.7, page == 1, down)
        yield block("cell of the grid", 0.7, page == 1, across, down)
        yield block("row", 0.7, size_of(layout.row[first]))

    def _entry(self) -> Iterator[FeatureBlock]:
        """What a text is made of."""
        table = self._table
        texts = [str(value) for value in table.values]
        patterns = np.array([hashed(_pattern(text)) for text in texts], np.uint32)
        digits = np.array([sum(map(str.isdigit, text)) for text in texts])
        lengths = np.array([len(text) for text in texts])
        has_label = np.array([":" in text for text in texts])
        yield block("pattern", 0.8, patterns[table.value])
        yield block("digits", 0.8, np.minimum(digits, 12)[table.value], (digits * 2 > lengths)[table.value])
        yield block("length", 0.8, size_of(lengths**2)[table.value])
        yield block("holds a label", 1, has_label[table.value])
        yield block("words of the entry", 0.4, np.array([_words_in(text) for text in texts], np.uint32)[table.value])
        yield block("start of its last cell", 0.5, self._words_of(self._layout.cell, self._last, 2))

    def _comparisons(self, field: Field) -> Iterator[FeatureBlock]:
        """How its value stands to the others: a total is the largest, or a sum, and a period has two ends."""
        table = self._table
        amounts = table.amounts(field)[table.group]
        kind = table.wording
        from_top = np.zeros(len(table), np.int64)
        from_bottom = np.zeros(len(table), np.int64)
        for each in np.unique(kind):  # so that a postcode does not outrank the prices
            distinct, rank = np.unique(amounts[kind == each], return_inverse=True)
            from_bottom[kind == each] = rank
            from_top[kind == each] = len(distinct) - 1 - rank
        yield block("spelling", 1, kind)
        yield block("rank from the top", 1, kind, np.minimum(from_top, 4))
        yield block("rank from the bottom", 0.7, kind, np.minimum(from_bottom, 3))
        yield block("is zero", 1, amounts == 0)
        order = np.lexsort((self._first, kind))
        second_before, before, after, second_after = (
            np.roll(amounts[order], shift)[np.argsort(order)] for shift in (2, 1, -1, -2)
        )
        yield block("against the one before", 0.7, amounts > before, amounts < before)
        yield block("against the one after", 0.7, amounts > after, amounts < after)
        if field.spec.type == "money":
            yield block("is in another currency", 3, table.in_other_currency)
        if field.spec.type in ("money", "number", "integer"):
            yield block("is the sum of the two before", 0.8, abs(second_before + before - amounts) < _CENT)
            yield block("is the difference of the two after", 1, abs(after - second_after - amounts) < _CENT)


def _nearest(places: Ints, fits: Mask) -> Ints:
    """Of each row of places, the first that fits."""
    return np.where(fits.any(axis=1), places[np.arange(len(places)), fits.argmax(axis=1)], _NOWHERE)


def _pattern(text: str) -> str:
    """`INV-2041` has the pattern `a-0`."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", text))[:8]


def _words_in(text: str) -> list[int]:
    """Always as many hashes. A number is known only by its length."""
    words = list(dict.fromkeys(re.findall(r"\w+|[^\w\s]", re.sub(r"\d", "0", text.casefold()))))
    if len(words) > _WORDS_OF_ENTRY:
        words = words[: _WORDS_OF_ENTRY // 2] + words[-_WORDS_OF_ENTRY // 2 :]
    return [*map(hashed, words), *range(len(words), _WORDS_OF_ENTRY)]
