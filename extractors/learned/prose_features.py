"""What a model sees of a candidate in the order of the text: its own words, those around it, and its other mentions."""

from collections.abc import Iterator

import numpy as np

from extractors.learned.spelling import is_text
from extractors.learned.table import Table
from extractors.learned.tokens import (
    APART,
    GRAMMAR,
    INITIAL,
    JOINER,
    MEANINGFUL,
    NAME_WORD,
    NUMBER,
    SAME_LINE,
    SUFFIX,
    TITLE,
    TITLE_GRAMMAR,
    UPPER,
    Block,
    Hashes,
    Ints,
    Mask,
    Trait,
    block,
    hashed,
    mixed,
    shaped,
    size_of,
    sums,
)
from ontology_packs.fields import Field

_OPENING = 300  # tokens
_TRAIT_SCALE = 0.8
_SENTENCE_OPENERS = TITLE + UPPER + TITLE_GRAMMAR + NUMBER + JOINER


class ProseFeatures:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._first = table.first
        self._after = table.after
        self._last = np.maximum(table.after - 1, table.first)
        self._inner = np.minimum(self._first[:, None] + np.arange(6), self._last[:, None])
        # One more token stands for all that lies outside the text.
        self._stems = np.append(table.stems, np.uint32(0))
        self._shapes = np.append(table.shapes, np.uint8(0))
        self._kinds = np.where(self._shapes == ord(UPPER), ord(TITLE), self._shapes)
        self._gaps = np.append(table.gaps, np.uint8(APART))
        _, word, counts = np.unique(self._stems, return_inverse=True, return_counts=True)
        self._frequency = counts[word]
        meaningful = shaped(self._shapes, MEANINGFUL)
        self._words = np.concatenate([[0], self._stems[meaningful], [0]]).astype(np.uint32)
        self._words_before = meaningful.cumsum() - meaningful
        self._by_value = np.lexsort((table.first, table.group))
        self._count = np.bincount(table.group)[table.group]
        self._opening = np.searchsorted(table.group[self._by_value], table.group)

    def near_blocks(self, field: Field) -> Iterator[Block]:
        """Those that do not reach far from the candidate, and so hold in a form too."""
        yield from self._own_words()
        yield from self._tokens_beside()
        yield _traits("place", self._place())
        if is_text(field):
            yield block("inner words", 0.3, self._stems[self._inner[:, 1:4]])
            yield _traits("shape of a name", self._shape_of_name())
            yield _traits("wholeness", self._wholeness())
        else:
            yield _traits("rank", self._rank(field))

    def far_blocks(self, field: Field) -> Iterator[Block]:
        yield from self._words_around()
        yield from self._openings()
        yield _traits("defined term", self._defined_term())
        if is_text(field):
            yield from self._other_mentions()

    def _around(self, edge: Ints, steps: range) -> Ints:
        at = edge[:, None] + np.array(steps)
        origin = self._table.origin[:, None]
        return np.where((at >= origin) & (at < origin + self._table.length[:, None]), at, -1)

    def _words_from(self, edge: Ints, count: int) -> Hashes:
        """The next words with a meaning, or the last ones for a count under 0. They reach further than tokens do."""
        steps = np.arange(1, count + 1) if count > 0 else -np.arange(-count)
        return np.asarray(self._words.take(self._words_before[edge][:, None] + steps, mode="clip"))

    def _mention(self, number: Ints | int) -> Ints:
        """For each candidate, that mention of its value."""
        return np.asarray(self._by_value[self._opening + np.minimum(number, self._count - 1)])

    def _own_words(self) -> Iterator[Block]:
        table = self._table
        yield block("value", 1, np.array([hashed(str(key)) for key in table.keys], np.uint32)[table.group])
        yield block("first word", 0.5, self._stems[self._first])
        yield block("last word", 0.7, self._stems[self._last])

    def _tokens_beside(self) -> Iterator[Block]:
        stems, shapes = self._stems, self._shapes
        before = self._around(self._first, range(-1, -4, -1))
        behind = self._around(self._after, range(3))
        for side, near in (("before", before), ("behind", behind)):
            yield block(f"each token {side}", 0.7, np.arange(3), stems[near])
            yield block(f"pairs of tokens {side}", 0.7, stems[near[:, :2]], stems[near[:, 1:]], np.arange(2))
            yield block(f"shape {side}", 1, shapes[near[:, 0]])
            yield block(f"three shapes {side}", 0.7, *shapes[near].T)

    def _words_around(self) -> Iterator[Block]:
        before = self._words_from(self._first, -24)
        behind = self._words_from(self._after, 12)
        yield block("ten tokens before", 0.4, self._stems[self._around(self._first, range(-1, -11, -1))])
        yield block("ten tokens behind", 0.4, self._stems[self._around(self._after, range(10))])
        yield block("words before", 0.6, before[:, :4])
        yield block("words behind", 0.6, behind[:, :4])
        yield block("words around", 0.5, np.hstack([before, behind]))

    def _openings(self) -> Iterator[Block]:
        """How its paragraph and its sentence start, and how far back."""
        shapes, first = self._shapes, self._first
        paragraph = self._gaps == APART
        is_shortened = np.roll(shaped(shapes, SUFFIX, INITIAL), 2)
        stopped = np.roll(shaped(shapes, "."), 1) & shaped(shapes, _SENTENCE_OPENERS) & ~is_shortened
        for part, opens in (("paragraph", paragraph), ("sentence", paragraph | stopped)):
            start = np.flatnonzero(opens)[opens.cumsum()[first] - 1]
            yield block(f"start of its {part}", 0.5, self._words_from(start, 3))
            yield block(f"way into its {part}", 0.5, size_of((first - start) // 4))

    def _place(self) -> list[Trait]:
        """Where in the text it stands, how often, and near what."""
        table, first = self._table, self._first
        place = first - table.origin
        earliest = first[self._mention(0)]
        latest = first[self._mention(self._count)]
        return [
            np.zeros_like(place),  # which all candidates share
            size_of(place // 16),
            size_of(place // 24) // 2,
            place * 8 // table.length,
            size_of((table.length - place) // 32),
            size_of(self._count),
            np.minimum(np.argsort(self._by_value) - self._opening, 2),
            size_of(earliest // 32),
            mixed(earliest < _OPENING, (latest - table.origin) * 4 // table.length),
            np.minimum(table.hints * 4, 5).astype(np.int64),
            table.other_rule,
            mixed(self._gaps[first], self._gaps[self._last + 1]),
        ]

    def _rank(self, field: Field) -> list[Trait]:
        """How many candidates and values come before it, and whether it is the least or the greatest."""
        table = self._table
        ranks = np.argsort(np.argsort(table.amounts(field)))[table.group]
        return [size_of(np.arange(len(table))), size_of(table.group), mixed(ranks == 0, ranks == ranks.max())]

    def _defined_term(self) -> list[Trait]:
        """What the text goes on to call it, as in `Acme Ltd, of Leeds (the "Builder")`."""
        shapes, stems, table = self._shapes, self._stems, self._table
        led = np.roll(shaped(shapes, "(", GRAMMAR, JOINER), 2) | np.roll(shaped(shapes, "("), 3)
        is_term = led & np.roll(shaped(shapes, '"'), 1) & shaped(shapes, TITLE, UPPER, SUFFIX)
        terms = np.append(np.flatnonzero(is_term), -1)
        term = terms[np.searchsorted(terms[:-1], self._after)]
        reach = np.where(term < 0, 5, np.minimum(size_of((term - self._after) // 3), 5))
        term = np.where(reach < 5, term, -1)
        is_close = reach < 2
        is_its_own = stems[term] == stems[self._first]
        return [
            reach,
            stems[term],
            stems[term] * is_close,
            mixed(term < 0, size_of(self._frequency[term] // 4), is_close),
            is_its_own,
            _any_of(table.kin, is_its_own),
            _any_of(table.group, is_close),
        ]

    def _other_mentions(self) -> Iterator[Block]:
        """A name may be introduced in one place and sign in another, and neither says enough alone."""
        for other in (self._mention(0), self._mention(1), self._mention(self._count)):
            first, after = self._first[other], self._after[other]
            shapes_behind = self._kinds.take(after[:, None] + np.arange(3), mode="clip")
            yield block("token before a mention", 0.3, self._stems[first - 1])
            yield block("token behind a mention", 0.3, self._stems[after])
            yield block("shapes behind a mention", 0.3, *shapes_behind.T)
            yield block("words before a mention", 0.3, self._words_from(first, -2))
            yield block("words behind a mention", 0.3, self._words_from(after, 2))
            yield block("gaps around a mention", 0.3, self._gaps[first], self._gaps[after])

    def _shape_of_name(self) -> list[Trait]:
        table, first, last, kinds, gaps = self._table, self._first, self._last, self._kinds, self._gaps
        opens_line = gaps[first] != SAME_LINE
        closes_line = gaps[last + 1] != SAME_LINE
        inner_kinds = kinds[self._inner]
        return [
            table.wording,
            np.minimum(last - first, 6),
            mixed(*inner_kinds.T),
            mixed(self._shapes[first], self._shapes[last]),
            mixed(kinds[last], first == last),
            mixed(kinds[last], kinds[last + 1], kinds.take(last + 2, mode="clip")),
            mixed(kinds[first], kinds[first - 1], opens_line),
            mixed(kinds[last], kinds[last + 1], closes_line),
            *((inner_kinds[:, :-1] == ord(shape)).any(1) & (first < last) for shape in (JOINER, INITIAL, ",")),
            mixed(kinds[last], table.wording, first[self._mention(0)] < _OPENING),
            mixed(*(_any_of(table.group, self._shapes[first] == ord(shape)) for shape in (UPPER, TITLE))),
            _any_of(table.group, opens_line & closes_line),
        ]

    def _wholeness(self) -> list[Trait]:
        """Whether it is one whole name, a part of one, or two run together."""
        table, first, after, shapes = self._table, self._first, self._after, self._shapes
        size = len(self._stems)
        suffix = shaped(shapes, SUFFIX)
        ends_in_suffix = suffix[self._last] | (suffix[self._last - 1] & shaped(shapes, ".")[self._last])
        ends_in_suffix &= self._last > first
        runs_on = sums(suffix & np.roll(shaped(shapes, _SENTENCE_OPENERS), -1), first, self._last) > 0
        is_whole = ends_in_suffix & ~runs_on
        reached = np.zeros(size + 1, np.int64)  # by a whole name that starts before each token
        np.maximum.at(reached, first[is_whole] + 1, after[is_whole])
        reached = np.maximum.accumulate(reached)
        starts_late = reached[first] >= after
        ends_early = reached[first + 1] > after
        is_named = is_whole & ~starts_late & ~ends_early
        introduced = np.full(table.kin.max() + 1, size)
        np.minimum.at(introduced, table.kin[is_named], first[is_named])
        has_suffix = _any_of(table.kin, ends_in_suffix)
        rank = np.argsort(np.argsort(introduced, kind="stable"))
        is_listed = introduced[table.kin] < size
        name_word = shaped(shapes, NAME_WORD)
        touched_before = name_word[first - 1] & (self._gaps[first] == SAME_LINE)
        touched_behind = name_word[after] & (self._gaps[after] == SAME_LINE)
        return [
            runs_on,
            ends_early,
            mixed(starts_late, ends_in_suffix),
            mixed(ends_in_suffix, has_suffix),
            self._halves_of_mentions(~touched_before),
            self._halves_of_mentions(~touched_behind),
            mixed(size_of(self._frequency[first] // 2), ends_in_suffix),
            mixed(size_of(np.bincount(table.kin)[table.kin]), has_suffix),
            np.where(is_listed, 1 + np.minimum(rank[table.kin], 3), 0),
            np.where(is_listed, size_of((introduced < size).sum()), 0),
        ]

    def _halves_of_mentions(self, holds: Mask) -> Ints:
        """2 where it holds for all mentions of the value, 1 for half of them or more, and else 0."""
        group = self._table.group
        return np.asarray(np.bincount(group, holds)[group] * 2 // self._count, np.int64)


def _traits(name: str, traits: list[Trait]) -> Block:
    """Each trait is one feature."""
    return block(name, _TRAIT_SCALE, np.arange(len(traits)), np.array(traits, np.uint32).T)


def _any_of(group: Ints, holds: Mask) -> Mask:
    """For each candidate, whether it holds for one of its group."""
    return np.asarray(np.bincount(group, holds)[group] > 0)
