"""Made-up receipts as a scanner would read them, with their shop, date, address and total.

Each shop has its own layout and words. The labels differ from the text in case, spacing and punctuation, and a few
letters are misread.
"""

from datetime import date, timedelta
from random import Random
from typing import Any, NamedTuple

from ontology_packs.confidence import Value

FIELDS: dict[str, dict[str, Any]] = {
    "company": {"type": "text"},
    "date": {"type": "date"},
    "address": {"type": "text"},
    "total": {"type": "money"},
}
_SYLLABLES = ("ka", "lim", "tor", "ben", "sa", "ri", "mon", "del", "wah", "po", "zen", "gu", "har", "ley", "an", "fu")
_TRADES = ("Hardware", "Book Store", "Bakery & Cafe", "Trading", "Mart", "Stationery", "Restaurant", "Motors", "Deco")
_LEGAL_FORMS = ("Ltd", "Sdn. Bhd.", "Sdn Bhd", "(M) Sdn Bhd", "Enterprise", "Pty Ltd", "S/B", "Co.", "", "")
_STREETS = ("No. {n}, Jalan {w} {m}/{n},", "{n} {w} Road", "Lot {n}-A & {m}, {w} Street,", "Unit G-{m}, {w} Plaza")
_DISTRICTS = ("Taman {w} {v},", "{w} Industrial Park", "Off {w} Lane, Section {m},", "Level {m}, {v} Wing")
_TOWNS = ("{z} {w} {v}, {v}.", "{w}, {z}", "{z} {w},", "{z} {w}")
_CONTACTS = (
    "Tel: 0{m}-{z} {n}",
    "Tel : 0{m}-{z}  Fax : 0{m}-{z}",
    "GST ID: 000{z}{n}",
    "www.{w}.example",
    "0{m}-{z}{n}",
)
_REGISTRATIONS = ("({z}{m}-X)", "Co. Reg. No: {z}-K", "{z}{m}-W")
_TITLES = ("Tax Invoice", "Cash Bill", "*** Receipt ***", "Simplified Tax Invoice", "-" * 30)
_DATES = ("%d/%m/%Y", "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y", "%d %b %Y", "%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y")
_DATE_LABELS = ("Date:", "Date :", "", "Bill Date", "Date/Time:", "Closed")
_TOTALS = ("Total", "Total:", "Grand Total", "Nett Total", "Amount Due", "Total (Incl. Tax)", "Total Payable", "To Pay")
_SUBTOTALS = ("Subtotal", "Sub Total", "Total (Excl. Tax)", "Total Sales", "Gross")
_FAREWELLS = ("Thank you. Please come again", "Goods sold are not returnable", "Keep this receipt for any exchange")
_MISREADINGS = {"O": "0", "I": "1", "S": "5", "B": "8", "l": "I", "e": "c"}
_MISREAD_LINES = 0.02


class Receipt(NamedTuple):
    text: str
    values: dict[str, Value]


def receipts(count: int, seed: int = 0) -> list[Receipt]:
    """Most come from a shop that no other does."""
    chance = Random(seed)
    return [_receipt(Random(f"{seed} {chance.randrange(2 * count)}"), chance) for _ in range(count)]


def _word(chance: Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=chance.randint(2, 3))).title()


def _filled(chance: Random, patterns: tuple[str, ...]) -> str:
    numbers = {"n": chance.randint(1, 299), "m": chance.randint(1, 19), "z": chance.randint(10_000, 99_999)}
    return chance.choice(patterns).format(w=_word(chance), v=_word(chance), **numbers)


def _some(chance: Random, share: float, *lines: Any) -> list[Any]:
    """The lines, in that share of the cases."""
    return list(lines) if chance.random() < share else []


def _receipt(shop: Random, visit: Random) -> Receipt:
    """`shop` decides all that the receipts of one shop have in common."""
    head, company, address = _head(shop)
    day = date(2021, 1, 1) + timedelta(visit.randrange(900))
    spelling = shop.choice(_DATES)
    time = shop.choice(("", f" {visit.randint(8, 21)}:{visit.randint(10, 59)}"))
    dated = (shop.choice(_DATE_LABELS), day.strftime(spelling) + time)
    details = [("Invoice No:", f"CS{visit.randrange(10**6)}"), *_some(shop, 0.6, ("Cashier:", _word(visit)))]
    foot = _some(shop, 0.2, ("Exchange by", (day + timedelta(14)).strftime(spelling)))
    (foot if shop.random() < 0.25 else details).insert(shop.randrange(2), dated)
    bill, total = _bill(shop, visit)
    lines = _laid_out(shop, head, [*details, *bill, *foot, (shop.choice(_FAREWELLS),)])
    text = "\n".join(_misread(visit, printed) for printed in lines) + "\n"
    label = visit.choice((address, address.upper(), address.replace(",", ""), address.replace(". ", ".")))
    return Receipt(text, {"company": company, "date": day.isoformat(), "address": label, "total": total})


