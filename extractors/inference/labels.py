"""The labels that most of a folder's documents share, with the words that follow each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontology_packs.names import fold

_MOST = 0.4  # of the documents
_SAME_DOCUMENTS = 0.9  # a longer label that is in this share of a shorter one's documents replaces it
_PRINTED = 0.5  # a word in more of the documents than this belongs to the form
_VARIETY = 0.3  # different values for each document, at least
_MAX_WORDS = 4
_MAX_VALUE = 60  # characters. More is a sentence
_MAX_CHARACTERS = 8000  # of a document, since a form has its labels at the top
_CELL_BREAK = re.compile(r"\||\t| {2,}")
_TOKEN = re.compile(r"[^\W_]+")
_RULE = re.compile(r"[|:\s-]+")
_WORD = re.compile(r"[^\W\d_][^\W\d_'’./-]*\.?|#")


class Label(NamedTuple):
    words: str  # as most documents spell it
    values: list[str]  # the first that follows it in each document that has it


def shared_labels(texts: Sequence[str]) -> list[Label]:
    """The labels that many of the texts have, the most common first.

    A label opens a line or a cell, and what follows it is short and differs from one text to the next.
    """
    values: defaultdict[str, dict[int, str]] = defaultdict(dict)  # by folded label, and by the text's number
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with_colon = Counter[str]()
    printed = _printed_words(texts)
    for number, text in enumerate(texts):
        for words, value in _pairs(text[:_MAX_CHARACTERS]):
            if words.endswith(":"):
                words = words.removesuffix(":")
                with_colon[fold(words)] += 1
            elif printed.issuperset(_TOKEN.findall(fold(value))):  # the rest of a longer label, or the next one
                continue
            values[fold(words)].setdefault(number, value)
            spellings[fold(words)][words] += 1
    shared = {key: by_text for key, by_text in values.items() if len(by_text) >= max(2, _MOST * len(texts))}
    labels = []
    for key, by_text in shared.items():
        found = list(by_text.values())
        has_colon = with_colon[key] > len(found) / 2
        if _varies(found, has_colon=has_colon) and not _is_start_of_another(key, shared):
            [(spelling, _)] = spellings[key].most_common(1)
            labels.append(Label(spelling, found))
    return sorted(labels, key=lambda label: (-len(label.values), label.words))


def _printed_words(texts: Sequence[str]) -> set[str]:
    """The words that are in so many of the texts that they belong to the form itself."""
    uses = Counter(word for text in texts for word in set(_TOKEN.findall(fold(text))))
    return {word for word, count in uses.items() if count > _PRINTED * len(texts) and not _has_digit(word)}


def _varies(values: list[str], *, has_colon: bool) -> bool:
    """Whether the values differ enough for the words before them to be a label. Without a colon that takes more."""
    different = len(set(values))
    return different > 1 and (has_colon or different > _VARIETY * len(values))


def _is_start_of_another(key: str, shared: dict[str, dict[int, str]]) -> bool:
    """Whether a label is nearly always the start of a longer one, as `Invoice` may be of `Invoice date`."""
    longer = [other for other in shared if other.startswith(f"{key} ")]
    continued = [
        number
        for number, value in shared[key].items()
        if any(fold(f"{key} {value}").startswith(other) for other in longer)
    ]
    return len(continued) >= _SAME_DOCUMENTS * len(shared[key])


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Each possible label with its value: in the same cell, in the next, or under it in a table of one row."""
    rows = [_cells(line) for line in text.split("\n") if not _RULE.fullmatch(line)]
    for cells, below in zip(rows, [*rows[1:], []], strict=True):
        is_heading = len(cells) > 2 and len(cells) == len(below) and not any(map(_has_digit, cells))
        neighbours = below if is_heading else [*cells[1:], ""]
        for cell, beside in zip(cells, neighbours, strict=False):
            yield from ((words, value) for words, value in _readings(cell, beside) if 0 < len(value) <= _MAX_VALUE)


def _readings(cell: str, beside: str) -> Iterator[tuple[str, str]]:
    """Each way to read a cell as a label and its value, which is in the cell or else `beside` it."""
    before, colon, after = cell.partition(":")
    if colon and _is_label(before.split()):
        yield " ".join(before.split()) + colon, after.strip() or beside
        return
    words = cell.split()
    if _is_label(words) and beside:
        yield " ".join(words), beside
    for count in range(1, min(len(words), _MAX_WORDS + 1)):
        if _is_label(words[:count]) and not words[count][0].islower():
            yield " ".join(words[:count]), " ".join(words[count:])


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BREAK.split(line) if cell.strip()]


def _is_label(words: list[str]) -> bool:
    is_short = 0 < len(words) <= _MAX_WORDS and len("".join(words)) > 2
    return is_short and words[0][0].isupper() and all(map(_WORD.fullmatch, words))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
