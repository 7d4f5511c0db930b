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
_REGEX_SECONDS = 1


def first_mention(spec: Amendments, name: str, text: str) -> Evidence | None:
    """As evidence without a value. A sentence that takes too long to search counts as one."""
    pattern = compile_regex(spec.mentions[name], ignore_case=True)
    for start, sentence in _sentences(text):
        flat = " ".join(sentence.split())
        with suppress(TimeoutError):
            found = pattern.search(flat, timeout=_REGEX_SECONDS)
            if not found or is_excluded(spec, flat[: found.start()], flat[found.end() :]):
                continue
        quote = sentence[:MAX_QUOTE].rstrip()
        line = text.count("\n", 0, start) + 1
        return Evidence(name, None, line, quote, quote, AMENDMENT, NO_VALUE, "it gives no value")
    return None


def is_excluded(spec: Amendments, before: str, after: str) -> bool:
    """Whether what stands between these words is the amendment's own, or how things stood before."""
    if not spec.unless:
        return False
    pattern = compile_regex(spec.unless.replace(VALUE_MARK, VALUE_SIGN), ignore_case=True)
    with suppress(TimeoutError):
        return bool(pattern.search(" ".join(f"{before}{VALUE_SIGN}{after}".split()), timeout=_REGEX_SECONDS))
    return False


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in SENTENCE_END.finditer(text):
        yield start, text[start : end.end()]
        start = end.end()
    yield start, text[start:]
