"""The assets, and the real daemon and watcher."""

import signal
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import dagster as dg
import psutil
import pytest
from support import COMMAND, eventually, free_port, matter

from pipelines.deployment import vault_definitions
from pipelines.history import PROCESS_TAG, fail_dead_runs, is_alive, process_tag, prune_runs
from pipelines.index import index_vault
from pipelines.indexer import Indexer
from recall import IndexMissing

TABLES = ["notes", "links", "keyword_index", "matters", "clients", "field_confidence", "field_evidence"]
STAGES = ["vault_notes", "machine_readable_values", "pattern_values", "llm_values"]


def instance_of(vault):
    return dg.DagsterInstance.from_config(str(vault.place.dagster_home))


def escrow(vault):
    with suppress(IndexMissing):
        return [hit.fields.get("escrowPct") for hit in vault.matters().hits]


@contextmanager
def running(vault, *arguments):
    process = subprocess.Popen([*COMMAND, *arguments, *vault.places])
    try:
        yield process
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        eventually(lambda: not any(map(is_alive, family)), 10)


def test_a_run_is_recorded_with_lineage_metadata_and_checks(vault):
    vault.write({"a.md": matter(1, "The escrow is 12%. [[gone]]", client="CLT-1")})
    index_vault(Indexer(vault.place))
    with instance_of(vault) as instance, vault.open() as memory:
        events = instance.get_latest_materialization_events(
            [dg.AssetKey(key) for key in [*STAGES, *TABLES, "note_embeddings"]]
        )
        metadata = {key.path[0]: event.asset_materialization.metadata for key, event in events.items()}
        assert events[dg.AssetKey("matters")].run_id == memory.explain("MAT-0001").run.run_id
        assert not instance.telemetry_enabled
        checks = {
            event.event_specific_data.check_name: event.event_specific_data
            for run in instance.get_runs()
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
            if (event := entry.dagster_event)
        }
    matters = metadata["matters"]
    assert [matters[key].value for key in ("dagster/row_count", "values INFERRED", "coverage % escrowPct")] == [
        1,
        1,
        100,
    ]
    sources = matters["dagster/column_lineage"].value.deps_by_column["escrow_pct"]
    assert sorted(source.asset_key.path[0] for source in sources) == sorted(STAGES[1:])
    assert (metadata["notes"]["notes added"].value, metadata["note_embeddings"]["chunks embedded"].value) == (1, 1)
    assert {name for name, check in checks.items() if not check.passed} == {"references", "broken_links"}
    assert (len(checks), checks["broken_links"].severity) == (6, dg.AssetCheckSeverity.WARN)
    assert checks["broken_links"].metadata["first offenders"].records[0].data["path"] == "a.md"


@pytest.mark.parametrize("asset", [*STAGES, "matters", "note_embeddings"])
def test_any_asset_runs_alone(vault, asset):
    definitions = vault_definitions(vault.write({"a.md": matter(1, escrow=12)}).root, vault.index)
    dg.Definitions.validate_loadable(definitions)
    assert dg.materialize(list(definitions.assets), selection=[asset], resources=definitions.resources).success
    assert escrow(vault) == ([12] if asset == "matters" else None)


def test_the_schedule_reads_a_note_whose_stamp_did_not_change(vault, monkeypatch):
    monkeypatch.setattr("index_store.listing._stamp", lambda status: "1 100 1")
    vault.publish({"a.md": matter(1, escrow=12)}, embed=False)
    assert escrow(vault.publish({"a.md": matter(1, escrow=13)})) == [12]
    definitions = vault_definitions(vault.root, vault.index, cron="5 4 * * *")
    schedule = definitions.resolve_schedule_def("verify_vault")
    assert definitions.resolve_job_def("index_vault").execute_in_process(schedule().run_config).success
    assert (schedule.cron_schedule, escrow(vault)) == ("5 4 * * *", [13])


def test_a_dead_run_is_failed_and_old_runs_are_pruned():
    with subprocess.Popen(["true"]) as gone, dg.DagsterInstance.ephemeral() as instance:
        gone.wait()
        dead = f"{process_tag().rpartition(' ')[0]} {gone.pid}"
        for tag in (dead, dead, process_tag()):
            instance.add_run(dg.DagsterRun("index_facts", status=dg.DagsterRunStatus.STARTED, tags={PROCESS_TAG: tag}))
        assert fail_dead_runs(instance) == 2
        prune_runs(instance, keep=2)
        assert [run.status.name for run in instance.get_runs()] == ["STARTED", "FAILURE"]


def test_the_daemon_indexes_an_edit_and_leaves_an_untouched_vault_alone(vault):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    port = free_port()
    with running(vault, "ui", "--port", str(port), "--sensor-seconds", "1"), instance_of(vault) as instance:

        def skipped_ticks():
            states = [state for state in instance.all_instigator_state() if state.name == "vault_changed"]
            ticks = [
                tick for state in states for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id)
            ]
            return sum(tick.skip_reason == "The vault has not changed." for tick in ticks)

        eventually(lambda: skipped_ticks() >= 2, 180)
        assert instance.get_runs_count() == 1
        vault.write({"a.md": matter(1, escrow=15)})
        eventually(lambda: escrow(vault) == [15], 180)
        before = skipped_ticks()
        eventually(lambda: skipped_ticks() > before)
        assert [run.status.name for run in instance.get_runs()] == ["SUCCESS"] * 2
        assert urllib.request.urlopen(f"http://127.0.0.1:{port}/server_info").status == 200


def test_the_watcher_follows_saves_and_survives_a_failed_run(vault):
    pack = vault.pack({"objectTypes": {"pot": {"fields": {"cone": {"type": "number"}}}}})
    vault.write({"a.md": matter(1, escrow=12)})
    with running(vault, "index", "--watch", "--no-embed", "--pack", "legal", "--pack", pack):
        eventually(lambda: escrow(vault) == [12])
        with instance_of(vault) as instance:
            vault.write({".obsidian/workspace.json": "{}"})
            time.sleep(2)
            assert instance.get_runs_count() == 1
        (vault.write({".a.tmp": matter(1, escrow=15)}).root / ".a.tmp").replace(vault.root / "a.md")
        eventually(lambda: escrow(vault) == [15])
        sound = (vault.folder / "market.json").read_text()
        vault.pack("{")
        vault.write({f"burst/{number}.md": matter(number, escrow=1) for number in range(2, 60)})
        time.sleep(2)
        vault.pack(sound)
        eventually(lambda: len(vault.matters(limit=99).hits) == 59)


def test_the_watcher_publishes_while_embedding_is_stuck(vault, endpoint):
    released = []
    endpoint.reply = lambda request: eventually(lambda: released) and (400, {})
    vault.write({"a.md": matter(1, "Text.", escrow=12)})
    with running(vault, "index", "--watch", "--embedding-model", "m", "--embedding-url", endpoint.url):
        eventually(lambda: endpoint.requests)
        vault.write({"a.md": matter(1, "Text.", escrow=15)})
        eventually(lambda: escrow(vault) == [15])
        released.append(True)
