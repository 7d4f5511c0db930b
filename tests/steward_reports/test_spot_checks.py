"""A random spot check measures the inferred values, and an answer says what that means for it."""

import json
import re
import subprocess
import sys

import pytest
from scipy.stats import binomtest

from ontovault.actions.decisions.request import DecisionRequest
from ontovault.actions.decisions.settling import settle
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import BadUserInput
from tests.support import pottery
from tests.support.llm_replies import completion
from tests.support.notes import matter, note
from tests.support.processes import eventually
from tests.support.servers import fetch, form_in, started
from tests.support.spot_check_simulation import STEWARDS, Case, coverage

POTS = range(40)
MISREAD = range(10)  # the rule reads the test tile's cone
UNREAD = range(30, 40)  # of which the even ones state a cone


def pack(pattern=r"cone (?P<value>\d+)", **more):
    rules = {"regexRules": [{"name": "cone", "regex": pattern}]}
    fields = {"cone": {"type": "integer", "prose": rules, **more}, "shelf": {"type": "integer"}}
    return {"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "fields": fields}}}


def true_cone(path):
    number = int(path.removeprefix("Pots/").removesuffix(".md"))
    if number in MISREAD:
        return 4
    if number in UNREAD and number % 2:
        return None
    return 6


@pytest.fixture
def studio(vault):
    texts = dict.fromkeys(POTS, "It was fired to cone 6.")
    texts |= dict.fromkeys(MISREAD, "The tile went to cone 6, and this one to four.")
    texts |= {n: "It is not fired yet." if n % 2 else "It was fired to six." for n in UNREAD}
    notes = {f"Pots/{n}.md": note(f"Pot {n}. {text}", shelf=n) for n, text in texts.items()}
    return vault.publish(notes, packs=[vault.pack(pack())])


def draw(vault, size):
    with vault.open() as memory:
        return [item.entity_id for item in memory.review(sample=size).items]


def answer(vault, paths, field="cone", truth=true_cone):
    requests = [DecisionRequest(entity_id=p, field=field, value=truth(p), none=truth(p) is None) for p in paths]
    with vault.open() as memory:
        settle(memory, [("", request) for request in requests], "ada", print)


def ask(vault, *conditions, **request):
    return vault.query(conditions or ["cone=6"], schema="pot", confidenceMinimum="INFERRED", **request)


def test_an_answer_says_that_nobody_has_measured_only_where_it_counts_inferred_values(studio):
    result = ask(studio)
    assert result.accuracy.unmeasured == ["cone"]
    assert result.accuracy.wrong is None
    assert "nobody has measured" in result.source_notes[-1]
    assert ask(studio, "shelf>3").accuracy is None
    assert studio.query(["cone=6"], schema="pot").accuracy is None
    assert ask(studio, "shelf>3", aggregate={"groupBy": ["cone"]}).accuracy.fields == ["cone"]
    untyped = studio.query(where={"field": "data", "path": ["cone"], "eq": 6}, confidenceMinimum="INFERRED")
    assert untyped.filtered_entities == 30
    assert untyped.accuracy.unmeasured == ["cone"]
    answer(studio, [item[0] for item in studio.review()][:12])  # the queue is no random sample
    assert ask(studio).accuracy.unmeasured == ["cone"]


def test_a_spot_check_goes_from_the_command_line_to_the_answer_and_survives_a_rebuild(studio):
    items = studio.json("review", "--sample", 16)["items"]
    assert sorted(item["reason"] for item in items) == ["inferred"] * 8 + ["missing"] * 8
    assert ask(studio).freshness.changed_notes == 0
    assert draw(studio, 16) == [item["entityId"] for item in items]  # it is not drawn again
    lines = [{"entityId": item["entityId"], "field": "cone", "value": true_cone(item["entityId"])} for item in items]
    lines = [json.dumps(line | {"none": line["value"] is None}) for line in lines]
    studio.run("decide", "--from", "-", input="\n".join(lines))
    result = ask(studio)
    found_wrong = sum(true_cone(item["entityId"]) == 4 for item in items)
    wrong = result.accuracy.wrong
    assert result.accuracy.checked == 16
    assert wrong.about == round(22 * found_wrong / 8)
    assert wrong.low <= wrong.about <= wrong.high <= 22
    assert result.accuracy.missing.high <= 2
    assert f"{result.filtered_entities} matched; about {wrong.about} ({wrong.low} to" in result.source_notes[-1]
    index_vault(Run(studio.locations, direct=True, rebuild=True), embed=False)
    assert ask(studio).accuracy == result.accuracy
    script = f"""import sys, recall
result = recall.Recall.open({str(studio.root)!r}, index={str(studio.index)!r}).query(
    {{"schema": "pot", "filters": {{"cone": {{"eq": 6}}}}, "confidenceMinimum": "INFERRED"}})
assert result.accuracy.wrong and not {{"scipy", "numpy"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_skipped_items_count_both_ways_and_an_undone_verdict_not_at_all(studio):
    drawn = draw(studio, 36)
    answer(studio, [path for path in drawn if true_cone(path) != 4][:-1] + drawn[-1:])
    accuracy = ask(studio).accuracy
    still_wrong = sum(true_cone(hit.entity_id) == 4 for hit in ask(studio, limit=99).hits)
    assert accuracy.skipped >= 5
    assert accuracy.wrong.high >= still_wrong >= 9
    studio.decide(drawn[-1], "cone", undo=True)
    assert ask(studio).accuracy.checked == accuracy.checked - 1
    assert drawn[-1] in draw(studio, 0)


def test_a_check_vouches_for_no_changed_field_and_no_newer_value(studio):
    answer(studio, draw(studio, 20))
    before = ask(studio).accuracy.wrong
    after = ask(studio.publish({f"Pots/{n}.md": f"Pot {n} went to cone 6." for n in range(100, 130)})).accuracy.wrong
    assert after.about is None
    assert after.high == before.high + 30
    for changed in (pack(description="How hot it was fired."), pack(r"to cone (?P<value>\d+)")):
        assert ask(studio.publish(packs=[studio.pack(changed)])).accuracy.unmeasured == ["cone"]


def test_the_workbench_draws_a_spot_check_from_an_answer_and_takes_its_verdicts(studio):
    question = "/ask?schema=pot&filter=cone%3D6&confidence=INFERRED"
    with started(studio, "open", "--no-browser", "--by", "ada") as address:
        eventually(lambda: "nobody has measured" in fetch(address + question)[1])
        target, form = form_in(fetch(address + question)[1], '<div id="spot-check"')
        page = fetch(address + target, form | {"action": "draw", "size": 4})[1]
        for left in range(4, 0, -1):
            assert f"{left} to check" in page
            target, form = form_in(page, '<form id="decision"')
            value = true_cone(form["entity"].partition(":")[2])
            page = fetch(address + target, form | {"action": "value" if value else "none", "value": value})[1]
        assert "The spot check is done" in page
        eventually(lambda: "from a spot check of 4 on cone" in fetch(address + question)[1])
        assert re.search(
            r"Spot check</dt><dd>Rules.*\s.*Precision</dt><dd>\d+% \(\d+% to", fetch(address + "/fields")[1]
        )


def test_a_yes_or_no_answer_counts_wrong_yeses_and_wrong_noes_apart(vault):
    vault.publish(pottery.studio(60, range(100, 160)), packs=[vault.pack(pottery.PACK)])
    with vault.open() as memory:
        drawn = [item.entity_id for item in memory.review(field="cracked", sample=20).items]
    answer(vault, drawn, "cracked", lambda path: True)  # so every yes is right, and every no is wrong
    yes = ask(vault, "cracked=true").accuracy
    no = ask(vault, "cracked=false").accuracy
    assert yes.unmeasured == []
    assert no.unmeasured == []
    assert yes.wrong.about == 0
    assert yes.missing.about == 20
    assert no.wrong.about == 20
    assert no.missing.about == 0
    assert yes.missing.low == no.wrong.low
    assert no.wrong.low > 10
    assert ask(vault, "cracked!=false").accuracy.missing.about == 20
    assert ask(vault.publish(), "cracked=true").accuracy.missing.about is None  # the model has changed its mind


def scored(vault, field="cone"):
    with vault.open() as memory:
        return {method.method: method for method in memory.scores(field=field).fields[0].methods}


def test_each_method_has_its_precision_and_recall_with_an_interval(studio):
    assert scored(studio)["pattern"].spot_check is None
    answer(studio, draw(studio, 40))
    spot = scored(studio)["pattern"].spot_check
    low, high = binomtest(20, 30).proportion_ci()
    assert spot.precision.estimate == 0.667
    assert spot.precision.low == round(low, 3)
    assert spot.precision.high == round(high, 3)
    assert spot.recall.estimate == round(20 / 35, 3)
    assert spot.recall.low < spot.recall.estimate < spot.recall.high
    assert "0.67 (0.47 to 0.83)" in studio.run("pack", "score").stdout


def test_a_rule_that_was_rejected_half_the_time_is_right_half_the_time(studio):
    answer(studio, ["Pots/20.md", "Pots/21.md"])
    for path in ("Pots/0.md", "Pots/1.md"):
        studio.decide(path, "cone", reject=6)
    rules = scored(studio)["pattern"]
    assert rules.examples == 4
    assert rules.rejected == 2
    assert rules.precision == 0.5
    assert rules.recall == 1
    assert [(miss.entity_id, miss.rejected) for miss in rules.misses] == [("Pots/0.md", True), ("Pots/1.md", True)]


def test_a_wrong_no_is_a_miss_and_a_model_gets_no_credit_for_learning_the_verdicts(vault):
    notes = pottery.studio(60, range(100, 130))
    unusual = [f"Pots/{n}.md" for n in range(101, 113, 2)]
    notes |= {path: notes[path] + "\n\nIt split in two." for path in unusual}
    vault.publish(notes, packs=[vault.pack(pottery.PACK)])
    with vault.open() as memory:
        drawn = [item.entity_id for item in memory.review(field="cracked", sample=30).items]
    answer(vault, drawn, "cracked", lambda path: path in unusual or int(path[5:8]) % 2 == 0)
    assert vault.publish().report["modelsTrained"] == 1
    spot = scored(vault, "cracked")["learned"].spot_check
    assert spot.checked == 30
    assert spot.precision.estimate == 1
    assert spot.recall.estimate == round(15 / 21, 3)


def test_the_llm_is_scored_from_what_it_published(vault, endpoint):
    content = json.dumps({"escrowPct": {"value": "12%", "quote": "12% is kept back"}})
    endpoint.reply = lambda request: completion(content)
    notes = {f"{n}.md": matter(n, f"Deal {n}: 12% is kept back.") for n in range(1, 5)}
    vault.publish(notes, llm=True, llm_url=endpoint.url, llm_model="m")
    with vault.open() as memory:
        first, *others = [item.entity_id for item in memory.review(field="escrowPct", sample=4).items]
    vault.decide(first, "escrowPct", reject=12)
    answer(vault, others, "escrowPct", lambda _: 12)
    llm = scored(vault, "escrowPct")["llm"]
    assert llm.precision == 0.75
    assert llm.rejected == 1
    assert llm.spot_check.precision.estimate == 0.75


def test_bad_samples_are_refused_or_reported(studio):
    with studio.open() as memory:
        for asked in ({"sample": -1}, {"sample": 10**6}, {"sample": 5, "conditions": ["cone=6"]}):
            with pytest.raises(BadUserInput, match="spot check"):
                memory.review(**asked)
        assert memory.review(field="shelf", sample=5).total == 0
    answer(studio, draw(studio, 6))
    [file] = studio.root.glob(".ontovault/decisions/spot-checks/*.json")
    file.with_name("copy.json").write_bytes(file.read_bytes())
    assert ask(studio.publish()).accuracy.checked == 6
    file.with_name("copy.json").unlink()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"formatVersion": 2}))
    [finding] = studio.publish().findings("unreadable_decision")
    assert "newer release" in finding.message
    assert ask(studio).accuracy.unmeasured == ["cone"]


@pytest.mark.parametrize("steward", STEWARDS)
def test_the_intervals_cover_as_often_as_they_claim(steward):
    shares = coverage(Case(entities=150, error_rate=0.15, sample=30, steward=steward), trials=200)
    assert len(shares) == 6
    assert min(shares.values()) >= 0.95
