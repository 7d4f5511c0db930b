"""With a learned field, an update reads what changed, and still knows when a model is behind."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from index_store.accuracy.scores import known_values
from index_store.generation.snapshot import Reader, last_publication
from index_store.generation.writer import Writer
from index_store.stores.cache import open_cache
from pipelines import update
from pipelines.due import Attempt
from pipelines.publish.generation import _Generation
from pipelines.stages import jobs
from pipelines.stages.extracting.slow import count_pending
from pipelines.stages.learning import example_hashes
from pipelines.stages.learning.examples import read_examples
from pipelines.stages.methods import active_methods
from pipelines.stages.order import stages
from pipelines.stages.run import Run
from tests.support.notes import note
from tests.support.vaults import Vault

FIELDS = {"fired": {"type": "date", "learn": True}, "kiln": {"type": "reference", "to": "kiln", "learn": True}}
PACK = {
    "objectTypes": {
        "pot": {"members": [{"folder": "Pots"}], "fields": FIELDS},
        "kiln": {"members": [{"folder": "Kilns"}], "identity": {"field": "code"}, "fields": {"code": {"type": "text"}}},
    }
}


def pot(day, **properties):
    return note(f"It was thrown on 2020-01-{day:02}.\n\nIt came out of the kiln on 2021-03-{day:02}.", **properties)


def studio(vault, examples=3, others=3):
    notes = {f"Pots/taught {day}.md": pot(day, fired=f"2021-03-{day:02}") for day in range(1, examples + 1)}
    notes |= {f"Pots/{number}.md": pot(number % 28 + 1) for number in range(others)}
    return vault.publish(notes | {"Kilns/Old.md": note("Gas.", code="K1")}, packs=[vault.pack(PACK)])


def publish_quick_facts(vault):
    update.update_facts(Run(vault.locations, direct=True))


def models_behind(vault):
    return last_publication(vault.locations).pending.get("models", 0)


@pytest.fixture
def examples_read(monkeypatch):
    """The ids that each publish asks for. None stands for all."""
    asked = []

    def recording(snapshot, cache, entity_type, among):
        asked.append(among)
        return read_examples(snapshot, cache, entity_type, among)

    monkeypatch.setattr(example_hashes, "read_examples", recording)
    return asked


def test_an_edit_reads_only_its_own_entity(vault, examples_read):
    studio(vault)
    examples_read.clear()
    vault.publish({"Pots/0.md": pot(9)})
    assert examples_read == [{"Pots/0.md"}]


def test_an_answer_reads_only_its_own_entity(vault, examples_read):
    studio(vault)
    examples_read.clear()
    vault.decide("Pots/0.md", "fired", "2021-03-01")
    assert examples_read == [{"Pots/0.md"}]
    assert models_behind(vault) == 1


def steps_to_find_unfilled(vault):
    """Of SQLite's virtual machine."""
    recipe = Run(vault.locations).recipe
    methods = active_methods(recipe)
    steps = []
    with open_cache(vault.locations) as cache:
        cache._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert count_pending(methods[-1], recipe, cache, methods) == 1
    return len(steps)


