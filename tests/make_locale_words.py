"""Writes `locale_words.json` from the Unicode CLDR, as Babel ships it: `python -m tests.make_locale_words`.

Babel takes seconds to load all these locales, and the table takes a millisecond.
"""

import json
import re
from collections import defaultdict
from datetime import date

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global
from babel.numbers import get_currency_precision, get_territory_currencies

from ontology_packs.coercion.locale_words import TABLE, folded

AS_OF = date(2025, 1, 1)
# A short word of a small language is too often an ordinary word of a large one.
MAGNITUDE_LANGUAGES = (
    "bg ca cs da de el es et fi fr hi hr hu id it ja ko lt lv nb nl pl pt ro ru sk sl sv tr uk zh zh_Hant"
)


def national_locales():
    """Each official language of each country, with the country's currencies."""
    for territory, languages in get_global("territory_languages").items():
        for language, facts in languages.items():
            if facts.get("official_status") in ("official", "de_facto_official"):
                for name in filter(localedata.exists, (f"{language}_{territory}", language)):
                    yield Locale.parse(name), get_territory_currencies(territory, AS_OF)


def locale_words():
    english = Locale("en")
    months = defaultdict(set)
    signs = defaultdict(set)
    magnitudes = defaultdict(set)
    codes = set()
    for locale, currencies in national_locales():
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    if len(name) > 2 and not re.search(r"\d", name):
                        months[folded(name)].add(number)
        for code in currencies:
            codes.add(code)
            signs[folded(locale.currency_symbols.get(code, code))].add(code)
            signs[folded(locale.currencies.get(code, code))].add(code)
    for code in codes:
        for name in (english.currencies[code], *english._data["currency_names_plural"].get(code, {}).values()):
            signs[folded(name)].add(code)
            signs[folded(name.split("(")[0].split()[-1])].add(code)
    for language in MAGNITUDE_LANGUAGES.split():
        for patterns in Locale.parse(language).compact_decimal_formats.values():
            for size, pattern in (each for by_size in patterns.values() for each in by_size.items()):
                if found := re.fullmatch(r"(0+)([^0;]+)(?:;.*)?", pattern.pattern.replace("'", "")):
                    magnitudes[folded(found[2])].add(len(size) - len(found[1]))
    for width in ("wide", "abbreviated"):
        months.update({folded(name): {number} for number, name in english.months["format"][width].items()})
    return {
        "source": f"Unicode CLDR {get_cldr_version()}, (c) Unicode, Inc., under the Unicode License v3",
        "codes": sorted(codes),
        "in_thousandths": [code for code in sorted(codes) if get_currency_precision(code) == 3],
        "territories": {
            name: get_territory_currencies(name, AS_OF) for name in sorted(get_global("territory_currencies"))
        },
        "defaults": {
            folded(sign): code for code in sorted(codes) if (sign := english.currency_symbols.get(code, code)) != code
        },
        "signs": as_lists({sign: found for sign, found in signs.items() if sign and sign.upper() not in codes}),
        "months": as_lists(months),
        "magnitudes": as_lists(magnitudes),
    }


def as_lists(table):
    return {word: sorted(meanings) for word, meanings in sorted(table.items())}


if __name__ == "__main__":
    lines = [f"{json.dumps(key)}: {json.dumps(part, ensure_ascii=False)}" for key, part in locale_words().items()]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
