"""The sentences in which an amendment speaks of a field, though no rule could read a value from them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from extractors.evidence import Evidence
from extractors.note import MAX_QUOTE
from ontology_packs.amendments import AMENDMENT, VALUE_SIGN
from ontology_packs.format import Amendments
from ontology_packs.regexes import compile_regex
from ontology_packs.rules import VALUE_MARK

SENTENCE_END = re.compile(r"(?:[.;]\s|\n[ \t\r]*\n)\s*+(?=[A-Z\d(])")
NO_VALUE = "no-value"  # the rule of words that change a field, and do not say to what
GIVES_NO_VALUE = "it gives no value"  # their problem
_REGEX_SECONDS = 1
# Such as "## 4.2 Fees" or "Section 4. (a)". The group is the number.
_NUMBERED_LINE = re.compile(r"[\s#*_>]*(?:[A-Za-z]+ (?=\d+[.:]))?(\d{1,3}(?:\.\d+)*)[.):*]*\s+[*_]*[A-Z(]")


def section_at(text: str, line: int) -> str | None:
    """The number of the section that a line stands in: that of the nearest numbered line at or above it."""
    for above in reversed(text.split("\n")[:line]):
        if heading := _NUMBERED_LINE.match(above):
            return heading[1]
    return None


def citing(spec: Amendments, section: str) -> str:
    """A regex for a citation of this section, of a part of it, or of one that it is part of."""
    assert spec.section
    parts = section.split(".")
    wider = [r"\.".join(parts[:count]) for count in range(1, len(parts))]
    numbers = "|".join([re.escape(section) + r"(?:\.\d+)*", *wider])
    return spec.section.replace(VALUE_MARK, rf"(?:{numbers})(?!\.?\d)")


def first_mention(regex: str, name: str, text: str, unless: str | None = None) -> Evidence | None:
    """The first sentence that a regex finds, as evidence without a value for the field `name`.

    A sentence that takes too long to search counts as found.
    """
    pattern = compile_regex(regex, ignore_case=True)
    for start, sentence in _sentences(text):
        flat = " ".join(sentence.split())
        with suppress(TimeoutError):
            found = pattern.search(flat, timeout=_REGEX_SECONDS)
            if not found or is_excluded(unless, flat[: found.start()], flat[found.end() :]):
                continue
        quote = sentence[:MAX_QUOTE].rstrip()
        line = text.count("\n", 0, start) + 1
        return Evidence(name, None, line, quote, words=quote, method=AMENDMENT, rule=NO_VALUE, problem=GIVES_NO_VALUE)
    return None


def is_excluded(unless: str | None, before: str, after: str) -> bool:
    """Whether the pack's regex `unless` matches the text before and after a value.

    It does where the value is the amendment's own, or says how things stood before.
    """
    if not unless:
        return False
    pattern = compile_regex(unless.replace(VALUE_MARK, VALUE_SIGN), ignore_case=True)
    with suppress(TimeoutError):
        return bool(pattern.search(" ".join(f"{before}{VALUE_SIGN}{after}".split()), timeout=_REGEX_SECONDS))
    return False


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence, with the offset at which it starts."""
    start = 0
    for end in SENTENCE_END.finditer(text):
        yield start, text[start : end.end()]
        start = end.end()
    yield start, text[start:]
