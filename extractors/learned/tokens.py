"""A document's prose as arrays, with an element for each word or symbol."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from extractors.learned.spelling import NAME_SUFFIXES
from extractors.patterns.markup import without_markup

Ints = NDArray[np.int64]
Hashes = NDArray[np.uint32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Trait = NDArray[np.integer] | Mask

_TOKEN = re.compile(r"(\w+(?:[.'’&-]\w+)*|\S)")
_JOINING = frozenset(re.findall(r"\S+", "of and & the for de del la du van von der"))
_GRAMMAR = frozenset(
    re.findall(
        r"\w+",
        "a an this that these those such any all each its their his her our your it we you they is are was were be "
        "been has have had shall will must not no or nor but if as at by in into on to from with without within "
        "between among under upon than which who whose whereas",
    )
)
_STEM = 6  # letters
_LONGEST_NUMBER = 4  # digits. A number's stem is its length, and longer ones all have the same
_QUOTATION_MARKS = "“”‘’'«»"
_GOLDEN_RATIO = np.uint32(0x9E3779B1)  # the usual constants for scattering the bits of a hash
_SCATTER = np.uint32(0x7F4A7C15)

# The spacing before a token.
SAME_LINE = 0
NEW_LINE = 1  # or a run of spaces
APART = 2  # an empty line, or the start of the text

# A token's shape is one character: a symbol is its own, and these are the others.
TITLE = "T"  # Acme
UPPER = "U"  # ACME
LOWER = "a"
INITIAL = "I"  # one capital
SUFFIX = "S"  # of a name: Ltd
LOWER_SUFFIX = "s"  # limited
NUMBER = "0"
JOINER = "j"  # it may join a name's parts: of, van
GRAMMAR = "g"  # any other word of grammar
TITLE_GRAMMAR = "G"
NAME_WORD = TITLE + UPPER + INITIAL + SUFFIX
MEANINGFUL = TITLE + UPPER + LOWER + SUFFIX + LOWER_SUFFIX


class FeatureBlock(NamedTuple):
    """Features of one kind, with a row for each candidate. A model is slower to trust those with a small scale."""

    hashes: Hashes
    scale: float


def hashed(text: str) -> int:
    """A number that is the same in every process, as Python's own hash is not."""
    return crc32(text.encode("utf-8", "replace"))


def mixed(*parts: Trait | int) -> Hashes:
    """One hash for each combination of the parts."""
    total = np.zeros(1, np.uint32)
    for part in parts:
        total = (total ^ np.asarray(part).astype(np.uint32, copy=False)) * _GOLDEN_RATIO + _SCATTER
        total ^= total >> np.uint32(15)
    return total


def block(name: str, scale: float, *parts: Trait | int) -> FeatureBlock:
    """A feature for each combination of the parts. The name keeps them apart from those of other blocks."""
    return FeatureBlock(mixed(hashed(name), *parts), scale)


def size_of(counts: Ints) -> Ints:
    """0, 1, 2 to 3, 4 to 7 and so on are one size each."""
    return np.frexp(counts)[1].astype(np.int64)


@lru_cache(maxsize=1 << 17)
def _described(token: str) -> tuple[int, int, int]:
    """Hashes of its stem and of all of it, and its shape."""
    lower = token.casefold().replace(".", "") or token
    if lower not in _JOINING and not token[0].isalnum():
        symbol = _plain_symbol(token[0])  # a word may start with an underscore
        return hashed(symbol), hashed(symbol), ord(symbol)
    shape = _shape_of_word(token, lower)
    if shape == NUMBER:
        stem = "0" * min(len(token), _LONGEST_NUMBER)
    else:
        singular = lower.removesuffix("s") if len(lower) > 3 else lower
        stem = singular[:_STEM]
    return hashed(stem), hashed(lower), ord(shape)


def _plain_symbol(symbol: str) -> str:
    """All quotation marks are one, and any other symbol outside ASCII is a dash."""
    if symbol in _QUOTATION_MARKS:
        return '"'
    return symbol if symbol.isascii() else "-"


def _shape_of_word(token: str, lower: str) -> str:
    if lower in _JOINING:
        return JOINER
    if lower in NAME_SUFFIXES:
        return LOWER_SUFFIX if token.islower() and len(token) > 4 else SUFFIX
    if len(token) == 1 and token.isupper():
        return INITIAL
    if lower in _GRAMMAR:
        return GRAMMAR if token.islower() else TITLE_GRAMMAR
    if token.isupper():
        return UPPER
    if token[0].isdigit():
        return NUMBER
    return LOWER if token.islower() else TITLE


@lru_cache(maxsize=1 << 12)
def _spacing(space: str) -> int:
    if space.count("\n") > 1:
        return APART
    return NEW_LINE if "\n" in space or len(space) > 2 else SAME_LINE


class Tokens:
    """For each token: its offsets, hashes of its stem and of all of it, its shape, and the spacing before it."""

    def __init__(self, prose: str) -> None:
        self.text = without_markup(prose)
        parts = _TOKEN.split(self.text)  # a space and a token in turn, with a space at either end
        tokens = parts[1::2]
        spaces_between = parts[2:-1:2]
        part_ends = np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))
        self.starts = part_ends[:-1:2]
        self.ends = part_ends[1::2]
        # Each different token is described once.
        numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
        descriptions = np.array(list(map(_described, numbers)), np.uint32).reshape(-1, 3)
        self.stems, self.words, shapes = descriptions[list(map(numbers.__getitem__, tokens))].T
        self.shapes = shapes.astype(np.uint8)
        self.spacing = np.array([APART, *map(_spacing, spaces_between)][: len(tokens)], np.uint8)

    def __len__(self) -> int:
        return len(self.starts)

    def covering(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """For spans of the text, their first tokens and the tokens after them."""
        return np.searchsorted(self.ends, starts, "right"), np.searchsorted(self.starts, ends)


def shaped(shapes: NDArray[np.uint8], *among: str) -> Mask:
    """Which tokens have one of these shapes."""
    wanted = np.zeros(256, np.bool_)
    wanted[list("".join(among).encode())] = True
    return wanted[shapes]


def sums(values: NDArray[np.number] | Mask, first: Ints, after: Ints) -> Floats:
    """The sum over each range, which may reach past either end."""
    running = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])
    return np.asarray(running.take(after, mode="clip") - running.take(first, mode="clip"))
