"""Telling kinds of notes apart by the keys that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations
from math import fsum, log

from extractors.inference.samples import Sample
from ontology_packs.format import MAX_ITEMS

_ALIKE = 0.5
_ALIKE_IF_CONTAINED = 0.25  # one note fills in keys that the other leaves out
_NEARLY_ALL = 0.85
_MAX_RARITY = 8  # a key in one note of so many is as rare as any
_MIN_COMPANY = 0.3
_MAX_PAIRED = 40  # keys of one note
_OUTWEIGHS = 3  # times
_MAX_CLUSTERS = 2 * MAX_ITEMS


class KeyShapes:
    """Compares notes by their sets of keys, which are their shapes."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._weights = _key_weights(samples)

    def weight(self, keys: Iterable[str]) -> float:
        """How much these keys say about the kind of a note."""
        return fsum(self._weights.get(key, 0) for key in keys)

    def is_variant(self, keys: frozenset[str], main: frozenset[str]) -> bool:
        """Whether these are mostly the main kind's keys, and do not put keys of their own in place of its others."""
        shared = self.weight(keys & main)
        own = self.weight(keys - main)
        lacking = self.weight(main - keys)
        return shared > max(own, _OUTWEIGHS * min(own, lacking))

    def clusters(self, samples: Sequence[Sample]) -> list[list[Sample]]:
        """The notes grouped by like shapes, the largest group first. A note that shares no key is in none."""
        by_shape: defaultdict[frozenset[str], list[Sample]] = defaultdict(list)
        for sample in samples:
            if shape := frozenset(sample.keys & self._weights.keys()):
                by_shape[shape].append(sample)
        # The second pass joins clusters that two unusual notes began.
        first = self._joined(list(by_shape.items()))
        return sorted(self._joined([(core_keys(notes), notes) for notes in first]), key=len, reverse=True)

    def _joined(self, parts: list[tuple[frozenset[str], list[Sample]]]) -> list[list[Sample]]:
        """The groups of notes that are left once each, from the largest, has joined the one most like it."""
        joined: dict[frozenset[str], list[Sample]] = {}
        for shape, notes in sorted(parts, key=lambda part: (-len(part[1]), -len(part[0]), sorted(part[0]))):
            nearest = max(joined, key=lambda other: self.likeness(shape, other), default=None)
            if nearest is not None and (nearest == shape or self.likeness(shape, nearest) >= 1):
                joined[nearest] += notes
            elif len(joined) < _MAX_CLUSTERS:
                joined[shape] = [*notes]
        return list(joined.values())

    def likeness(self, one: frozenset[str], other: frozenset[str]) -> float:
        """How alike two shapes are. It is 1 or more if their notes are of one kind."""
        if one.isdisjoint(other):
            return 0
        shared = self.weight(one & other)
        every = self.weight(one | other)
        is_contained = shared >= _NEARLY_ALL * min(self.weight(one), self.weight(other))
        needed = _ALIKE_IF_CONTAINED if len(one & other) > 1 and is_contained else _ALIKE
        return shared / (every or 1) / needed


def _key_weights(samples: Sequence[Sample]) -> dict[str, float]:
    """A weight for each key that several notes have.

    A key says most if it is rare and usually comes with another. `created` and a stray `pinned` say little.
    """
    uses = Counter(key for sample in samples for key in sample.keys)
    shared = {key for key, count in uses.items() if count > 1}
    pairs: Counter[tuple[str, ...]] = Counter()
    for sample in samples:
        pairs.update(permutations(sorted(sample.keys & shared)[:_MAX_PAIRED], 2))
    company = dict.fromkeys(shared, _MIN_COMPANY)  # how closely a key goes with its most usual companion
    for (key, other), with_both in pairs.items():
        with_either = uses[key] + uses[other] - with_both
        company[key] = max(company[key], with_both / with_either)
    with_keys = sum(bool(sample.keys) for sample in samples)
    weights = {}
    for key in shared:
        rarity = min(with_keys / uses[key], _MAX_RARITY)
        weights[key] = log(1 + rarity) * company[key] ** 2
    return weights


def core_keys(samples: Sequence[Sample]) -> frozenset[str]:
    """The keys that at least half of the notes have."""
    uses = Counter(key for sample in samples for key in sample.keys)
    return frozenset(key for key, count in uses.items() if 2 * count >= len(samples))
