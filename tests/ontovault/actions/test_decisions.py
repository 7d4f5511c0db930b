"""What a steward decides counts at once, is never lost, and does not outlive its grounds."""

import json
import os
import shutil
import subprocess
import time

import pytest

from ontovault.actions.decisions.checking import StaleDecision
from recall import BadUserInput
from tests.support.examples import EXAMPLES
from tests.support.notes import matter, note
from tests.support.processes import COMMAND
from tests.support.vaults import Vault, undecided

ESCROW = {"escrowPct": {"gte": 10}}
POTS = {
    "objectTypes": {
        "pot": {
            "members": [{"folder": "Pots"}],
            "attachments": True,
            "fields": {"cone": {"type": "number"}, "kiln": {"type": "duration", "unit": "days"}},
        }
    }
}


def escrow(vault, entity_id="MAT-0001"):
    field = vault.explain(entity_id, "escrowPct")
    return field.value, field.confidence, field.extraction_method


def log_files(vault):
    return sorted((vault.root / ".ontovault/decisions").glob("*.jsonl"))


def test_three_commands_settle_the_example_firm(tmp_path):
    vault = Vault(tmp_path, shutil.copytree(EXAMPLES / "firm", tmp_path / "vault")).publish()
    notes = {file: file.read_bytes() for file in vault.root.rglob("*.md")}
    items = vault.json("review", "--schema", "legal.Matter", "--filter", "escrowPct>=10")["items"]
    assert [(item["entityId"], item["reason"]) for item in items] == [
        ("MAT-1006", "conflict"),
        ("MAT-1007", "invalid"),
        ("MAT-1005", "inferred"),
    ]
    assert [(c["value"], c["quote"]) for c in items[0]["candidates"]] == [(8, "escrow: 8%"), (11, "- escrow:: 11%")]
    printed = vault.run("decide", "MAT-1006", "escrowPct", "11%", "--why", "Agreed", "--by", "Ada").stdout
    assert "escrowPct = 11  [EXTRACTED]" in printed
    vault.run("decide", "MAT-1005", "escrow", items[2]["candidates"][0]["value"])
    vault.run("decide", "MAT-1007", "escrowPct", "--none")
    result = vault.matters(ESCROW)
    assert result.undecided.count == 0
    assert result.freshness.changed_notes == 0
    assert result.hits[-1].extraction_method == "steward"
    explained = vault.run("explain", "MAT-1006", "escrowPct").stdout
    for words in ("Ada", "Agreed", "escrow: 8%", "8 (ambiguous) → 11"):
        assert words in explained
    changes = vault.json("changes", "--since", "7d")["changes"]
    assert [change["entityId"] for change in changes] == ["MAT-1006", "MAT-1005", "MAT-1007"]
    assert {change["cause"] for change in changes} == {"decision"}
    assert "quote" in vault.run("decide", "MAT-1006", "escrowPct", "-1", "--quote", "nowhere", status=2).stderr
    assert notes == {file: file.read_bytes() for file in notes}


def test_none_is_a_decided_absence(vault):
    vault.publish({"a.md": matter(1, "The escrow is 12%.")}).decide("MAT-0001", "escrowPct", none=True)
    for condition, matches in [({"gte": 0}, 0), ({"ne": 5}, 0), ({"isNull": True}, 1), ({"isNull": False}, 0)]:
        result = vault.matters({"escrowPct": condition}, confidenceMinimum="AMBIGUOUS")
        assert result.filtered_entities == matches
        assert result.undecided.count == 0
    assert vault.matters(where={"not": {"path": ["escrowPct"], "field": "data", "gte": 1}}).filtered_entities == 1
    assert escrow(vault) == (None, "EXTRACTED", "steward")
    assert vault.review() == []


