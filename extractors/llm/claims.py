"""A reader's claim counts only if its quote stands in the document, and gives the value."""

from typing import Any, NamedTuple

from extractors.evidence import Evidence, PassedOver
from extractors.llm.grounding import readings_at
from extractors.note import MAX_QUOTE, Note, Span
from extractors.patterns.markup import lowered, prose_with_indented, without_markup
from ontology_packs.confidence import Value
from ontology_packs.errors import InvalidValue, shorten
from ontology_packs.fields import Field, as_typed
from ontology_packs.name_mentions import spelling_in
from ontology_packs.party_names import name_key_of
from ontology_packs.quoting import quote_span

METHOD = "llm"
ENDPOINT = "grounded_quote"  # the two readers, as evidence names them in its `rule`
AGENT = "agent"
MAX_CLAIMED_QUOTE = 4000
_READERS = {ENDPOINT: "the LLM", AGENT: "an agent"}
_MIN_WORDS = 2  # of a quote that is to show a yes
_NEARLY_ALL = 0.99  # so that a part of the text is never rounded up to 100%
_ANSWERS = {"yes": "true", "no": "false"}


class Claim(NamedTuple):
    """A value that a reader gives for a field, with the words that it quotes for it."""

    value: Value | None  # None where the reader found none
    quote: str = ""


class Ungrounded(Exception):
    """Why a claim does not count, and how to mend it."""


class QuoteNotFound(Ungrounded):
    """The quote is not in this document. It may be in another of the entity's."""


def prose_to_read(note: Note) -> str:
    """The prose that a reader is shown, at the file's offsets. It keeps indented text, as pasted documents have."""
    return prose_with_indented(note)


def claims_in(answer: Any) -> list[Claim | None]:
    """The claims in an endpoint's answer for one field. None stands for one that has not the shape of a claim."""
    claims: list[Claim | None] = []
    for item in answer if isinstance(answer, list) else [answer]:
        given = item if isinstance(item, dict) else {"value": item}
        if given.get("value") is not None:
            quote = given.get("quote") or ""
            is_claim = isinstance(given["value"], Value) and isinstance(quote, str)
            claims.append(Claim(given["value"], quote) if is_claim else None)
    return claims


def evidence_for(field: Field, claim: Claim, note: Note, prose: str, reader: str) -> Evidence:
    """The evidence of a claim that has a value. Raises `Ungrounded`."""
    assert claim.value is not None
    typed = as_typed(claim.value).strip()
    value = _coerced(field, _ANSWERS.get(typed.lower(), typed) if field.cast == "boolean" else typed)
    if value is False and not claim.quote.strip():
        return Evidence(field.name, False, 1, "", "", METHOD, reader)
    quote = _located(claim.quote, prose)
    if field.cast == "boolean":
        if len(claim.quote.split()) < _MIN_WORDS:
            raise Ungrounded("The quote is too short to show anything. Quote the clause that answers the question.")
        words = quote
    elif field.cast == "text" and field.spec.type not in ("enum", "money"):
        find = _name_in if field.spec.type == "name" else _words_in
        words = find(typed, prose, quote)
        value = _coerced(field, " ".join(without_markup(prose[words[0] : words[1]]).split()))
    else:
        words = _reading_of(field, value, prose, quote)
    start, end = _kept_quote(note.text, quote, words)
    line = note.text.count("\n", 0, words[0]) + 1
    said = note.text[words[0] : min(words[1], end)]
    return Evidence(field.name, value, line, note.text[start:end].strip(), said, METHOD, reader)


def not_found(field: Field, reader: str, share: float | None) -> PassedOver:
    """The record of a reading that gave nothing. `share` is how much of the text was read, if that is known."""
    return PassedOver(field.name, 1, "", "", not_found_reason(reader, share), method=METHOD)


