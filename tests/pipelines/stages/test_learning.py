"""A field learned from a vault's own examples, from the pack's key to the answer, the queue and the scores."""

import json

import dagster as dg
import pytest

from pipelines.defs.launch import record_runs
from pipelines.stages.run import Run
from pipelines.update import index_vault, update_facts
from tests.support.dagster_runs import instance_of, latest
from tests.support.llm_replies import completion
from tests.support.notes import matter, note
from tests.support.pottery import PACK, pot, studio
from tests.support.vaults import Vault


def served(vault):
    hits = vault.query(schema="pot", confidenceMinimum="INFERRED", limit=999).hits
    return {hit.entity_id: hit.fields for hit in hits if "INFERRED" in hit.field_confidence.values()}


@pytest.fixture
def taught(vault):
    return vault.publish(studio(60), packs=[vault.pack(PACK)])


def test_a_field_is_learned_served_as_inferred_and_measured(taught):
    assert served(taught) == {f"Pots/{n}.md": pot(n)[1] for n in range(100, 110)}
    assert taught.report["modelsTrained"] == 2
    assert taught.report["pendingFiles"] == 0
    assert taught.changes() == []
    [evidence] = taught.explain("Pots/100.md", "fired").evidence
    assert evidence.method == "learned"
    assert evidence.score > 0.5
    assert "out of the kiln" in evidence.quote
    with taught.open() as memory:
        described = memory.describe("pot").types[0].fields["fired"].learned
    assert described.examples == 60
    assert described.serves is True
    assert described.precision >= 0.9
    assert described.precision_range[0] < described.precision < described.precision_range[1]
    [scored] = taught.json("pack", "score", "--field", "fired")["fields"]
    [method] = scored["methods"]
    assert method["method"] == "learned"
    assert method["precision"] == described.precision
    tried = taught.json("pack", "try", "fired", "It was thrown on 2020-01-02. It came out of the kiln on 2020-03-04.")
    assert "2020-03-04" in json.dumps(tried)


def test_only_a_changed_example_trains_and_an_update_equals_a_rebuild(taught):
    assert taught.publish({"Pots/100.md": pot(200)[0], "Pots/new.txt": pot(201)[0]}).report["modelsTrained"] == 0
    assert served(taught)["Pots/100.md"] == pot(200)[1]
    assert served(taught)["Pots/new.txt"] == pot(201)[1]
    taught.decide("Pots/101.md", "fired", pot(101)[1]["fired"], quote="out of the kiln on " + pot(101)[1]["fired"])
    assert taught.query().freshness.pending_files == 1
    assert len(served(taught)) == 11
    assert taught.publish().report["modelsTrained"] == 1
    assert taught.content() == Vault(taught.folder / "again", taught.root).publish(packs=[taught.pack(PACK)]).content()
    assert {change[0] for change in taught.changes()} == {"Pots/100.md", "Pots/new.txt", "Pots/101.md"}


def test_the_quick_facts_do_not_wait_for_training(vault):
    vault.write(studio(60))
    update_facts(Run(vault.locations, direct=True), [vault.pack(PACK)])
    result = vault.query(schema="pot", filters={"cracked": {"eq": True}}, confidenceMinimum="INFERRED")
    assert result.filtered_entities == 30
    assert result.undecided.count == 10
    assert "Learning is behind" in result.source_notes[0]


def test_with_too_few_examples_nothing_is_served_and_the_queue_suggests(vault):
    vault.publish(studio(2), packs=[vault.pack(PACK)])
    assert served(vault) == {}
    assert "examples" in vault.explain("Pots/100.md", "fired").why
    with vault.open() as memory:
        items = memory.review(field="fired").items
        assert [item.reason for item in items] == ["missing"] * 10
        truth = pot(int(items[0].path[5:8]))[1]["fired"]
        assert truth in [candidate.value for candidate in items[0].candidates]
        vault.decide(items[0].entity_id, "fired", truth, basis=items[0].basis)
        assert memory.review(field="fired").total == 9
        assert vault.explain(items[0].entity_id, "fired").decisions[0].quote is not None