def test_a_rejected_candidate_is_served_at_no_confidence_and_undo_goes_back(vault):
    vault.publish({"a.md": matter(1, "escrow:: 11\nescrow:: TBD", escrow=8)})
    vault.decide("MAT-0001", "escrowPct", reject="8%")
    assert vault.matters({"escrowPct": {"eq": 8}}, confidenceMinimum="AMBIGUOUS").hits == []
    vault.decide("MAT-0001", "escrowPct", reject="tbd")
    assert escrow(vault) == (11, "EXTRACTED", "machine_readable")
    assert vault.findings("conflict", "invalid_value") == []
    vault.decide("MAT-0001", "escrowPct", reject=11)
    assert undecided(vault.matters(ESCROW)) == [("MAT-0001", "escrowPct", "missing")]
    for expected in [(11, "EXTRACTED"), (11, "AMBIGUOUS"), (8, "AMBIGUOUS")]:
        vault.decide("MAT-0001", "escrowPct", undo=True)
        assert escrow(vault)[:2] == expected
    with pytest.raises(BadUserInput, match="no decision to undo"):
        vault.decide("MAT-0001", "escrowPct", undo=True)


def test_values_are_coerced_as_in_a_note_and_quotes_must_stand_in_the_text(vault):
    vault.publish(
        {
            "a.md": matter(1, "They are bound for\ntwo   years."),
            "b.md": matter(2),
            "c.md": note(client_id="CLT-1", client_name="Acme"),
        }
    )
    vault.decide("a.md", "non-compete", "2 years", quote="bound for two years")
    vault.decide("MAT-0001", "client", "Acme")
    vault.decide("MAT-0001", "relatedMatters", "[[b]], MAT-0009")
    assert vault.matters().hits[0].fields == {
        "nonCompeteMonths": 24,
        "clientId": "CLT-1",
        "relatedMatters": ["MAT-0002", "MAT-0009"],
    }
    [cited] = vault.explain("MAT-0001", "nonCompeteMonths").evidence
    assert cited.path == "a.md"
    assert cited.line == 4
    assert cited.quote == "bound for\ntwo   years"
    written = log_files(vault)[0].read_bytes()
    for asked, cause in [
        ({"value": "140%"}, "maximum"),
        ({"value": 5, "quote": "five"}, "quote"),
        ({"reject": 5}, "no candidate"),
        ({}, "exactly one"),
        ({"value": [1, 2]}, "one value"),
    ]:
        with pytest.raises(BadUserInput, match=cause):
            vault.decide("MAT-0001", "escrowPct", **asked)
    assert log_files(vault)[0].read_bytes() == written


def test_an_inferred_id_can_be_confirmed(vault):
    vault.publish({"matters/a.md": "This is MAT-0001.\n\nescrow:: 12"})
    assert vault.review(conditions=["escrowPct>=10"]) == [("MAT-0001", "id", "inferred")]
    with pytest.raises(BadUserInput, match="only be confirmed"):
        vault.decide("MAT-0001", "id", "MAT-0002")
    vault.decide("MAT-0001", "id", "mat-0001")
    assert vault.matters(ESCROW).filtered_entities == 1


@pytest.mark.parametrize(
    ("body", "lapses"),
    [
        ("New first line.\n\nWe met. The escrow is 12%.", False),
        ("The escrow is 12%.\n\nescrow:: 12", False),
        ("The escrow is 12%.\n\nAmendment: the escrow is now 15%.", True),
        ("Nothing is held back.", True),
    ],
)
def test_a_decision_lapses_with_its_grounds_and_only_then(vault, body, lapses):
    vault.publish({"a.md": matter(1, "The escrow is 12%.")}).decide("MAT-0001", "escrowPct", 12)
    vault.publish({"a.md": matter(1, body)})
    method = vault.explain("MAT-0001", "escrowPct").extraction_method
    if lapses:
        assert method != "steward"
        assert len(vault.findings("stale_decision")) == 1
        assert vault.review() == [("MAT-0001", "escrowPct", "lapsed")]
    else:
        assert method == "steward"
        assert vault.findings("stale_decision") == []
        assert vault.review() == []
    vault.decide("MAT-0001", "escrowPct", 15)
    assert escrow(vault) == (15, "EXTRACTED", "steward")
    assert vault.review() == []


