"""The records of small updates reach Dagster later, each once."""

import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import dagster as dg
import pytest

from index_store.disk.locks import Lock, locked
from index_store.generation.outbox import waiting_runs
from pipelines.defs.launch import record_runs, tidy
from pipelines.publish.generation import publish
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.dagster_runs import checks_of, instance_of, latest
from tests.support.notes import MARKET, matter

FAILURES = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}


def test_an_endpoint_that_refuses_fails_the_run_and_not_the_command(vault, endpoint):
    endpoint.reply = lambda request: (401, {"error": {"message": "No such key."}})
    vault.write({"a.md": matter(1, "Text.")})
    report = index_vault(Run(vault.locations), embedding_model="m", embedding_url=endpoint.url)
    assert "401" in report["warnings"][0]
    vault.embed()
    record_runs(vault.locations)
    with instance_of(vault) as instance:
        failed = [run for run in instance.get_runs() if run.is_failure]
        assert [run.job_name for run in failed] == ["small_update", "embed_notes"]
        assert all("401" in repr(instance.all_logs(run.run_id, FAILURES)) for run in failed)
        assert instance.get_latest_materialization_event(dg.AssetKey("note_embeddings")) is None
        assert instance.get_runs_count() == 3


def test_a_small_update_keeps_its_own_time_and_its_drain_waits_for_no_indexing(vault):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    vault.publish({"a.md": matter(1, escrow=13)})
    before = time.time()
    vault.publish({"a.md": matter(1, escrow=14)})
    after = time.time()
    with closing(sqlite3.connect(vault.locations.database)) as database, instance_of(vault) as instance:
        with database:  # as an earlier release wrote it
            database.execute(
                "UPDATE _outbox SET record = json_remove(record, '$.at') WHERE id = (SELECT min(id) FROM _outbox)"
            )
        with locked(vault.locations, Lock.INDEXING), database, ThreadPoolExecutor() as sensor:
            database.execute("BEGIN IMMEDIATE")
            sensor.submit(tidy, instance, vault.locations).result(60)
        tidy(instance, vault.locations)
        timed, untimed, _ = instance.get_run_records()
        made = instance.get_latest_materialization_event(dg.AssetKey("matters"))
    assert before < timed.create_timestamp.timestamp() < after < untimed.start_time
    assert before < timed.start_time < after
    assert made.timestamp == pytest.approx(timed.start_time, abs=0.001, rel=0)
    assert waiting_runs(vault.locations) == []


def test_small_updates_reach_dagster_later_and_once_even_after_a_kill(vault, monkeypatch):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    run_ids = []
    for body in ("[[gone]]", "Fine."):
        vault.write({"a.md": matter(1, body, escrow=15)})
        assert "dagster" not in vault.run("index", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        run_ids.append(vault.json("explain", "MAT-0001")["run"]["runId"])
    with instance_of(vault) as instance:
        assert instance.get_runs_count() == 1
        instance.add_run(dg.DagsterRun("small_update", run_ids[0], status=dg.DagsterRunStatus.STARTED))
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("pipelines.defs.outbox.remove_records", lambda *arguments: 1 / 0)
            record_runs(vault.locations)
        record_runs(vault.locations)
        newest_first = instance.get_runs()[:2]
        assert [run.run_id for run in newest_first] == run_ids[::-1]
        assert all(run.is_success for run in newest_first)
        assert len(instance.fetch_materializations(dg.AssetKey("matters"), limit=9).records) == 3
        assert "dagster/column_lineage" in latest(instance, "matters")
        assert [checks_of(instance, run)["broken_links"].passed for run in run_ids] == [False, True]
    assert waiting_runs(vault.locations) == []


def test_a_run_that_dies_after_its_publish_loses_no_materialization(vault, monkeypatch):
    def publish_and_die(*arguments, **options):
        publish(*arguments, **options)
        raise SystemError

    monkeypatch.setattr("pipelines.defs.assets.publish", publish_and_die)
    vault.write({"a.md": matter(1, escrow=12)})
    with pytest.raises(SystemError):
        index_vault(Run(vault.locations), [vault.pack(MARKET), "legal"], embed=False)
    record_runs(vault.locations)
    with instance_of(vault) as instance:
        assert latest(instance, "matters")["dagster/row_count"].value == 1
