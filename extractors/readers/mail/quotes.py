"""Where a reply quotes earlier mail. What a forward passes on is no quotation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extractors.note import Span

_LIST_TAGS = r"\s*(?:\[[^\]]{1,40}\]\s*)*"  # such as [EXTERNAL]
_FORWARD_SUBJECT = re.compile(_LIST_TAGS + r"\[?(?:fwd?|wg|tr|rv|enc|doorst|i)\s*:", re.IGNORECASE)
_REPLY_SUBJECT = re.compile(_LIST_TAGS + r"(?:re|aw|sv|antw|odp|res|r|ynt|回复|答复|回覆)\s?[:：]", re.IGNORECASE)
_PREFIXES = re.compile(r"^(?:\s*(?:\[[^\]]{1,40}\]|\w{1,5}\s?[:：]))*\s*")  # of a subject, in any language
_LINE = re.compile(r"^(?P<marks>(?:[ \t]{0,3}>)*)(?P<words>.*)", re.MULTILINE)
_FORWARD_LINE = re.compile(
    r"[-\s]*(?:(?:begin )?forwarded message(?: from .*)?"
    r"|weitergeleitete nachricht|message transféré|mensaje reenviado)[-\s:]*",
    re.IGNORECASE,
)
_ORIGINAL_LINE = re.compile(
    r"[-_\s]*(?:original (?:message|e-?mail)|ursprüngliche nachricht|message d.origine|mensaje original)[-_\s]*",
    re.IGNORECASE,
)
# Such as "On 3 May, Ann <ann@example.com> wrote:". The last form needs only an address, a year and a time.
_ATTRIBUTION = re.compile(
    r"(?=.{0,300}[\d@])(?:On|Am|Le|El|Il|Op|Em|Den)\s.{0,250}"
    r"\b(?:wrote|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev)\b.{0,120}:"
    r"|.{0,120}@.{0,80}\b(?:wrote|writes):"
    r"|-{2,} ?On\s.{0,250}\bwrote ?-{2,}"
    r"|(?=.{0,250}<\S{1,80}@\S{1,80}>)(?=.{0,250}\b20\d\d)(?=.{0,250}\d[:.]\d\d).{0,250}[:：]"  # in any language
)
_HEADER = re.compile(
    r"\*?(?:(?P<sender>from|von|de|van|da)|(?P<sent>sent|gesendet|envoyé|enviado|verzonden|inviato)"
    r"|(?P<subject>subject|betreff|objet|asunto|onderwerp|oggetto)|date|datum|fecha|to|cc|an|à|para|aan|reply-to)\s?:",
    re.IGNORECASE,
)
_NAME_WROTE = re.compile(r"(?!You |I |We )(?:[A-Z][\w.'-]* ){1,4}wrote:")
_ANY_HEADER = re.compile(r"[^\d:：]{1,20}[:：]\*?\s*(?P<value>.*)")
_MIN_HEADERS = 3
_MAX_HEADER_LINES = 12


class _Line(NamedTuple):
    words: str
    depth: int  # how many `>` stand before it
    span: Span


def is_reply(subject: str) -> bool:
    return bool(_REPLY_SUBJECT.match(subject))


def quoted_spans(text: str, subject: str) -> Iterator[Span]:
    """The spans of a message's body that quote earlier mail. A body with no words of its own is taken for a forward."""
    lines = list(_lines(text))
    is_forward = bool(_FORWARD_SUBJECT.match(subject)) or _is_all_passed_on(lines)
    own_depth = 0  # of the message that speaks
    at = 0
    while at < len(lines):
        line = lines[at]
        ahead = lines[at : at + _MAX_HEADER_LINES]
        opening = _opening(ahead)
        if not opening and is_reply(subject):
            opening = _opening_in_reply(ahead, subject)
        after = at + len(opening)
        is_deeper = line.depth > own_depth
        if (is_forward and (opening or is_deeper)) or (_FORWARD_LINE.fullmatch(line.words) and not is_deeper):
            # From here on, the forwarded message is the one that speaks.
            is_forward = any(_FORWARD_SUBJECT.match(each.words.partition(":")[2]) for each in opening)
            own_depth = lines[min(after, len(lines) - 1)].depth
        elif is_deeper:
            yield line.span
            after = at + 1
        elif opening and after < len(lines) and lines[after].depth <= own_depth:  # nothing marks where it ends
            yield line.span[0], len(text)
            return
        else:
            yield from (each.span for each in opening)
        at = max(after, at + 1)


def _is_all_passed_on(lines: list[_Line]) -> bool:
    """Whether a body is wholly an earlier message: all quoted, or unquoted under that message's headers."""
    if all(line.depth for line in lines):
        return True
    opens_with_headers = any(_HEADER.match(line.words) for line in _opening(lines[:_MAX_HEADER_LINES]))
    return opens_with_headers and not any(line.depth for line in lines)


def _lines(text: str) -> Iterator[_Line]:
    """The lines that are not blank."""
    for found in _LINE.finditer(text):
        if words := found["words"].strip():
            yield _Line(words, found["marks"].count(">"), found.span())


def _opening(lines: list[_Line]) -> list[_Line]:
    """The lines at the start that introduce an earlier message, if they do."""
    first = lines[0].words
    if _ATTRIBUTION.fullmatch(first):
        return lines[:1]
    if len(lines) > 1 and not first.endswith(".") and _ATTRIBUTION.fullmatch(f"{first} {lines[1].words}"):
        return [] if _ATTRIBUTION.fullmatch(lines[1].words) else lines[:2]
    if _FORWARD_LINE.fullmatch(first) or _ORIGINAL_LINE.fullmatch(first):
        return [lines[0], *_header_lines(lines[1:], _HEADER)]
    headers = _header_lines(lines, _HEADER)
    return headers if _are_of_a_mail(headers) else []


def _are_of_a_mail(headers: list[_Line]) -> bool:
    """Whether lines such as "From:" and "To:" head an e-mail, and not a letter or a list."""
    names = {header.lastgroup for line in headers if (header := _HEADER.match(line.words))}
    is_addressed = len(headers) >= _MIN_HEADERS and "@" in headers[0].words
    return "sender" in names and ("sent" in names or "subject" in names or is_addressed)


def _header_lines(lines: list[_Line], header: re.Pattern[str]) -> list[_Line]:
    """The lines at the start that match `header`, with those that a list of addresses wraps onto."""
    for at, line in enumerate(lines):
        is_wrapped = at > 0 and "@" in line.words and lines[at - 1].words.endswith((",", ";", "<"))
        if not (header.match(line.words) or is_wrapped):
            return lines[:at]
    return lines


def _opening_in_reply(lines: list[_Line], subject: str) -> list[_Line]:
    """The lines at the start that introduce an earlier message, by signs that count only in a reply.

    One is "Ann wrote:". The other is headers in any language, the last of which repeats the subject.
    """
    if _NAME_WROTE.fullmatch(lines[0].words):
        return lines[:1]
    topic = _PREFIXES.sub("", subject)
    headers = _header_lines(lines, _ANY_HEADER)
    for count, line in enumerate(headers, 1):
        header = _ANY_HEADER.match(line.words)
        if header and count >= _MIN_HEADERS and topic and _PREFIXES.sub("", header["value"]) == topic:
            return headers[:count]
    return []
