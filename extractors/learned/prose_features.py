"""What a model sees of a candidate in the order of the text: its own words, those around it, and its other mentions."""

from collections.abc import Iterator

import numpy as np

from extractors.learned.candidate_table import CandidateTable
from extractors.learned.spelling import is_text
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
    FeatureBlock,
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
_INNER_TOKENS = 6  # of a candidate, that are looked at
_OUT_OF_REACH = 5  # a size of distance at which a defined term is no longer the candidate's
_TRAIT_SCALE = 0.8
_SENTENCE_OPENERS = TITLE + UPPER + TITLE_GRAMMAR + NUMBER + JOINER


class ProseFeatures:
    """Blocks of features, each with a row for each candidate. A trait is one small fact, such as a size or a flag."""

    def __init__(self, table: CandidateTable) -> None:
        self._table = table
        self._first = table.first
        self._after = table.after
        self._last = np.maximum(table.after - 1, table.first)
        self._inner = np.minimum(self._first[:, None] + np.arange(_INNER_TOKENS), self._last[:, None])
        # One more token stands for all that lies outside the text.
        self._stems = np.append(table.stems, np.uint32(0))
        self._shapes = np.append(table.shapes, np.uint8(0))
        self._kinds = np.where(self._shapes == ord(UPPER), ord(TITLE), self._shapes)
        self._spacing = np.append(table.spacing, np.uint8(APART))
        _, word, counts = np.unique(self._stems, return_inverse=True, return_counts=True)
        self._frequency = counts[word]
        meaningful = shaped(self._shapes, MEANINGFUL)
        self._words = np.concatenate([[0], self._stems[meaningful], [0]]).astype(np.uint32)
        self._words_before = meaningful.cumsum() - meaningful
        self._by_value = np.lexsort((table.first, table.group))  # the rows, with each value's mentions together
        self._count = np.bincount(table.group)[table.group]  # of the mentions of each candidate's value
        self._mentions_start = np.searchsorted(table.group[self._by_value], table.group)

    def near_blocks(self, field: Field) -> Iterator[FeatureBlock]:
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

    def far_blocks(self, field: Field) -> Iterator[FeatureBlock]:
        """Those that need running text."""
        yield from self._words_around()
        yield from self._openings()
        yield _traits("defined term", self._defined_term())
        if is_text(field):
            yield from self._other_mentions()

    def _around(self, edge: Ints, steps: range) -> Ints:
        """The tokens at these steps from each edge, and -1 for those outside the document."""
        at = edge[:, None] + np.array(steps)
        origin = self._table.origin[:, None]
        return np.where((at >= origin) & (at < origin + self._table.length[:, None]), at, -1)

    def _words_from(self, edge: Ints, count: int) -> Hashes:
        """The next words with a meaning, or the last ones for a count under 0. They reach further than tokens do."""
        steps = np.arange(1, count + 1) if count > 0 else -np.arange(-count)
        return np.asarray(self._words.take(self._words_before[edge][:, None] + steps, mode="clip"))

    def _mention(self, number: Ints | int) -> Ints:
        """For each candidate, that mention of its value."""
        return np.asarray(self._by_value[self._mentions_start + np.minimum(number, self._count - 1)])

    def _own_words(self) -> Iterator[FeatureBlock]:
        table = self._table
        yield block("value", 1, np.array([hashed(str(key)) for key in table.keys], np.uint32)[table.group])
        yield block("first word", 0.5, self._stems[self._first])
        yield block("last word", 0.7, self._stems[self._last])

    def _tokens_beside(self) -> Iterator[FeatureBlock]:
        stems = self._stems
        shapes = self._shapes
        before = self._around(self._first, range(-1, -4, -1))
        behind = self._around(self._after, range(3))
        for side, near in (("before", before), ("behind", behind)):
            yield block(f"each token {side}", 0.7, np.arange(3), stems[near])
            yield block(f"pairs of tokens {side}", 0.7, stems[near[:, :2]], stems[near[:, 1:]], np.arange(2))
            yield block(f"shape {side}", 1, shapes[near[:, 0]])
            yield block(f"three shapes {side}", 0.7, *shapes[near].T)

    def _words_around(self) -> Iterator[FeatureBlock]:
        before = self._words_from(self._first, -24)
        behind = self._words_from(self._after, 12)
        yield block("ten tokens before", 0.4, self._stems[self._around(self._first, range(-1, -11, -1))])
        yield block("ten tokens behind", 0.4, self._stems[self._around(self._after, range(10))])
        yield block("words before", 0.6, before[:, :4])
        yield block("words behind", 0.6, behind[:, :4])
        yield block("words around", 0.5, np.hstack([before, behind]))

    def _openings(self) -> Iterator[FeatureBlock]:
        """How its paragraph and its sentence start, and how far back."""
        shapes = self._shapes
        first = self._first
        paragraph = self._spacing == APART
        is_shortened = np.roll(shaped(shapes, SUFFIX, INITIAL), 2)
        stopped = np.roll(shaped(shapes, "."), 1) & shaped(shapes, _SENTENCE_OPENERS) & ~is_shortened
        for part, opens in (("paragraph", paragraph), ("sentence", paragraph | stopped)):
            start = np.flatnonzero(opens)[opens.cumsum()[first] - 1]
            yield block(f"start of its {part}", 0.5, self._words_from(start, 3))
            yield block(f"way into its {part}", 0.5, size_of((first - start) // 4))

    def _place(self) -> list[Trait]:
        """Where in the text it stands, how often, and near what."""
        table = self._table
        first = self._first
        place = first - table.origin
        earliest = first[self._mention(0)]
        latest = first[self._mention(self._count)]
        return [
            np.zeros_like(place),  # which all candidates share
            size_of(place // 16),  # how far from the start
            size_of(place // 24) // 2,  # the same, more coarsely
            place * 8 // table.length,  # in which eighth of the text
            size_of((table.length - place) // 32),  # how far from the end
            size_of(self._count),
            np.minimum(np.argsort(self._by_value) - self._mentions_start, 2),  # the first, second or a later mention
            size_of(earliest // 32),
            mixed(earliest < _OPENING, (latest - table.origin) * 4 // table.length),  # how its mentions spread
            np.minimum(table.hints * 4, 5).astype(np.int64),  # how near to the field's own words
            table.other_rule,
            mixed(self._spacing[first], self._spacing[self._last + 1]),
        ]

    def _rank(self, field: Field) -> list[Trait]:
        """How many candidates and values come before it, and whether it is the least or the greatest."""
        table = self._table
        ranks = np.argsort(np.argsort(table.amounts(field)))[table.group]
        return [size_of(np.arange(len(table))), size_of(table.group), mixed(ranks == 0, ranks == ranks.max())]

    def _defined_term(self) -> list[Trait]:
        """What the text goes on to call it, as in `Acme Ltd, of Leeds (the "Builder")`."""
        table = self._table
        shapes = self._shapes
        stems = self._stems
        led = np.roll(shaped(shapes, "(", GRAMMAR, JOINER), 2) | np.roll(shaped(shapes, "("), 3)
        is_term = led & np.roll(shaped(shapes, '"'), 1) & shaped(shapes, TITLE, UPPER, SUFFIX)
        terms = np.append(np.flatnonzero(is_term), -1)
        term = terms[np.searchsorted(terms[:-1], self._after)]
        reach = np.where(term < 0, _OUT_OF_REACH, np.minimum(size_of((term - self._after) // 3), _OUT_OF_REACH))
        term = np.where(reach < _OUT_OF_REACH, term, -1)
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

    def _other_mentions(self) -> Iterator[FeatureBlock]:
        """A name may be introduced in one place and sign in another, and neither says enough alone."""
        for other in (self._mention(0), self._mention(1), self._mention(self._count)):
            first = self._first[other]
            after = self._after[other]
            shapes_behind = self._kinds.take(after[:, None] + np.arange(3), mode="clip")
            yield block("token before a mention", 0.3, self._stems[first - 1])
            yield block("token behind a mention", 0.3, self._stems[after])
            yield block("shapes behind a mention", 0.3, *shapes_behind.T)
            yield block("words before a mention", 0.3, self._words_from(first, -2))
            yield block("words behind a mention", 0.3, self._words_from(after, 2))
            yield block("gaps around a mention", 0.3, self._spacing[first], self._spacing[after])

    def _shape_of_name(self) -> list[Trait]:
        table = self._table
        first = self._first
        last = self._last
        kinds = self._kinds
        opens_line = self._spacing[first] != SAME_LINE
        closes_line = self._spacing[last + 1] != SAME_LINE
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
        table = self._table
        first = self._first
        after = self._after
        ends_in_suffix, runs_on = self._suffixes()
        is_whole = ends_in_suffix & ~runs_on
        starts_late, ends_early = self._cut_from(is_whole)
        has_suffix = _any_of(table.kin, ends_in_suffix)
        name_word = shaped(self._shapes, NAME_WORD)
        touched_before = name_word[first - 1] & (self._spacing[first] == SAME_LINE)
        touched_behind = name_word[after] & (self._spacing[after] == SAME_LINE)
        return [
            runs_on,
            ends_early,
            mixed(starts_late, ends_in_suffix),
            mixed(ends_in_suffix, has_suffix),
            self._halves_of_mentions(~touched_before),
            self._halves_of_mentions(~touched_behind),
            mixed(size_of(self._frequency[first] // 2), ends_in_suffix),
            mixed(size_of(np.bincount(table.kin)[table.kin]), has_suffix),
            *self._order_of_introduction(is_whole & ~starts_late & ~ends_early),
        ]

    def _suffixes(self) -> tuple[Mask, Mask]:
        """Whether each candidate ends in a suffix such as `Ltd`, and whether it runs on past one into another name."""
        last = self._last
        suffix = shaped(self._shapes, SUFFIX)
        ends_in_suffix = suffix[last] | (suffix[last - 1] & shaped(self._shapes, ".")[last])
        before_name = suffix & np.roll(shaped(self._shapes, _SENTENCE_OPENERS), -1)
        return ends_in_suffix & (last > self._first), sums(before_name, self._first, last) > 0

    def _cut_from(self, is_whole: Mask) -> tuple[Mask, Mask]:
        """Whether each candidate starts later than a whole name that holds it, and whether it ends sooner."""
        reached = np.zeros(len(self._stems) + 1, np.int64)  # by a whole name that starts before each token
        np.maximum.at(reached, self._first[is_whole] + 1, self._after[is_whole])
        reached = np.maximum.accumulate(reached)
        return reached[self._first] >= self._after, reached[self._first + 1] > self._after

    def _order_of_introduction(self, is_name: Mask) -> list[Trait]:
        """Whether it is the first, second, third or a later name that the text gives in full, and of how many."""
        kin = self._table.kin
        never = len(self._stems)
        introduced = np.full(kin.max() + 1, never)
        np.minimum.at(introduced, kin[is_name], self._first[is_name])
        rank = np.argsort(np.argsort(introduced, kind="stable"))
        is_introduced = introduced[kin] < never
        return [
            np.where(is_introduced, 1 + np.minimum(rank[kin], 3), 0),
            np.where(is_introduced, size_of((introduced < never).sum()), 0),
        ]

    def _halves_of_mentions(self, holds: Mask) -> Ints:
        """2 where it holds for all mentions of the value, 1 for half of them or more, and else 0."""
        group = self._table.group
        return np.asarray(np.bincount(group, holds)[group] * 2 // self._count, np.int64)


def _traits(name: str, traits: list[Trait]) -> FeatureBlock:
    """Each trait is one feature."""
    return block(name, _TRAIT_SCALE, np.arange(len(traits)), np.array(traits, np.uint32).T)


def _any_of(group: Ints, holds: Mask) -> Mask:
    """For each candidate, whether it holds for one of its group."""
    return np.asarray(np.bincount(group, holds)[group] > 0)
