"""A seeded law firm's vault: notes of about 1.4 KB, with values in frontmatter, inline fields and prose."""

import random
from pathlib import Path

NOTES_PER_CLIENT = 50
_SUBJECTS = ["The buyer", "Counsel", "The board", "The lender", "Management", "The auditor", "The landlord", "Our team"]
_VERBS = ["reviewed", "circulated", "questioned", "approved", "summarised", "returned", "signed off on", "compared"]
_OBJECTS = [
    *("disclosure schedules", "supplier contracts", "pension liabilities", "data room index", "tax opinion"),
    *("software licences", "environmental survey", "closing checklist", "board minutes", "insurance policies"),
]
_ENDINGS = [
    "before the call",
    "with the other side",
    "for the regulator",
    "after the site visit",
    "in the second round",
]
_SYLLABLES = [
    "al",
    "bra",
    "cor",
    "del",
    "en",
    "fa",
    "gri",
    "hol",
    "ist",
    "jun",
    "kel",
    "lor",
    "mar",
    "nor",
    "os",
    "pel",
]
_ESCROW = [
    "The escrow is {}% of the purchase price.",
    "The parties agreed on a {} percent holdback.",
    "Escrow was set at {}%.",
]
_NON_COMPETE = ["The non-compete runs for {} months.", "The founders signed a {}-month non-compete."]


def matter_path(number: int) -> str:
    return f"Matters/{2000 + number // 1000}/Matter {number:06}.md"


def _name(draw: random.Random) -> str:
    return "".join(draw.choices(_SYLLABLES, k=3)).title()


def _paragraph(draw: random.Random, sentences: int) -> str:
    return " ".join(
        f"{draw.choice(_SUBJECTS)} {draw.choice(_VERBS)} the {_name(draw)} "
        f"{draw.choice(_OBJECTS)} {draw.choice(_ENDINGS)}."
        for _ in range(sentences)
    )


def matter_text(number: int, clients: int, seed: int = 0) -> str:
    """A third each give their terms in frontmatter, in inline fields, and in prose."""
    draw = random.Random(f"{seed} {number}")
    escrow = draw.randint(2, 20)
    months = draw.choice([6, 12, 18, 24, 36])
    client = f"[[Client {draw.randrange(clients)}]]"
    terms = {"escrow": f"{escrow}%", "non-compete": f"{months} months"}
    properties = {
        "matter_id": f"MAT-{number + 1000}",
        "title": f"Project {_name(draw)}",
        "client": f'"{client}"',
        "status": draw.choice(["Active", "Closed", "Pending", "on hold"]),
        "deal_value": f"${draw.randint(2, 900)}M",
        "opened": f"20{draw.randint(15, 26)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
        "tags": f"[matter, sector/{draw.choice(_SYLLABLES)}]",
    } | (terms if number % 3 == 0 else {})
    stated = [
        _paragraph(draw, 1),
        "\n".join(f"{key}:: {value}" for key, value in terms.items()),
        f"{draw.choice(_ESCROW).format(escrow)} {draw.choice(_NON_COMPETE).format(months)}",
    ][number % 3]
    frontmatter = "".join(f"{key}: {value}\n" for key, value in properties.items())
    return (
        f"---\n{frontmatter}---\n# {properties['title']}\n\nWe act for {client}. {_paragraph(draw, 7)}\n\n"
        f"## Terms\n\n{stated}\n\n## Progress\n\n{_paragraph(draw, 6)}\n\n"
        f"- {_paragraph(draw, 1)}\n- {_paragraph(draw, 1)}\n"
    )


def clients_among(notes: int) -> int:
    return max(1, notes // NOTES_PER_CLIENT)


def write_firm(vault: Path, notes: int, seed: int = 0) -> None:
    clients = clients_among(notes)
    draw = random.Random(seed)
    for number in range(clients):
        tier = draw.choice(["Platinum", "Gold", "Silver", "Standard"])
        properties = f"client_id: CLT-{number}\nclient_name: {_name(draw)} {number}\ntier: {tier}"
        _write(vault / f"Clients/Client {number}.md", f"---\n{properties}\n---\n{_paragraph(draw, 16)}\n")
    for number in range(notes - clients):
        _write(vault / matter_path(number), matter_text(number, clients, seed))


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
