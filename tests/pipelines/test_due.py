"""What work is due, and when failed work is tried again."""

import time

from pipelines.due import Attempt, Due, work_due
from pipelines.stages import jobs
from pipelines.stages.run import Run
from pipelines.update import catch_up, update_facts


def test_each_job_is_due_only_while_it_has_work(vault):
    def due():
        return [job for job in (jobs.FACTS, jobs.SLOW_FACTS) if work_due(Run(vault.locations, job=job))]

    vault.publish({"Contracts/a.txt": "A first contract."}, packs=["contracts"])
    assert due() == []
    vault.write({"Contracts/b.txt": "A second contract."})
    assert due() == [jobs.FACTS]
    update_facts(Run(vault.locations))
    assert due() == [jobs.SLOW_FACTS]
    catch_up(Run(vault.locations), jobs.SLOW_FACTS)
    assert due() == []


def tried(due, seconds_ago, *, was_cut_short):
    return Attempt(due.reasons, time.time() - seconds_ago, 1, was_cut_short)


def test_a_run_that_was_interrupted_is_tried_again_within_seconds():
    due = Due(jobs.FACTS, ["an edit"], is_small=True)
    assert not tried(due, 1, was_cut_short=True).allows(due)
    assert tried(due, 11, was_cut_short=True).allows(due)


def test_costly_work_that_a_finished_run_left_waits_for_the_next_change():
    due = Due(jobs.SLOW_FACTS, ["llm 1"], is_small=True, is_costly=True)
    assert not tried(due, 9999, was_cut_short=False).allows(due)
    assert tried(due, 9999, was_cut_short=True).allows(due)
    assert tried(due, 0, was_cut_short=False).allows(due._replace(reasons=["llm 2"]))