def not_found_reason(reader: str, share: float | None) -> str:
    """The words for a reading that gave nothing. The reason without a `share` is the start of all the others.

    It never says "not stated", which only a steward can.
    """
    reason = f"not found in what was read by {_READERS[reader]}"
    if share is None:
        return reason
    if share >= 1:
        return f"{reason}: the whole text"
    return f"{reason}: {min(share, _NEARLY_ALL):.0%} of the text"


def _coerced(field: Field, text: str) -> Value:
    if not text:
        raise Ungrounded("The value is empty. Give null if you found none.")
    try:
        return field.coerce(text)
    except InvalidValue as cause:
        raise Ungrounded(f"{field.name} is {field.type_label}, and {shorten(text)!r} is not: {cause}.") from None


def _located(quote: str, prose: str) -> Span:
    """Where a quote stands in the prose, with or without its markup. Raises `Ungrounded`."""
    if not quote.strip():
        raise Ungrounded("It needs a quote: copy the words of the passage that give the value.")
    if len(quote) > MAX_CLAIMED_QUOTE:
        raise Ungrounded(f"The quote is over {MAX_CLAIMED_QUOTE:,} characters. One sentence is enough.")
    if span := quote_span(prose, quote) or quote_span(without_markup(prose), without_markup(quote)):
        return span
    raise QuoteNotFound(
        "The quote does not stand in the text. Copy one unbroken run of words from one passage, with nothing left out "
        "or reworded. A shorter quote is safer."
    )


def _words_in(typed: str, prose: str, quote: Span) -> Span:
    """Where a text value stands in its quote, as whole words."""
    if not any(character.isalnum() for character in typed):
        raise Ungrounded(f"{shorten(typed)!r} has no word. For a blank or redacted value, give null.")
    start, quote_end = quote
    wanted = lowered(without_markup(typed))
    while span := quote_span(lowered(without_markup(prose[start:quote_end])), wanted):
        first = start + span[0]
        end = start + span[1]
        if not (prose[first - 1 : first].isalnum() or prose[end : end + 1].isalnum()):
            return first, end
        start = first + 1
    raise Ungrounded(f"The quote does not hold {shorten(typed)!r}. Give the value in the quote's own words.")


def _name_in(typed: str, prose: str, quote: Span) -> Span:
    """Where a name stands in its quote, as it was given or else in another spelling."""
    try:
        return _words_in(typed, prose, quote)
    except Ungrounded:
        span = spelling_in(prose[quote[0] : quote[1]], name_key_of(typed))
        if not span:
            raise
    return quote[0] + span[0], quote[0] + span[1]


def _reading_of(field: Field, value: Value, prose: str, quote: Span) -> Span:
    """Where the quote has words that give this value, such as a date or an amount. Raises `Ungrounded`."""
    readings = [
        (span, read) for span, read in readings_at(field, prose, quote) if span[0] < quote[1] and span[1] > quote[0]
    ]
    for span, read in readings:
        if read == value:
            return span
    if readings:
        given = ", ".join(dict.fromkeys(as_typed(read) for _, read in readings))
        raise Ungrounded(f"The quote gives {shorten(given)}, and not {as_typed(value)}. Mend the value or the quote.")
    if field.spec.type == "enum":
        raise Ungrounded(
            f"The quote does not hold {shorten(as_typed(value))!r}. A choice must stand in its quote, so for a "
            "judgement add a yes-or-no field, or a text field for the document's own words."
        )
    raise Ungrounded(
        f"No single {field.type_label} could be read in the quote. If it cuts the value or its unit short, quote more. "
        "Otherwise give null: a range, a sum that you worked out, another unit or a misprint is no value."
    )


def _kept_quote(text: str, quote: Span, words: Span) -> Span:
    """The quote, widened to all of the value's words and cut to size. It starts on the value's line."""
    quote_start, quote_end = quote
    words_start, words_end = words
    line_start = text.rfind("\n", 0, words_start) + 1
    end = max(quote_end, words_end)
    earliest_that_fits = min(words_start - MAX_QUOTE // 2, end - MAX_QUOTE)
    start = min(words_start, max(quote_start, line_start, earliest_that_fits))
    return start, min(end, start + MAX_QUOTE)
