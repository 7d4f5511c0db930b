"""When two spellings are one value."""

import re
import unicodedata
from functools import lru_cache

from ontology_packs.confidence import Value
from ontology_packs.fields import Field
from ontology_packs.names import unlinked
from ontology_packs.party_names import name_key_of

_SHORT_FORMS = {"incorporated": "inc", "corporation": "corp", "limited": "ltd", "company": "co"}
NAME_SUFFIXES = frozenset(
    [
        *_SHORT_FORMS,
        *_SHORT_FORMS.values(),
        *re.findall(r"\w+", "llc llp lllp lp plc pllc pc na gmbh ag kg sa sas sarl srl spa bv nv ab oy pty pte jr sr"),
    ]
)
_UNSPOKEN = re.compile(r"[.'’\u0300-\u036f]")
_TWO_FORMS = re.compile(rf"(?ai)(?<=[\s_])(?:{'|'.join([*_SHORT_FORMS, *_SHORT_FORMS.values()])})\.?$")
_WORD = re.compile(r"[^\W_]+|(?<=\w)[+#]+")


def is_text(field: Field) -> bool:
    return field.spec.type in ("text", "name", "reference")


@lru_cache(maxsize=1 << 16)
def name_words(text: str) -> tuple[str, ...]:
    plain = _UNSPOKEN.sub("", unicodedata.normalize("NFKD", unlinked(text)).casefold())
    return tuple(_SHORT_FORMS.get(word, word) for word in _WORD.findall(plain) if word not in ("and", "the"))


def text_key(text: str) -> str:
    """`The Acme Company, Inc.` and `ACME CO INC` have one key."""
    return "".join(name_words(text)) or text


def bare_key(text: str) -> str:
    """The key without a name's suffixes."""
    words = list(name_words(text))
    while len(words) > 1 and words[-1] in NAME_SUFFIXES:
        words.pop()
    return "".join(words) or text


def suffixes_in(text: str) -> dict[str, str]:
    """Those that have a long and a short form, as written, by the short form."""
    return {name_words(found[0])[0]: found[0] for found in _TWO_FORMS.finditer(text)}


def respelled(text: str, spellings: dict[str, str], suffixes: dict[str, str]) -> str:
    """As the examples write it, or else with its suffix as they write that."""
    return spellings.get(text_key(text)) or _TWO_FORMS.sub(
        lambda found: suffixes.get(name_words(found[0])[0], found[0]), text
    )


def key_of(field: Field, value: Value) -> Value:
    return text_key(str(value)) if is_text(field) else value


def nearly_same(field: Field, one: Value, other: Value) -> bool:
    if field.spec.type == "name" and name_key_of(str(one)) == name_key_of(str(other)):
        return True
    if is_text(field):
        return bare_key(str(one)) == bare_key(str(other))
    if field.spec.type == "duration" and not isinstance(one, str) and not isinstance(other, str):
        return abs(one - other) <= 0.02 * abs(other)  # six months are 180 to 183 days
    return str(one)[:10] == str(other)[:10] if field.spec.type == "datetime" else one == other
