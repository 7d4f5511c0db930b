"""A small edit is published together with its learned values. A large one does not wait for them."""

import pytest

from index_store.generation.snapshot import last_publication
from pipelines import update
from pipelines.stages.run import Run
from tests.support.notes import note

PACK = {"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "fields": {"fired": {"type": "date", "learn": True}}}}}


def pot(day, more="", **properties):
    text = f"It was thrown on 2020-01-{day:02}.\n\nIt came out of the kiln on 2021-03-{day:02}.\n\n{more}"
    return note(text, **properties)


@pytest.fixture
def studio(vault):
    examples = {f"Pots/taught {day}.md": pot(day, fired=f"2021-03-{day:02}") for day in range(1, 25)}
    return vault.publish(examples | {"Pots/old.md": pot(2)}, packs=[vault.pack(PACK)])


def publish_quick_facts(vault, notes):
    update.update_facts(Run(vault.write(notes).locations, direct=True))
    return last_publication(vault.locations)


def test_an_edit_has_its_learned_value_in_one_generation(studio):
    before = last_publication(studio.locations)
    after = publish_quick_facts(studio, {"Pots/old.md": pot(9)})
    assert after.generation == before.generation + 1
    assert after.pending == {}
    assert str(studio.explain("Pots/old.md", "fired").value) == "2021-03-09"


def test_many_notes_and_long_ones_are_published_before_their_guesses(studio):
    many = publish_quick_facts(studio, {f"Pots/{day}.md": pot(day) for day in range(1, 26)})
    assert many.pending == {"learned": 25}
    studio.publish()
    long = publish_quick_facts(studio, {"Pots/old.md": pot(9, "The glaze ran a little. " * 5000)})
    assert long.pending == {"learned": 1}
