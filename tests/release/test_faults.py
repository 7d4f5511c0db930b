"""Full disks, damaged files, rivals and kills: a clear message, a way back, and never half an answer."""

import json
import resource
import subprocess

import pytest

from index_store.disk.locks import Lock, locked
from index_store.vault import listing
from recall import IndexUnavailable
from tests.support.kills import firm
from tests.support.kills.rounds import SCENARIOS, kill_rounds
from tests.support.notes import matter
from tests.support.pottery import PACK, pot, studio
from tests.support.processes import COMMAND
from tests.support.vaults import Vault


def many(count, hours):
    return {f"{number}.md": matter(number, f"word{number} " * 300, total_hours=hours) for number in range(count)}


def hours_of(vault):
    return {hit.fields["totalHours"] for hit in vault.matters(limit=10_000).hits}


def test_kills_leave_a_whole_generation(tmp_path, monkeypatch):
    monkeypatch.setattr(firm, "NOTES", 40)
    kinds = [kind for kind in SCENARIOS if kind not in (firm.LaterRun, firm.Rebuild)]
    outcomes = kill_rounds(tmp_path, kills=len(kinds), seed=1, kinds=kinds)
    assert [scenario for scenario, _ in outcomes] == [kind.name for kind in kinds]


@pytest.mark.parametrize("room", [20_000, 1_000_000, 3_000_000])
def test_a_full_disk_keeps_the_last_generation(vault, room):
    vault.write(many(5, 1)).run("index", "--no-embed")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    refusal = vault.write(many(400, 2)).run("index", status=1, preexec_fn=limit_file_size).stderr
    assert "space" in refusal and "damaged" not in refusal
    assert hours_of(vault) == {1}
    vault.run("index")
    assert hours_of(vault) == {2}


def test_a_full_disk_loses_no_decision_document_or_history(vault):
    def with_room(size):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

    pack = vault.pack(
        "extends: legal\nobjectTypes: {Matter: {attachments: true, fields: {totalHours: {learn: true}}}}", "own.yaml"
    )
    vault.publish(many(5, 1), packs=[pack]).decide("MAT-0000", "escrowPct", 1)
    [log] = (vault.root / ".ontovault/decisions").iterdir()
    written = log.read_bytes()
    vault.run("decide", "MAT-0001", "escrowPct", "2", status=1, **with_room(len(written) + 20))
    assert [file.read_bytes() for file in log.parent.iterdir()] == [written]
    vault.write({"2.txt": "The escrow is 3%.\n\n" + "Other words. " * 50_000})
    assert "is recorded" in vault.run("decide", "MAT-0001", "escrowPct", "2", status=1, **with_room(40_000)).stderr
    assert "space" in vault.run("index", status=1, **with_room(400_000)).stderr
    vault.publish()
    assert [change[:4] for change in vault.changes(field="escrowPct")] == [
        (f"MAT-000{n}", "escrowPct", None, n + 1) for n in range(3)
    ]
    assert vault.content() == Vault(vault.folder / "again", vault.root).publish(packs=[pack]).content()


def test_two_indexers_read_each_document_and_train_each_model_once(vault):
    vault.write(studio(50) | {f"Pots/{number}.txt": pot(number)[0] for number in range(200, 220)})
    command = [*COMMAND, "index", "--no-embed", "--json", "--pack", vault.pack(PACK), *vault.places]
    rivals = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    reports = [json.loads(rival.communicate()[0]) for rival in rivals]
    assert [sum(report[key] for report in reports) for key in ("attachmentsRead", "modelsTrained")] == [20, 2]
    assert vault.content() == Vault(vault.folder / "again", vault.root).publish(packs=[vault.pack(PACK)]).content()


def test_a_second_indexer_waits_and_says_so(vault):
    vault.write(many(50, 1))
    with locked(vault.locations, Lock.INDEXING, print):
        command = [*COMMAND, "index", "--no-embed", *vault.places]
        rivals = [
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)
        ]
        assert all("Waiting" in rival.stderr.readline() for rival in rivals)
    said = sorted(rival.communicate()[0] for rival in rivals)
    assert "50 added" in said[0] and "no note changed" in said[1]
    assert vault.content() == Vault(vault.folder / "again", vault.root).publish().content()


def test_notes_that_change_between_listing_and_reading_are_caught_up(vault, monkeypatch):
    def list_then_meddle(*arguments):
        listed = listing.list_vault(*arguments)
        if (vault.root / "1.md").exists():
            (vault.write({"0.md": matter(0, total_hours=2)}).root / "1.md").unlink()
        return listed

    with monkeypatch.context() as patch:
        patch.setattr("pipelines.stages.run.list_vault", list_then_meddle)
        vault.publish(many(3, 1))
    assert (hours_of(vault), vault.query().freshness.unreadable_notes) == ({1, 2}, 0)
    assert vault.publish().content() == Vault(vault.folder / "again", vault.root).publish().content()


def test_a_note_that_keeps_changing_while_it_is_read_is_skipped(vault, monkeypatch):
    stamps = iter(range(100))
    monkeypatch.setattr("index_store.vault.listing.stamp_of", lambda status: f"{next(stamps)} 1 1")
    assert "kept changing" in vault.publish({"a.md": "text"}).findings("skipped_file")[0].message


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[: len(data) // 3]])
def test_a_damaged_database_names_the_way_back(vault, damage):
    whole = vault.publish(many(50, 1), embed=False).content()
    vault.locations.database.write_bytes(damage(vault.locations.database.read_bytes()))
    with pytest.raises(IndexUnavailable, match="--rebuild"):
        vault.matters()
    assert "--rebuild" in vault.run("index", status=1).stderr
    vault.run("index", "--rebuild")
    assert vault.content() == whole


def test_a_damaged_stage_cache_names_the_way_back(vault):
    vault.publish(many(2, 1), embed=False).locations.cache.write_bytes(b"junk" * 999)
    assert "--rebuild" in vault.write(many(2, 2)).run("index", status=1).stderr
    vault.run("index", "--rebuild")
    assert hours_of(vault) == {2}


@pytest.mark.parametrize("files", ["*.lance/data/*", "*.lance/_versions/*", "ledger.db"])
def test_damaged_vectors_cost_only_vector_search(vault, files):
    vault.publish({"a.md": "The puppy barked."}).embed()
    for file in vault.locations.vectors.glob(files):
        file.write_bytes(b"junk" * 99)
    answer = vault.json("recall", "puppy")
    assert (answer["indexUsed"], len(answer["hits"])) == ("vault", 1)
    assert "--rebuild" in answer["sourceNotes"][0]
    assert vault.json("index", "--rebuild")["chunksEmbedded"] == 1
    assert vault.json("recall", "dog")["indexUsed"] == "hybrid"
