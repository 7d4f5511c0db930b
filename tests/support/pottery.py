"""A potter's made-up notes, with two fields that a model can learn from a few dozen of them."""

import random

from tests.support.notes import note

FIELDS = {"fired": {"type": "date", "learn": True}, "cracked": {"type": "boolean", "learn": {"precision": 0.8}}}
PACK = {"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "attachments": True, "fields": FIELDS}}}
WORDS = [
    "clay",
    "wheel",
    "slip",
    "glaze",
    "shelf",
    "studio",
    "bowl",
    "vase",
    "rim",
    "foot",
    "handle",
    "trim",
    "wedge",
    "bench",
    "bucket",
    "sponge",
    "wire",
    "rib",
]


def pot(number):
    """A note's text, and its true values."""
    draw = random.Random(number)
    thrown = _day(draw)
    fired = _day(draw)
    sold = _day(draw)
    cracked = number % 2 == 0
    sentences = [f"It was thrown on {thrown}.", f"It came out of the kiln on {fired}.", f"We sold it on {sold}."]
    if cracked:
        sentences.append("A crack opened along the side.")
    sentences += [" ".join(draw.sample(WORDS, 9)) + "." for _ in range(6)]
    draw.shuffle(sentences)
    return "\n\n".join(sentences), {"fired": fired, "cracked": cracked}


def _day(draw):
    return f"20{draw.randrange(10, 30)}-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}"


def studio(examples, others=range(100, 110)):
    """Notes by path: so many examples, which declare their values, and the pots numbered `others`, which do not."""
    notes = {}
    for number in range(examples):
        text, values = pot(number)
        notes[f"Pots/{number}.md"] = note(text, **values)
    for number in others:
        text, _ = pot(number)
        notes[f"Pots/{number}.md"] = text
    return notes