def test_a_corrected_value_lapses_when_its_quote_goes(vault):
    vault.publish({"a.md": matter(1, "A tenth stays behind.")})
    vault.decide("MAT-0001", "escrowPct", 10, quote="A tenth stays")
    assert escrow(vault.publish({"a.md": matter(1, "A fifth stays behind.")})) == (None, None, None)


def test_decisions_survive_renames_rebuilds_and_a_deleted_index(vault):
    packs = [vault.pack(POTS)]
    text = "".join(f"Line {number}.\n" for number in range(9))
    vault.publish({"Pots/a.md": text, "Pots/b.txt": "Bowl"}, packs=packs)
    vault.decide("Pots/a.md", "cone", 6)
    vault.decide("b.txt", "cone", 9)
    (vault.root / "Pots/b.txt").rename(vault.root / "Pots/c.txt")
    shutil.rmtree(vault.index)
    vault.publish(packs=packs)
    assert cones(vault) == {"Pots/a.md": 6, "Pots/c.txt": 9}
    vault.write({"Pots/d.md": f"# D\n{text}"})
    (vault.root / "Pots/a.md").unlink()
    vault.publish().publish({"Pots/a.md": "cone:: 1"}).run("index", "--rebuild")
    assert cones(vault) == {"Pots/a.md": 1, "Pots/c.txt": 9, "Pots/d.md": 6}
    assert vault.changes() == [("Pots/a.md", "cone", None, 1, "note")]
    vault.decide("Pots/d.md", "cone", undo=True)
    assert vault.explain("Pots/d.md", "cone").value is None
    assert vault.findings("orphaned_decision") == []


def cones(vault):
    return {hit.entity_id: hit.fields.get("cone") for hit in vault.query(schema="pot").hits}


@pytest.mark.parametrize("kind", ["md", "txt"])
def test_a_decision_goes_with_its_file_when_another_takes_the_name(vault, kind):
    vault.publish({f"Pots/a.{kind}": "A bowl."}, packs=[vault.pack(POTS)]).decide(f"Pots/a.{kind}", "cone", 6)
    vault.publish({f"Pots/old.{kind}": "A bowl.", f"Pots/a.{kind}": "A jug."})
    assert cones(vault) == {f"Pots/a.{kind}": None, f"Pots/old.{kind}": 6}


def test_a_decision_stays_with_a_note_that_is_copied_and_then_edited(vault):
    vault.publish({"Pots/a.md": "A bowl."}, packs=[vault.pack(POTS)]).decide("a", "cone", 6)
    vault.publish({"Pots/copy.md": "A bowl.", "Pots/a.md": "A bowl.\nIt is blue."})
    assert cones(vault) == {"Pots/a.md": 6, "Pots/copy.md": None}


@pytest.mark.parametrize("others", [0, 1])
def test_a_decision_does_not_pass_to_another_note_from_the_same_template(vault, others):
    form = "".join(f"## Step {number}\n" for number in range(12))
    notes = {"Pots/c.md": f"{form}A cup."} if others else {}
    vault.publish({"Pots/a.md": f"{form}A bowl."} | notes, packs=[vault.pack(POTS)]).decide("a", "cone", 6)
    vault.write({"Pots/b.md": f"{form}A jug."})
    (vault.root / "Pots/a.md").unlink()
    assert cones(vault.publish())["Pots/b.md"] is None
    assert len(vault.findings("orphaned_decision")) == 1


def test_files_that_were_decided_differently_lapse_when_they_become_one_entity(vault):
    vault.publish({"Pots/a.txt": "A bowl.", "Pots/b.txt": "Its lid."}, packs=[vault.pack(POTS)])
    vault.decide("a.txt", "cone", 6)
    vault.decide("b.txt", "cone", 9)
    vault.publish({"Pots/set.md": "![[a.txt]] ![[b.txt]]"})
    assert cones(vault) == {"Pots/set.md": None}
    assert vault.review() == [("Pots/set.md", "cone", "lapsed")]
    vault.decide("set", "cone", 9)
    assert cones(vault) == {"Pots/set.md": 9}


