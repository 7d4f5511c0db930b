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
    thrown, fired, sold = (
        f"20{draw.randrange(10, 30)}-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}" for _ in range(3)
    )
    cracked = number % 2 == 0
    sentences = [f"It was thrown on {thrown}.", f"It came out of the kiln on {fired}.", f"We sold it on {sold}."]
    sentences += ["A crack opened along the side."] * cracked + [
        " ".join(draw.sample(WORDS, 9)) + "." for _ in range(6)
    ]
    draw.shuffle(sentences)
    return "\n\n".join(sentences), {"fired": fired, "cracked": cracked}


def studio(examples, others=range(100, 110)):
    return {f"Pots/{n}.md": note(pot(n)[0], **pot(n)[1]) for n in range(examples)} | {
        f"Pots/{n}.md": pot(n)[0] for n in others
    }
