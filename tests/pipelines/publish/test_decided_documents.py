"""A decision stays with its document, in this index and in one that has never seen the vault."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from recall import BadUserInput
from tests.support.notes import note
from tests.support.paths import ROOT
from tests.support.vaults import Vault

FIELDS = {"cone": {"type": "number"}, "glaze": {"type": "text"}, "lid": {"type": "reference", "to": "pot"}}
POTS = {"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "attachments": True, "fields": FIELDS}}}
FORM = "".join(f"Clause {number} binds the parties to its term number {number * 7}.\n" for number in range(60))
BOWL = "A wide bowl for Anna Berg.\nIts rim was trimmed twice.\nThe foot ring stayed rough.\nIt dried for nine days.\n"
JUG = "One tall jug, sold to Carl Dahl.\nA pulled handle sits high.\nThat spout pours cleanly.\n"
CUP = "Small cups go to Eva Falk.\nSix were thrown off the hump.\n"
KILLED_BEFORE_THE_RENAME = """
import os, sys
from ontovault.cli import cli

replace = os.replace
os.replace = lambda draft, file: os._exit(9) if str(file).endswith(".jsonl") else replace(draft, file)
cli(sys.argv[1:])
"""


def start(vault, files):
    return vault.publish({f"Pots/{name}": text for name, text in files.items()}, packs=[vault.pack(POTS)])


def change(vault, files):
    """None deletes a file."""
    for name, text in files.items():
        if text is None:
            (vault.root / "Pots" / name).unlink()
        else:
            vault.write({f"Pots/{name}": text})
    return vault


def standing(vault, field="cone"):
    """The values that are served, and the entities that the queue asks about. A fresh index must agree."""
    shutil.rmtree(vault.folder / "fresh", ignore_errors=True)
    fresh = Vault(vault.folder / "fresh", vault.root).publish(packs=[vault.pack(POTS)])
    assert vault.publish().content() == fresh.content()
    values = {hit.entity_id[5:]: hit.fields[field] for hit in vault.query(schema="pot").hits if field in hit.fields}
    return values, [entity_id[5:] for entity_id, _, _ in vault.review(field=field)]


def as_first_released(vault):
    """Takes from each line what the first release of decisions did not write."""
    for file in (vault.root / ".ontovault/decisions").iterdir():
        lines = [json.loads(line) for line in file.read_text().splitlines()]
        bare = [
            {k: v for k, v in line.items() if k not in ("document", "targets", "continues", "seen")} for line in lines
        ]
        file.write_text("".join(f"{json.dumps(line)}\n" for line in bare))
    return vault


@pytest.mark.parametrize(
    ("before", "after", "served", "asked"),
    [
        pytest.param({"a.md": ""}, {"a.md": BOWL}, "a.md", [], id="empty, then written"),
        pytest.param({"a.md": "A bowl."}, {"a.md": "A blue bowl."}, "a.md", [], id="one line, edited"),
        pytest.param({"a.md": BOWL}, {"a.md": f"{JUG}Its rim was trimmed twice."}, "a.md", [], id="rewritten"),
        pytest.param({"a.md": BOWL}, {"a.md": JUG}, None, ["a.md"], id="name reused"),
        pytest.param({"a.md": BOWL}, {"a.md": JUG, "b.md": BOWL}, "b.md", [], id="moved, name reused"),
        pytest.param({"a.md": BOWL, "b.md": JUG}, {"a.md": JUG, "b.md": BOWL}, "b.md", [], id="swapped"),
        pytest.param(
            {"a.md": BOWL},
            {"a.md": None, "b.md": "\ufeff" + BOWL.replace("\n", "\r\n")},
            "b.md",
            [],
            id="moved, other line ends",
        ),
        pytest.param(
            {"a.md": FORM + BOWL, "c.md": FORM + CUP},
            {"a.md": FORM + JUG, "b.md": FORM + BOWL.replace("nine days", "nine weeks")},
            "b.md",
            [],
            id="moved and edited, name reused from the template",
        ),
        pytest.param(
            {"a.md": FORM + BOWL}, {"a.md": FORM + JUG, "b.md": FORM + BOWL}, None, ["a.md", "b.md"], id="form unknown"
        ),
        pytest.param({"a.md": FORM, "b.md": FORM}, {"a.md": None}, None, [], id="twin deleted"),
        pytest.param({"a.md": FORM, "b.md": FORM}, {"a.md": FORM + BOWL}, "a.md", [], id="twin filled in"),
        pytest.param({"a.md": FORM, "b.md": FORM}, {"a.md": None, "c.md": FORM}, None, ["c.md"], id="another twin"),
        pytest.param(
            {"a.md": FORM, "b.md": FORM},
            {"a.md": None, "b.md": None, "x/a.md": FORM, "x/b.md": FORM},
            "x/a.md",
            [],
            id="twins moved",
        ),
        pytest.param({"a.txt": BOWL}, {"a.txt": JUG}, None, ["a.txt"], id="attachment replaced"),
        pytest.param({"a.txt": BOWL}, {"a.txt": BOWL.replace("\n", " ")}, "a.txt", [], id="attachment saved again"),
        pytest.param({"a.txt": BOWL + FORM}, {"a.txt": JUG + FORM}, None, ["a.txt"], id="another on the form"),
        pytest.param(
            {"a.txt": FORM + BOWL, "c.txt": FORM + CUP}, {"a.txt": FORM + JUG}, None, ["a.txt"], id="on a known form"
        ),
    ],
)
def test_a_decision_is_served_on_its_document_or_asked_about(vault, before, after, served, asked):
    start(vault, before).decide(f"Pots/{next(iter(before))}", "cone", 6)
    assert standing(change(vault, after)) == ({served: 6} if served else {}, asked)


@pytest.mark.parametrize("stored", [lambda vault: vault, as_first_released])
def test_twins_keep_their_own_decisions(vault, stored):
    start(vault, {"a.md": FORM, "b.md": FORM}).decide("b", "cone", 9)
    vault.decide("a", "cone", 6)
    assert standing(change(stored(vault), {"a.md": None})) == ({"b.md": 9}, [])
    assert len(vault.findings("orphaned_decision")) == 1


def test_each_holder_of_a_name_has_its_own_decisions_to_undo(vault):
    start(vault, {"Current.md": BOWL}).decide("Current", "cone", 6)
    change(vault, {"Old.md": BOWL, "Current.md": JUG}).publish()
    with pytest.raises(BadUserInput, match="no decision to undo"):
        vault.decide("Current", "cone", undo=True)
    vault.decide("Current", "cone", 9)
    assert standing(vault) == ({"Current.md": 9, "Old.md": 6}, [])
    vault.decide("Current", "cone", undo=True)
    assert standing(vault) == ({"Old.md": 6}, [])


@pytest.mark.parametrize("first", ["", "A call with Anna.\n"])
def test_a_decision_goes_with_a_later_one_that_knows_more_of_the_document(vault, first):
    start(vault, {"Current.md": first, "c.md": CUP}).decide("Current", "cone", 6)
    change(vault, {"Current.md": first + BOWL}).publish().decide("Current", "glaze", "Celadon")
    change(vault, {"Old.md": first + BOWL, "Current.md": first + JUG})
    assert standing(vault) == ({"Old.md": 6}, [])


def test_a_decision_outlasts_the_field_of_one_that_continues_it(vault):
    start(vault, {"a.md": BOWL}).decide("a", "cone", 6)
    vault.decide("a", "glaze", "Celadon")
    vault.pack({"objectTypes": {"pot": POTS["objectTypes"]["pot"] | {"fields": {"cone": FIELDS["cone"]}}}})
    assert vault.publish().explain("a", "cone").value == 6


@pytest.mark.parametrize("added", ["", "It is sold.\n"])
def test_a_document_that_is_archived_outside_its_type_leaves_nothing_to_the_next(vault, added):
    start(vault, {"Current.md": BOWL, "c.md": CUP}).decide("Current", "cone", 6)
    change(vault, {"Current.md": BOWL.replace("Anna Berg", "Ida Holm").replace("nine", "two")}).publish()
    vault.write({"Archive/Old.md": BOWL + added})
    assert standing(vault) == ({}, ["Current.md"])


def test_a_sheet_does_not_decide_the_next_holder_of_a_name(vault):
    start(vault, {"Current.md": note(BOWL, cone=5), "b.md": note(CUP, cone=5)})
    header, *rows = vault.run("recall", "--schema", "pot", "--csv").stdout.replace(",5,", ",7,").splitlines()
    sheet = vault.folder / "sheet.csv"
    sheet.write_text("\n".join([header, *rows]))
    after = {"Old.md": note(BOWL, cone=5), "Current.md": note(JUG, cone=5), "b.md": note(f"{CUP}Sold.", cone=5)}
    change(vault, after).publish()
    refusal = vault.run("decide", "--from", sheet, status=2).stderr
    assert "cone of Pots/Current.md" in refusal
    assert "Pots/b.md" not in refusal


def test_the_next_decision_gives_old_lines_a_fingerprint(vault):
    start(vault, {"a.md": BOWL, "t1.md": FORM, "t2.md": FORM, "c.md": CUP}).decide("a", "cone", 6)
    vault.decide("t1", "cone", 9)
    as_first_released(vault).publish().decide("c", "glaze", "Celadon")
    change(vault, {"a.md": JUG, "b.md": f"{BOWL}It is blue.", "t1.md": None})
    assert standing(vault) == ({"b.md": 6}, [])


def test_deciding_again_settles_a_doubt(vault):
    start(vault, {"a.md": FORM + BOWL}).decide("a", "cone", 6)
    change(vault, {"a.md": FORM + JUG, "b.md": FORM + BOWL}).publish().decide("b", "cone", 6)
    assert standing(vault) == ({"b.md": 6}, [])
    assert vault.findings("stale_decision", "orphaned_decision") == []


def test_a_decision_on_a_stale_index_is_about_the_document_that_was_indexed(vault):
    change(start(vault, {"a.md": BOWL}), {"a.md": JUG, "b.md": BOWL}).decide("a", "cone", 6)
    assert standing(vault) == ({"b.md": 6}, [])


def test_a_decided_reference_does_not_pass_to_the_next_holder_of_a_name(vault):
    start(vault, {"a.md": BOWL, "b.md": JUG}).decide("a", "lid", "[[b]]")
    assert standing(change(vault, {"b.md": CUP, "c.md": JUG}), "lid") == ({"a.md": "Pots/c.md"}, [])
    assert standing(change(vault, {"c.md": None}), "lid") == ({}, ["a.md"])


def test_lines_without_a_fingerprint_keep_counting(vault):
    start(vault, {"a.md": BOWL, "b.md": JUG}).decide("a", "cone", 6)
    vault.decide("b", "cone", 9)
    change(as_first_released(vault), {"a.md": "Rewritten.", "b.md": CUP, "c.md": JUG})
    assert standing(vault) == ({"a.md": 6, "c.md": 9}, [])


def test_a_rename_that_only_an_old_history_knew_is_handed_to_the_decisions(vault):
    start(vault, {"a.md": BOWL}).decide("a", "cone", 6)
    change(as_first_released(vault), {"a.md": None, "b.md": f"{BOWL}It is blue."})
    with closing(sqlite3.connect(vault.locations.history)) as history, history:
        history.execute("INSERT INTO renames VALUES ('2999-01-01T00:00:00.000Z', 'Pots/a.md', 'Pots/b.md')")
    files = {file: file.read_bytes() for file in vault.root.rglob("*.jsonl")}
    assert vault.publish().explain("b", "cone").value == 6
    assert {file: file.read_bytes() for file in vault.root.rglob("*.jsonl")} == files
    vault.decide("b", "glaze", "Celadon")
    assert standing(vault) == ({"b.md": 6}, [])


@pytest.mark.parametrize(
    ("after", "lapses"),
    [
        ({"a.md": note("Then it dried. It was thrown.\nshelf:: 4\n![[log.txt]]", shelf=3)}, False),
        ({"a.md": note("It was thrown. Then it dried.\n![[new.txt]]"), "log.txt": None, "new.txt": CUP}, False),
        ({"a.md": note("It was thrown. Then it dried. It got a celadon glaze.\n![[log.txt]]")}, True),
        ({"a.txt": "Amendment: the glaze is celadon."}, True),
        ({"a.md": note("It was thrown. Then it dried.\nFinish:: Celadon\n![[log.txt]]")}, True),
        ({"a.md": note("It was thrown. Then it dried.\nSee [[Celadon]]\n![[log.txt]]")}, True),
    ],
)
def test_none_lapses_with_new_text_where_no_rule_would_notice(vault, after, lapses):
    start(vault, {"a.md": note("It was thrown. Then it dried.\n![[log.txt]]", shelf=1), "log.txt": CUP})
    vault.decide("a.md", "glaze", none=True)
    served, asked = standing(change(vault, after), "glaze")
    assert served == ({} if lapses else {"a.md": None})
    assert asked == (["a.md"] if lapses else [])


def test_a_value_that_no_rule_checks_lapses_with_a_further_attachment(vault):
    start(vault, {"a.md": BOWL}).decide("a.md", "cone", 6)
    assert standing(change(vault, {"a.txt": "Amendment: fire it at cone 9."})) == ({}, ["a.md"])


def test_none_from_the_queue_is_refused_once_the_text_has_changed(vault):
    with start(vault, {"a.md": BOWL}).open() as memory:
        [item] = memory.review("pot", conditions=["cone>1"]).items
    change(vault, {"a.md": f"{BOWL}It went to cone 6."}).publish()
    with pytest.raises(BadUserInput, match="since it was shown"):
        vault.decide("a", "cone", none=True, basis=item.basis)


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_a_decisions_folder_that_vanishes_brings_no_overruled_value_back(vault, leaves_a_mount_point):
    share = vault.folder / "share"
    away = vault.folder / "away"
    start(vault, {"a.md": "cone:: 5"}).publish(decisions=str(share)).decide("a", "cone", 6)
    share.rename(away)
    if leaves_a_mount_point:
        share.mkdir()
    for attempt in (vault.publish, lambda: vault.decide("a", "cone", 7)):
        with pytest.raises(BadUserInput, match="--decisions ''"):
            attempt()
    assert vault.explain("a", "cone").value == 6
    assert "not mounted" in vault.findings("stale_note")[0].message
    assert vault.publish(decisions="").explain("a", "cone").value == 5


def test_the_next_decision_clears_away_what_a_killed_one_left(vault):
    arguments = ["decide", "a", "cone", "6", "--by", "bo", *start(vault, {"a.md": BOWL}).places]
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_RENAME, *arguments], cwd=ROOT).returncode == 9
    vault.decide("a", "cone", 7)
    assert [file.suffix for file in (vault.root / ".ontovault/decisions").iterdir()] == [".jsonl"]