def test_none_and_an_empty_key_beside_a_filled_one_are_examples_of_absence(vault):
    notes = {
        "Pots/a.md": note("Text.", fired="", cracked="true"),
        "Pots/b.md": note("Text.", fired=""),
        "Pots/c.md": "Text.",
    }
    vault.publish(notes, packs=[vault.pack(PACK)]).decide("Pots/c.md", "fired", none=True)
    with vault.publish().open() as memory:
        assert memory.scores(field="fired").fields[0].methods[0].examples == 2


def test_rules_and_the_llm_are_scored_on_known_values_with_their_misses(vault, endpoint):
    texts = {1: "The escrow is 12%.", 2: "The escrow is 9%.", 3: "They keep 12% back.", 4: "The escrow is 12%."}
    vault.publish({f"{n}.md": matter(n, text, escrow=12) for n, text in texts.items()})
    answer = json.dumps({"escrowPct": {"quote": "12%", "value": "12%"}})
    endpoint.reply = lambda request: completion(answer)
    vault.publish(llm_url=endpoint.url, llm_model="m")
    rules, llm = vault.json("pack", "score", "--field", "escrow", "--llm")["fields"][0]["methods"]
    assert rules["method"] == "pattern"
    assert rules["examples"] == 4
    assert rules["precision"] == 0.667
    assert rules["recall"] == 0.5
    assert [(miss["path"], miss["line"], miss["given"]) for miss in rules["misses"]] == [
        ("2.md", 5, 9),
        ("3.md", 3, None),
    ]
    assert llm["method"] == "llm"
    assert llm["examples"] == 4
    assert llm["precision"] == 1
    assert llm["recall"] == 0.75
    assert "gave 9 for 12" in vault.run("pack", "score").stdout


def test_explain_and_pack_try_say_why_a_mention_was_not_read(vault):
    field = vault.publish({"a.md": matter(1, "Purchase price is EUR 55 million.")}).explain("MAT-0001", "dealValueUSD")
    assert "EUR" in field.passed_over[0].reason
    assert field.passed_over[0].line == 4
    assert "passed over" in field.why
    tried = vault.json("pack", "try", "dealValueUSD", "Purchase price is EUR 55 million.")
    assert "EUR" in tried["passedOver"][0]["reason"]
    assert "escrowPct = 12" in vault.run("pack", "try", "escrow", "The escrow is 12%.").stdout


def test_dagster_plots_the_scores_and_warns_when_one_falls(vault):
    vault.write(studio(30) | {f"{n}.md": matter(n, "The escrow is 12%.", escrow=12) for n in range(25)})
    index_vault(Run(vault.locations), ["legal", vault.pack(PACK)], embed=False)
    vault.publish({f"{n}.md": matter(n, "The escrow is 9%.", escrow=12) for n in range(10)})
    record_runs(vault.locations)
    with instance_of(vault) as instance:
        plotted = latest(instance, "field_evidence")
        assert instance.get_latest_materialization_event(dg.AssetKey("learned_values"))
        checks = [
            (check.passed, check.metadata["findings"].value)
            for run in instance.get_runs(ascending=True)
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
            if (check := entry.dagster_event.event_specific_data).check_name == "scores"
        ]
    assert plotted["precision Matter.escrowPct pattern"].value == 0.6
    assert "recall pot.fired learned" in plotted
    assert checks[0] == (True, 0)
    assert checks[-1] == (False, 2)


def test_a_new_questions_first_guess_is_its_best_sentence(vault):
    clause = "The Buyer may audit the books of the Seller once a year."
    filler = "".join(f"Lot {number} travels by road and arrives on time.\n\n" for number in range(200))
    fields = {
        "auditRights": {"type": "boolean", "description": "May a party inspect the other's books?", "learn": True}
    }
    pack = {"objectTypes": {"deal": {"members": [{"folder": "Deals"}], "fields": fields}}}
    vault.publish({"Deals/a.md": f"{filler}Audit.\n\n{clause}\n\n{filler}"}, packs=[vault.pack(pack)])
    with vault.open() as memory:
        [item] = memory.review().items
    assert [(candidate.value, candidate.quote) for candidate in item.candidates] == [(True, clause), (False, "")]
