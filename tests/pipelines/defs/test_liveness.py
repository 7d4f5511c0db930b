"""A run whose process has died is failed, and the runs of others are left alone."""

import os
import socket
import subprocess
import sys

import dagster as dg

from pipelines.defs.instance import index_tags, prune_runs
from pipelines.defs.liveness import PROCESS_TAG, busy_jobs, fail_dead_runs
from tests.support.notes import matter
from tests.support.vaults import Vault

STUCK_MATERIALIZE_ALL = """
import sys, dagster as dg, pipelines.defs.assets
from pipelines.deployment import vault_definitions

pipelines.defs.assets.publish = lambda *_, **__: print("publishing", flush=True) or sys.stdin.read()
job = vault_definitions(sys.argv[1], sys.argv[2]).resolve_implicit_global_asset_job_def()
job.execute_in_process(instance=dg.DagsterInstance.get())
"""


def test_a_run_of_any_job_is_failed_once_its_process_has_died(vault):
    vault.publish({"a.md": matter(1, escrow=12)})
    command = [sys.executable, "-c", STUCK_MATERIALIZE_ALL, vault.root, vault.index]
    with (
        dg.instance_for_test() as instance,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
    ):
        assert process.stdout.readline() == "publishing\n"
        assert fail_dead_runs(instance, vault.locations) == 0
        assert busy_jobs(instance, vault.locations) == {"__ASSET_JOB"}
        process.kill()
        process.wait()
        assert fail_dead_runs(instance, vault.locations) == 1
        assert busy_jobs(instance, vault.locations) == set()
        assert [run.status.name for run in instance.get_runs()] == ["FAILURE"]


def test_runs_without_a_lock_are_failed_and_pruned_only_if_they_are_ours(vault, monkeypatch):
    def statuses():
        return [run.status.name for run in instance.get_runs(ascending=True)]

    theirs = [{}, index_tags(Vault(vault.folder / "other").locations)]
    earlier = [{PROCESS_TAG: f"{host} {os.getpid()}"} for host in (socket.gethostname(), "old-name")]
    with dg.instance_for_test() as instance:
        for tags in [*theirs, *earlier, index_tags(vault.locations), index_tags(vault.locations)]:
            instance.add_run(dg.DagsterRun("index_facts", status=dg.DagsterRunStatus.STARTED, tags=tags))
        assert fail_dead_runs(instance, vault.locations) == 1
        assert busy_jobs(instance, vault.locations) == {"index_facts"}
        monkeypatch.setattr("pipelines.defs.liveness.SILENT_SECONDS", 0)
        assert fail_dead_runs(instance, vault.locations) == 2
        assert busy_jobs(instance, vault.locations) == set()
        prune_runs(instance, vault.locations, keep=1)
        assert statuses() == ["STARTED"] * 3 + ["FAILURE"] * 2