def test_a_decided_reference_follows_its_target_and_lapses_without_it(vault):
    pots = {"pot": {"members": [{"folder": "Pots"}], "fields": {"lid": {"type": "reference", "to": "pot"}}}}
    vault.publish({"Pots/a.md": "A bowl.", "Pots/b.md": "A lid."}, packs=[vault.pack({"objectTypes": pots})])
    vault.decide("a", "lid", "[[b]]")
    (vault.root / "Pots/b.md").rename(vault.root / "Pots/c.md")
    assert vault.publish().explain("a", "lid").value == "Pots/c.md"
    (vault.root / "Pots/c.md").unlink()
    assert vault.publish().explain("a", "lid").value is None
    assert vault.review() == [("Pots/a.md", "lid", "lapsed")]


@pytest.mark.parametrize(
    ("typed", "makers"),
    [
        ("Echo, Inc.", ["Echo, Inc."]),
        ("Echo, Inc., Lux Ltd", ["Echo, Inc.", "Lux Ltd"]),
        ("Smith, Ann; Jones, Bo", ["Smith, Ann", "Jones, Bo"]),
        ('Lux, "Smith, Ann"', ["Lux", "Smith, Ann"]),
    ],
)
def test_a_name_with_a_comma_is_one_item_in_a_note_and_in_a_decision(vault, typed, makers):
    pots = {"pot": {"members": [{"folder": "Pots"}], "fields": {"makers": {"type": "text", "list": True}}}}
    vault.publish({"Pots/a.md": f"makers:: {typed}", "Pots/b.md": "A jug."}, packs=[vault.pack({"objectTypes": pots})])
    vault.decide("b", "makers", typed)
    assert [hit.fields["makers"] for hit in vault.query(schema="pot").hits] == [makers, makers]


