"""Finding a quote in a text, whatever white space, quotation marks and dashes either has."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

_ALIKE = {"'": '"‘’‚‛“”„‟′″«»‹›`´', "-": "‐‑‒–—―−", " ": "\xad\u200b\u2060\ufeff"}
_PLAIN = str.maketrans({mark: plain for plain, marks in _ALIKE.items() for mark in marks})
_RUN = re.compile(r"-(?:\s*-)*|[^\s-]+")  # a word, or the hyphens that a typist writes for one dash


def quote_span(text: str, quote: str) -> tuple[int, int] | None:
    """Where the quote first stands in the text."""
    _, quote_runs = _squeezed_runs(quote)
    wanted = "".join(quote_runs)
    if not wanted:
        return None
    exact = quote.strip()
    start = text.find(exact)
    if start >= 0:
        return start, start + len(exact)
    squeezed, starts, squeezed_starts = _squeezed(text)
    start = squeezed.find(wanted)
    if start < 0:
        return None

    def offset(position: int) -> int:
        """Where a character of the squeezed text stands in the text."""
        run = bisect_right(squeezed_starts, position) - 1
        return starts[run] + position - squeezed_starts[run]

    return offset(start), offset(start + len(wanted) - 1) + 1


def _squeezed_runs(text: str) -> tuple[list[int], list[str]]:
    """Where each word or dash of the text starts, and each in its plain form."""
    runs = list(_RUN.finditer(text.translate(_PLAIN)))
    return [run.start() for run in runs], ["-" if run[0][0] == "-" else run[0] for run in runs]


@lru_cache(maxsize=4)
def _squeezed(text: str) -> tuple[str, list[int], list[int]]:
    """The plain text without white space, where each run starts in the text, and where it starts in the plain text."""
    starts, runs = _squeezed_runs(text)
    return "".join(runs), starts, [0, *accumulate(map(len, runs))]