def _head(shop: Random) -> tuple[list[str], str, str]:
    """Its lines, the company and the address."""
    name = " ".join(_word(shop) for _ in range(shop.randint(1, 2)))
    trade = f"{shop.choice(_TRADES)} {shop.choice(_LEGAL_FORMS)}".strip()
    company = f"{name} {trade}"
    registration = _filled(shop, _REGISTRATIONS)
    named = shop.choice(([company], [company, registration], [company, registration], [name, trade]))
    if shop.random() < 0.15:
        named = [f"{company} {_filled(shop, _REGISTRATIONS[:1])}"]
    address = [_filled(shop, _STREETS), *_some(shop, 0.6, _filled(shop, _DISTRICTS)), _filled(shop, _TOWNS)]
    address += _some(shop, 0.3, _word(shop))
    above = _some(shop, 0.35, shop.choice((f"{_word(shop)} {_word(shop)}", "Welcome", "Customer Copy", name)))
    contacts = [_filled(shop, _CONTACTS) for _ in range(shop.randrange(3))]
    return [*above, *named, *address, *contacts, shop.choice(_TITLES)], company, " ".join(address)


def _bill(shop: Random, visit: Random) -> tuple[list[tuple[str, ...]], float]:
    """Its rows and its total."""
    sign = shop.choice(("", "", "$", "$ "))
    items = [(visit.randint(1, 4), visit.randint(50, 6000) / 100) for _ in range(visit.randint(1, 6))]
    rows: list[tuple[str, ...]] = _some(shop, 0.7, ("Item", "Qty", "Price", shop.choice(("Amount", "Total"))))
    rows += [(_word(visit), str(count), f"{price:.2f}", f"{count * price:.2f}") for count, price in items]
    net = sum(count * price for count, price in items)
    tax = round(net * shop.choice((0, 0.06, 0.1)), 2)
    total = round(net + tax, 2)
    sums = _some(shop, 0.7, (shop.choice(_SUBTOTALS), net), ("Tax", tax))
    if shop.random() < 0.4:
        rounded = round(total * 20) / 20
        sums += [*_some(shop, 0.5, ("Total", total)), ("Rounding", rounded - total)]
        total = rounded
    paid = visit.choice((total, total // 10 * 10 + 10, total // 50 * 50 + 50))
    sums += [(shop.choice(_TOTALS), total)]
    sums += _some(shop, 0.85, (shop.choice(("Cash", "Tendered", "Paid")), paid), ("Change", paid - total))
    rows += _some(shop, 0.3, ("Total Qty:", str(sum(count for count, _ in items))))
    rows += [(label, f"{sign}{amount:.2f}") for label, amount in sums]
    rows += _some(shop, 0.4, ("Tax Summary", "Amount", "Tax"), ("Total", f"{net:.2f}", f"{tax:.2f}"))
    return rows, total


def _laid_out(shop: Random, head: list[str], rows: list[tuple[str, ...]]) -> list[str]:
    """A scanner keeps the columns, or runs them together, or gives each cell a line."""
    style = shop.choice(("columns", "together", "apart"))
    if style == "columns":
        lines = [printed.center(44).rstrip() for printed in head]
        lines += [row[0].ljust(20) + "".join(cell.rjust(24 // len(row[1:])) for cell in row[1:]) for row in rows]
    else:
        lines = head + [(" " if style == "together" else "\n").join(row).strip() for row in rows]
    return [printed.upper() for printed in lines] if shop.random() < 0.7 else lines


def _misread(visit: Random, printed: str) -> str:
    letters = [letter for letter in _MISREADINGS if letter in printed]
    if not letters or visit.random() > _MISREAD_LINES:
        return printed
    letter = visit.choice(letters)
    return printed.replace(letter, _MISREADINGS[letter], 1)
