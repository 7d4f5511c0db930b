"""What is due, the order of the locks, and attachments that move while they wait."""

import os
import time

import pytest

from index_store.disk.locks import Lock, LockOrderError, locked
from pipelines.due import Attempt, Due, work_due
from pipelines.stages import jobs
from pipelines.stages.run import Run
from pipelines.update import catch_up, update_facts
from tests.support.notes import matter

LAW = "This Agreement is governed by the laws of the State of {}."


def laws(vault):
    hits = vault.query(schema="Contract", confidenceMinimum="INFERRED").hits
    return {hit.entity_id: hit.fields.get("governingLaw") for hit in hits}


def test_a_lock_taken_out_of_order_is_an_error(vault):
    with (
        locked(vault.locations, Lock.INDEXING),
        pytest.raises(LockOrderError, match="RECORDING must be taken before INDEXING"),
        locked(vault.locations, Lock.RECORDING),
    ):
        pass


def test_a_thread_may_take_again_a_lock_that_it_holds(vault):
    with locked(vault.locations, Lock.DECIDING), locked(vault.locations, Lock.INDEXING):  # noqa: SIM117
        with locked(vault.locations, Lock.DECIDING, seconds=0):
            assert (vault.index / "deciding.lock").exists()


def test_each_job_is_due_only_while_it_has_work(vault):
    def due():
        return [job for job in (jobs.FACTS, jobs.SLOW_FACTS) if work_due(Run(vault.locations, job=job))]

    vault.publish({"Contracts/a.txt": LAW.format("Ohio")}, packs=["contracts"])
    assert due() == []
    vault.write({"Contracts/b.txt": LAW.format("Texas")})
    assert due() == [jobs.FACTS]
    update_facts(Run(vault.locations))
    assert due() == [jobs.SLOW_FACTS]
    catch_up(Run(vault.locations), jobs.SLOW_FACTS)
    assert due() == []


def tried(due, seconds_ago, *, was_cut_short):
    return Attempt(due.reasons, time.time() - seconds_ago, 1, was_cut_short)


def test_a_run_that_was_interrupted_is_tried_again_within_seconds():
    due = Due(jobs.FACTS, ["an edit"], is_small=True)
    assert [tried(due, seconds, was_cut_short=True).allows(due) for seconds in (1, 11)] == [False, True]


def test_costly_work_that_a_finished_run_left_waits_for_the_next_change():
    due = Due(jobs.SLOW_FACTS, ["llm 1"], is_small=True, is_costly=True)
    assert not tried(due, 9999, was_cut_short=False).allows(due)
    assert tried(due, 9999, was_cut_short=True).allows(due)
    assert tried(due, 0, was_cut_short=False).allows(due._replace(reasons=["llm 2"]))


@pytest.mark.parametrize("final_name", ["Old", "New"])
def test_attachments_whose_folder_moves_while_they_wait_are_read(vault, final_name):
    vault.write({"Contracts/Old/a.txt": LAW.format("Ohio")})
    update_facts(Run(vault.locations, direct=True), ["contracts"])
    (vault.root / "Contracts/Old").rename(vault.root / "Contracts/Away")
    catch_up(Run(vault.locations, direct=True), jobs.SLOW_FACTS)
    (vault.root / "Contracts/Away").rename(vault.root / "Contracts" / final_name)
    assert laws(vault.publish()) == {f"Contracts/{final_name}/a.txt": "Ohio"}


def test_a_new_file_with_an_old_ones_inode_size_and_time_is_read_for_itself(vault):
    vault.publish({"Contracts/a.txt": LAW.format("Ohio")}, packs=["contracts"])
    status = (vault.root / "Contracts/a.txt").stat()
    file = (vault.root / "Contracts/a.txt").rename(vault.root / "Contracts/b.txt")
    file.write_text(LAW.format("Utah"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert laws(vault.publish()) == {"Contracts/b.txt": "Utah"}


def test_a_renamed_attachment_keeps_its_values_in_the_quick_generation(vault):
    vault.publish({"Contracts/a.txt": LAW.format("Ohio")}, packs=["contracts"])
    (vault.root / "Contracts/a.txt").rename(vault.root / "Contracts/b.txt")
    update_facts(Run(vault.locations))
    assert laws(vault) == {"Contracts/b.txt": "Ohio"}


def test_an_answer_says_that_a_pack_was_edited_since(vault):
    pack = vault.pack("extends: legal", "own.yaml")
    vault.publish({"a.md": matter(1)}, packs=[pack])
    vault.pack("extends: legal\nobjectTypes: {Matter: {fields: {fee: {type: money}}}}", "own.yaml")
    result = vault.matters()
    assert result.freshness.changed_notes == 1
    assert "own.yaml" in result.source_notes[0]
    assert vault.publish().matters().freshness.changed_notes == 0