def test_finding_what_to_guess_takes_no_longer_in_a_larger_vault(tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.stages.extracting.slow._FEW_FILES", 0)  # so that the edit leaves its guess undone
    small = studio(Vault(tmp_path / "small"), others=3)
    large = studio(Vault(tmp_path / "large"), others=30)
    for vault in (small, large):
        publish_quick_facts(vault.write({"Pots/0.md": pot(9)}))
    assert steps_to_find_unfilled(large) == steps_to_find_unfilled(small)


def test_an_edit_has_its_learned_value_in_one_generation(vault):
    before = last_publication(studio(vault, examples=24).locations)
    publish_quick_facts(vault.write({"Pots/0.md": pot(9)}))
    after = last_publication(vault.locations)
    assert after.generation == before.generation + 1
    assert after.pending == {}
    assert str(vault.explain("Pots/0.md", "fired").value) == "2021-03-09"


@pytest.mark.parametrize(
    "notes",
    [{f"Pots/new {day}.md": pot(day) for day in range(1, 26)}, {"Pots/0.md": pot(9) + "The glaze ran. " * 8000}],
    ids=["many", "long"],
)
def test_a_large_change_is_published_before_its_guesses(vault, notes):
    publish_quick_facts(studio(vault).write(notes))
    assert last_publication(vault.locations).pending == {"learned": len(notes)}


def test_a_model_of_the_field_as_it_was_reads_nothing(vault):
    studio(vault, examples=15)
    changed = FIELDS | {"kiln": {"type": "boolean", "learn": True}}
    vault.pack({"objectTypes": PACK["objectTypes"] | {"pot": {"members": [{"folder": "Pots"}], "fields": changed}}})
    publish_quick_facts(vault)
    assert vault.findings("model_failed") == []
    assert last_publication(vault.locations).pending["learned"] == 18


def test_the_guess_for_a_former_example_is_put_down_to_its_note(vault):
    studio(vault, examples=25).publish({"Pots/taught 1.md": pot(1)})
    causes = {cause for *_, cause in vault.changes("Pots/taught 1.md")}
    assert causes == {"note"}


def test_guesses_that_are_saved_too_late_for_a_generation_are_still_pending(vault, monkeypatch):
    publish_quick_facts(studio(vault, examples=24).write({f"Pots/new {day}.md": pot(day) for day in range(1, 26)}))
    [guessing] = [stage for stage in stages() if stage.key.name == "learned_values"]
    finish = _Generation._finish

    def finish_after_the_guesses(*arguments):
        with ThreadPoolExecutor() as other_run:
            other_run.submit(guessing.run, Run(vault.locations, job=jobs.SLOW_FACTS)).result()
        return finish(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(_Generation, "_finish", finish_after_the_guesses)
        publish_quick_facts(vault.write({"Plain.md": "No pot."}))
    assert last_publication(vault.locations).pending == {"learned": 25}
    assert str(vault.publish().explain("Pots/new 9.md", "fired").value) == "2021-03-09"


def test_a_deleted_example_puts_its_model_behind(vault):
    studio(vault)
    (vault.root / "Pots/taught 1.md").unlink()
    publish_quick_facts(vault)
    assert models_behind(vault) == 1


def test_a_renamed_target_puts_the_references_model_behind(vault):
    studio(vault).decide("Pots/0.md", "kiln", "K1")
    vault.publish()
    (vault.root / "Kilns/Old.md").rename(vault.root / "Kilns/New.md")
    publish_quick_facts(vault)
    assert models_behind(vault) == 1


def test_a_publish_that_never_commits_leaves_no_example_behind(vault, monkeypatch):
    def die(writer, publication):
        raise KeyboardInterrupt

    studio(vault).decide("Pots/1.md", "fired", "2021-03-02")
    vault.publish()
    decisions = vault.root / ".ontovault/decisions"
    decisions.rename(vault.folder / "aside")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "record", die)
        publish_quick_facts(vault)
    (vault.folder / "aside").rename(decisions)
    publish_quick_facts(vault.write({"Pots/0.md": pot(9)}))
    assert models_behind(vault) == 0


def test_the_learners_examples_are_those_that_the_rules_are_scored_on(vault):
    studio(vault.write({"Pots/empty.md": pot(5, fired="", kiln="K1")})).decide("Pots/0.md", "fired", none=True)
    with open_cache(vault.locations) as cache, closing(Reader(vault.locations)) as reader, reader.snapshot() as now:
        owner = now.catalog.types["pot"]
        examples = read_examples(now, cache, owner)[owner.fields["fired"]]
        known = known_values(now, owner, owner.fields["fired"])
    assert len(known) == 5
    assert {example.entity.entity_id: example.known for example in examples} == known


def test_the_last_model_serves_until_the_next_is_trained(vault):
    studio(vault, examples=24).decide("Pots/0.md", "fired", "2021-03-01")
    assert models_behind(vault) == 1
    assert [item.method for item in vault.explain("Pots/1.md", "fired").evidence] == ["learned"]


def test_while_watching_answers_that_come_close_together_train_once(vault, monkeypatch):
    studio(vault).decide("Pots/0.md", "fired", "2021-03-01")
    run = Run(vault.locations, direct=True)
    waits = iter([0.01, 0.01])
    later = iter([("Pots/1.md", "fired", "2021-03-02"), ("Pots/2.md", "fired", "2021-03-03")])
    monkeypatch.setattr(update, "seconds_until_lull", lambda run: next(waits, 0))
    monkeypatch.setattr(run.runner.stop, "wait", lambda seconds: vault.decide(*next(later)) and False)
    done = update.catch_up(run, jobs.SLOW_FACTS, Attempt())
    assert [each["field_models"]["examples pot.fired"] for each in done] == [6]


def test_training_waits_for_a_lull_only_while_a_model_is_behind(vault, monkeypatch):
    monkeypatch.setattr("pipelines.due._SHORTEST_LULL_SECONDS", 30)
    assert update.seconds_until_lull(Run(studio(vault).locations)) == 0
    vault.decide("Pots/0.md", "fired", "2021-03-01")
    assert 0 < update.seconds_until_lull(Run(vault.locations)) <= 30


def test_a_note_that_the_model_fails_on_is_a_finding_and_stops_no_run(vault, monkeypatch):
    studio(vault)
    monkeypatch.setattr("extractors.learned.predict", lambda *arguments: 1 / 0)
    vault.publish({"Pots/new.md": pot(7)})
    assert "Pots/new.md" in [finding.path for finding in vault.findings("model_failed")]