def test_a_changed_pack_keeps_a_decision_and_reports_one_without_a_field(vault):
    def with_fields(**fields):
        return vault.publish(
            packs=[vault.pack({"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "fields": fields}}})]
        )

    vault.publish({"Pots/a.md": "Pot"}, packs=[vault.pack(POTS)]).decide("a", "kiln", 14)
    with_fields(firing={"type": "duration", "unit": "weeks", "aliases": ["kiln"]})
    assert vault.explain("a", "firing").value == 2
    assert "its field is gone" in with_fields(cone={"type": "number"}).findings("orphaned_decision")[0].message
    assert vault.publish(packs=[vault.pack(POTS)]).explain("a", "kiln").value == 14


def test_damaged_duplicated_and_newer_lines_lose_nothing(vault):
    vault.publish({"a.md": matter(1), "b.md": matter(2)}).decide("MAT-0001", "escrowPct", 12)
    [file] = log_files(vault)
    line = file.read_bytes()
    file.with_name("ada (conflicted copy).jsonl").write_bytes(b"\xef\xbb\xbf" + line.replace(b"\n", b"\r\n\r\n"))
    damaged = b"<<<<<<< HEAD\n" + line + b'\xff\n{"formatVersion": 2}\n' + line[:40]
    file.write_bytes(damaged)
    assert vault.query().freshness.changed_notes == 1
    vault.decide("MAT-0002", "escrowPct", 15)
    assert file.read_bytes().startswith(damaged)
    assert [found.line for found in vault.findings("unreadable_decision")] == [1, 3, 4, 5]
    assert escrow(vault)[0] == 12
    assert escrow(vault, "MAT-0002")[0] == 15
    assert len(vault.explain("MAT-0001", "escrowPct").decisions) == 1


def test_the_latest_decision_wins_even_over_a_clock_that_runs_ahead(vault):
    vault.publish({"a.md": matter(1)}).decide("MAT-0001", "escrowPct", 12)
    ahead = json.loads(log_files(vault)[0].read_text()) | {"id": "x", "at": "2999-01-01T00:00:00.000000Z", "value": 13}
    assert escrow(vault.publish({".ontovault/decisions/other.jsonl": json.dumps(ahead)}))[0] == 13
    vault.decide("MAT-0001", "escrowPct", 14)
    assert escrow(vault)[0] == 14


def test_writers_at_once_lose_nothing(vault):
    vault.publish({f"{number}.md": matter(number) for number in range(4)})
    writers = [
        subprocess.Popen([*COMMAND, "decide", f"MAT-000{n}", "escrowPct", "12", *vault.places]) for n in range(4)
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert vault.matters(ESCROW).filtered_entities == 4


def test_a_vault_that_cannot_be_written_names_the_way_out(vault):
    vault.publish({"a.md": matter(1), ".ontovault": "not a folder"})
    assert "--decisions" in vault.run("decide", "MAT-0001", "escrowPct", "12", status=2).stderr
    mistyped = vault.run("decide", "MAT-0001", "escrowPct", "12", "--decisions", vault.folder / "no/such", status=2)
    assert "must be a folder" in mistyped.stderr
    vault.run("decide", "MAT-0001", "escrowPct", "12", "--decisions", vault.folder / "kept")
    assert vault.findings("unreadable_decision") == []
    assert escrow(vault.publish({"b.md": "text"}))[0] == 12


def test_a_decision_on_a_field_that_has_changed_since_it_was_shown_is_refused(vault):
    with vault.publish({"a.md": matter(1, "The escrow is 12%.")}).open() as memory:
        [item] = memory.review().items
        vault.publish({"a.md": matter(1, "The escrow is 13%.")})
        with pytest.raises(StaleDecision):
            vault.decide("MAT-0001", "escrowPct", 12, basis=item.basis)
        vault.decide("MAT-0001", "escrowPct", 13, basis=memory.review().items[0].basis)
    assert escrow(vault)[0] == 13


def test_a_filtered_review_lists_just_what_keeps_the_question_open(vault):
    notes = {
        "a.md": matter(1, "The escrow is 12%.", client="CLT-1"),
        "b.md": matter(2, "The non-compete is 24 months.", escrow=5),
        "c.md": note(client_id="CLT-1", client_name="Acme", tier="Tin"),
        "d.md": matter(3, "The escrow is 9%.", escrow=20, client="Nobody"),
    }
    vault.publish(notes)
    assert vault.review("legal.Matter", conditions=["escrowPct>=10", "client.tier=Gold"]) == [
        ("CLT-1", "tier", "invalid"),
        ("MAT-0003", "clientId", "unresolved"),
        ("MAT-0001", "escrowPct", "inferred"),
    ]
    assert vault.review(field="escrow") == [
        ("MAT-0003", "escrowPct", "contradiction"),
        ("MAT-0001", "escrowPct", "inferred"),
    ]


def test_single_keys_step_through_the_queue_on_a_terminal(vault):
    pty = pytest.importorskip("pty")
    vault.publish(
        {
            "a.md": matter(1, "escrow:: 11", escrow=8),
            "b.md": matter(2, escrow="TBD"),
            "c.md": matter(3, "The escrow is 12%."),
        }
    )
    ours, theirs = pty.openpty()
    with (
        subprocess.Popen(
            [*COMMAND, "review", "--step", *vault.places], stdin=theirs, stdout=theirs, stderr=theirs
        ) as process,
        open(ours, "r+b", 0) as terminal,
    ):
        os.close(theirs)  # so that reading fails if the command does
        for prompt, keys in [
            (b"[q]uit", b"1"),
            (b"[q]uit", b"u"),
            (b"[q]uit", b"2"),
            (b"[q]uit", b"v"),
            (b"(percent):", b"7 %\n"),
            (b"[q]uit", b"a"),
        ]:
            shown = b""
            while prompt not in shown:
                shown += terminal.read(4096)
            time.sleep(0.2)  # click empties the input as it starts to listen
            terminal.write(keys)
        assert process.wait(60) == 0
    assert [hit.fields["escrowPct"] for hit in vault.matters().hits] == [11, 7, 12]
