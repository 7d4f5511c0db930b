"""The assets, and the real daemon and watcher."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import dagster as dg
import psutil
import pytest

from extractors.evidence import Evidence, Extraction
from index_store.disk.locks import Lock, locked
from index_store.generation.outbox import waiting_runs
from ontology_packs.confidence import State
from pipelines.defs.instance import index_tags, prune_runs
from pipelines.defs.launch import launch, record_runs, tidy
from pipelines.defs.liveness import LOCK_TAG, PROCESS_TAG, busy_jobs, fail_dead_runs
from pipelines.defs.staleness import left_out
from pipelines.deployment import vault_definitions
from pipelines.publish.generation import publish
from pipelines.runtime.ui import is_alive
from pipelines.stages.checks import CHECKS
from pipelines.stages.extracting.declaration import QuickMethod
from pipelines.stages.methods import METHODS
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import IndexMissing
from tests.support.notes import MARKET, matter
from tests.support.processes import COMMAND, eventually, free_port
from tests.support.vaults import Vault

TABLES = ["notes", "links", "keyword_index", "matters", "clients", "field_confidence", "field_evidence"]
QUICK = ["vault_notes", "decisions", "machine_readable_values", "pattern_values"]
FAILURES = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
STAGES = ["vault_notes", "vault_attachments", "decisions", "machine_readable_values", "pattern_values", "llm_values"]


def instance_of(vault):
    return dg.DagsterInstance.from_config(str(vault.locations.dagster_home))


def latest(instance, asset):
    return instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization.metadata


def checks_of(instance, *run_ids):
    entries = [e for run_id in run_ids for e in instance.all_logs(run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)]
    return {
        entry.dagster_event.event_specific_data.check_name: entry.dagster_event.event_specific_data for entry in entries
    }


def escrow(vault):
    with suppress(IndexMissing):
        return [hit.fields.get("escrowPct") for hit in vault.matters().hits]


@contextmanager
def running(vault, *arguments, **options):
    process = subprocess.Popen([*COMMAND, *arguments, *vault.places], **options)
    try:
        yield process
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        eventually(lambda: not any(map(is_alive, family)), 10)


def test_a_run_is_recorded_with_lineage_metadata_and_checks(vault):
    vault.write({"a.md": matter(1, "The escrow is 12%. [[gone]]", client="CLT-1")})
    index_vault(Run(vault.locations))
    with instance_of(vault) as instance, vault.open() as memory:
        events = instance.get_latest_materialization_events(
            [dg.AssetKey(key) for key in [*STAGES, *TABLES, "note_embeddings"]]
        )
        metadata = {key.path[0]: event.asset_materialization.metadata for key, event in events.items()}
        assert events[dg.AssetKey("matters")].run_id == memory.explain("MAT-0001").run.run_id
        assert not instance.telemetry_enabled
        checks = checks_of(instance, *(run.run_id for run in instance.get_runs()))
    matters = metadata["matters"]
    assert [matters[key].value for key in ("dagster/row_count", "values INFERRED", "coverage % escrowPct")] == [
        1,
        1,
        100,
    ]
    sources = matters["dagster/column_lineage"].value.deps_by_column["escrow_pct"]
    assert sorted(source.asset_key.path[0] for source in sources) == sorted(STAGES[2:])
    described = {column.name: column.description for column in matters["dagster/column_schema"].schema.columns}
    readers = {row.data["column"]: row.data["methods"] for row in matters["methods by column"].records}
    assert readers["escrow_pct"] == "steward, machine_readable, pattern, llm"
    assert described["escrow_pct"].endswith(f"Read by: {readers['escrow_pct']}.")
    assert metadata["field_confidence"]["review queue"].value == 2
    assert metadata["notes"]["notes added"].value == 1
    assert metadata["note_embeddings"]["chunks embedded"].value == 1
    assert {name for name, check in checks.items() if not check.passed} == {"references", "broken_links"}
    assert len(checks) == 8
    assert checks["broken_links"].severity == dg.AssetCheckSeverity.WARN
    assert checks["broken_links"].metadata["first offenders"].records[0].data["path"] == "a.md"


def materialize(vault, *assets, instance=None):
    definitions = vault_definitions(vault.root, vault.index)
    dg.Definitions.validate_loadable(definitions)
    result = dg.materialize(
        list(definitions.assets), selection=assets, resources=definitions.resources, instance=instance
    )
    return [event.asset_key.path[0] for event in result.get_asset_materialization_events()]


def test_an_asset_runs_its_own_stage_and_no_other(vault):
    vault.write({"a.md": matter(1, "The escrow is 12%.")})
    with pytest.raises(dg.Failure, match="No note is published yet"):
        materialize(vault, "note_embeddings")
    for asset in [
        "llm_values",
        "pattern_values",
        "vault_attachments",
        "vault_notes",
        "decisions",
        "machine_readable_values",
    ]:
        assert materialize(vault, asset) == [asset]
    with pytest.raises(dg.Failure, match=r"not all up to date\. Select the assets upstream too"):
        materialize(vault, "matters")
    assert escrow(vault) is None
    assert "matters" in materialize(vault, "pattern_values", "matters")
    assert vault.explain("MAT-0001", "escrowPct").value == 12


def test_dagster_hears_of_every_table_and_check_whichever_were_selected(vault):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    vault.publish({"a.md": matter(1, escrow=13)})  # its record is older than the run, and reaches Dagster after it
    vault.write({"a.md": matter(1, "escrow:: 9%", escrow=13)})
    with instance_of(vault) as instance:
        assert set(materialize(vault, *QUICK, "matters", instance=instance)) >= set(TABLES)
        [run] = instance.get_runs(limit=1)
        tidy(instance, vault.locations)
        key = dg.AssetCheckKey(dg.AssetKey("field_confidence"), "conflicts")
        assert not instance.get_latest_asset_check_evaluation_record(key).evaluation.passed
        assert instance.get_latest_materialization_event(key.asset_key).run_id == run.run_id
        assert instance.get_runs_count() == 3
        assert waiting_runs(vault.locations) == []


def test_a_table_alone_is_refused_after_a_change_that_was_not_read(vault):
    vault.publish({"a.md": matter(1, escrow=12)})
    assert "matters" in materialize(vault, "matters")
    vault.write({"a.md": matter(1, escrow=15)})
    with pytest.raises(dg.Failure, match=r"vault has changed since `vault_notes` read it.*`index_facts`"):
        materialize(vault, "matters")
    assert "matters" in launch(Run(vault.locations, job="index_slow_facts"))
    vault.publish().decide("MAT-0001", "escrowPct", 20)
    for file in vault.root.glob(".ontovault/decisions/*"):
        file.write_text("")
    with pytest.raises(dg.Failure, match="decisions have changed"):
        materialize(vault, "vault_notes", "matters")


def test_an_edit_in_the_middle_of_a_run_is_no_failure(vault, monkeypatch):
    def edit_and_look(context):
        vault.write({"a.md": matter(1, "Later.", escrow=16)})
        return left_out(context)

    vault.publish({"a.md": matter(1, escrow=12)}).write({"a.md": matter(1, escrow=15)})
    monkeypatch.setattr("pipelines.defs.assets.left_out", edit_and_look)
    assert "matters" in materialize(vault, *QUICK, "matters")
    assert escrow(vault) == [15]


def test_an_endpoint_that_refuses_fails_the_run_and_not_the_command(vault, endpoint):
    endpoint.reply = lambda request: (401, {"error": {"message": "No such key."}})
    asked = Run(vault.write({"a.md": matter(1, "Text.")}).locations)
    report = index_vault(asked, embedding_model="m", embedding_url=endpoint.url)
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


def test_any_type_name_that_the_check_accepts_works(vault):
    names = [
        "Class",
        "Config",
        "Decisions",
        "Import",
        "Input",
        "Context",
        "Output",
        "None",
        "2nd",
        "a-b",
        "Publish",
        "Indexer",
        "Meta",
    ]
    pack = vault.pack({"objectTypes": {each: {"fields": {"class": {"type": "number"}}} for each in names}})
    vault.write({"a.md": "type:: Class\nclass:: 3"})
    index_vault(Run(vault.locations), [pack], embed=False)
    assert vault.ids(schema="Class", filters={"class": {"eq": 3}}) == ["a.md"]
    dg.Definitions.validate_loadable(vault_definitions(vault.root, vault.index))


def test_a_pack_whose_run_failed_is_not_remembered(vault, monkeypatch):
    vault.publish({"a.md": matter(1, escrow=12)})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("pipelines.publish.changed_files.ChangedFiles.write", lambda *arguments: 1 / 0)
        vault.publish(packs=[vault.pack(MARKET)])
    assert escrow(vault.publish({"a.md": matter(1, escrow=13)})) == [13]


def test_one_declaration_gives_a_method_its_asset_evidence_and_lineage(vault, monkeypatch):
    def guess(note, entity_type):
        return Extraction([Evidence("escrowPct", 7, 4, "seven", "seven", "toy", "guess")] * ("seven" in note.text))

    toy = QuickMethod(
        name="toy",
        rank=25,
        confidence=State.INFERRED,
        version="1",
        phrase="guessed",
        description="Guesses.",
        reads=lambda entity_type, field: field.name == "escrowPct",
        extract=guess,
    )
    monkeypatch.setattr("pipelines.stages.methods.METHODS", [*METHODS, toy])
    vault.write({"a.md": matter(1, "seven"), "b.md": matter(2, "seven. The escrow is 9%.")})
    index_vault(Run(vault.locations), embed=False)
    first, second = (vault.explain(entity_id, "escrowPct") for entity_id in ("MAT-0001", "MAT-0002"))
    assert first.value == 7
    assert first.confidence == "INFERRED"
    assert first.why == "It is guessed once."
    assert second.value == 9
    assert [item.method for item in second.evidence] == ["pattern", "toy"]
    with instance_of(vault) as instance:
        assert latest(instance, "toy_values")["notes extracted"].value == 2
        lineage = latest(instance, "matters")["dagster/column_lineage"].value.deps_by_column
    from_toy = [
        name for name, sources in lineage.items() if dg.AssetKey("toy_values") in [s.asset_key for s in sources]
    ]
    assert from_toy == ["escrow_pct"]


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
        assert [(run.run_id, run.is_success) for run in instance.get_runs()][:2] == [
            (run, True) for run in run_ids[::-1]
        ]
        assert len(instance.fetch_materializations(dg.AssetKey("matters"), limit=9).records) == 3
        assert "dagster/column_lineage" in latest(instance, "matters")
        assert [checks_of(instance, run)["broken_links"].passed for run in run_ids] == [False, True]
    assert waiting_runs(vault.locations) == []


def test_a_run_that_dies_after_its_publish_loses_no_materialization(vault, monkeypatch):
    def publish_and_die(*arguments, **options):
        publish(*arguments, **options)
        raise SystemError

    monkeypatch.setattr("pipelines.defs.assets.publish", publish_and_die)
    with pytest.raises(SystemError):
        index_vault(
            Run(vault.write({"a.md": matter(1, escrow=12)}).locations), [vault.pack(MARKET), "legal"], embed=False
        )
    record_runs(vault.locations)
    with instance_of(vault) as instance:
        assert latest(instance, "matters")["dagster/row_count"].value == 1


def test_the_schedule_reads_a_note_whose_stamp_did_not_change(vault, monkeypatch):
    monkeypatch.setattr("index_store.vault.listing.stamp_of", lambda status: "1 100 1")
    vault.publish({"a.md": matter(1, escrow=12)}, embed=False)
    assert escrow(vault.publish({"a.md": matter(1, escrow=13)})) == [12]
    definitions = vault_definitions(vault.root, vault.index, cron="5 4 * * *")
    schedule = definitions.resolve_schedule_def("verify_vault")
    assert definitions.resolve_job_def("index_vault").execute_in_process(schedule().run_config).success
    assert schedule.cron_schedule == "5 4 * * *"
    assert escrow(vault) == [13]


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


def press_materialize_all(port):
    """Sends what the button sends: every asset and check, in the implicit job."""

    def ask(query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"})
        return json.load(urllib.request.urlopen(request))["data"]

    fields = "isMaterializable assetKey { path } repository { name location { name } }"
    nodes = [node for node in ask(f"{{ assetNodes {{ {fields} }} }}")["assetNodes"] if node["isMaterializable"]]
    selector = {
        "repositoryLocationName": nodes[0]["repository"]["location"]["name"],
        "repositoryName": nodes[0]["repository"]["name"],
        "pipelineName": "__ASSET_JOB",
        "assetSelection": [node["assetKey"] for node in nodes],
        "assetCheckSelection": [{"assetKey": {"path": [check.asset]}, "name": name} for name, check in CHECKS.items()],
    }
    launch = (
        "mutation($p: ExecutionParams!) { launchRun(executionParams: $p) { ... on LaunchRunSuccess { run { id } } } }"
    )
    return ask(launch, p={"selector": selector, "runConfigData": "{}", "mode": "default"})["launchRun"]["run"]["id"]


def test_the_daemon_indexes_an_edit_leaves_an_untouched_vault_alone_and_obeys_the_button(vault):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    port = free_port()
    terminal = vault.folder / "terminal.txt"
    with (
        terminal.open("w") as output,
        running(vault, "ui", "--port", str(port), "--sensor-seconds", "1", stderr=output),
        instance_of(vault) as instance,
    ):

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
        eventually(lambda: all(run.is_finished for run in instance.get_runs()))
        assert [run.status.name for run in instance.get_runs()] == ["SUCCESS"] * 2
        pressed = press_materialize_all(port)
        assert eventually(lambda: (run := instance.get_run_by_id(pressed)).is_finished and run, 180).is_success
        assert len(checks_of(instance, pressed)) == len(CHECKS)
        assert LOCK_TAG in instance.get_run_by_id(pressed).tags
    assert "DEBUG" not in terminal.read_text()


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


def test_the_watcher_publishes_and_records_while_the_llm_and_embedding_are_stuck(vault, endpoint):
    released = []
    endpoint.reply = lambda request: eventually(lambda: released) and (400, {})
    vault.write({"a.md": matter(1, "Text.", escrow=12)})
    slow = [
        "--embedding-model",
        "m",
        "--embedding-url",
        endpoint.url,
        "--llm",
        "--llm-model",
        "m",
        "--llm-url",
        endpoint.url,
    ]
    with running(vault, "index", "--watch", *slow):
        eventually(lambda: len(endpoint.requests) == 2)
        vault.write({"a.md": matter(1, "Text.", escrow=15)})
        eventually(lambda: escrow(vault) == [15])
        assert vault.query().freshness.pending_files == 1
        with instance_of(vault) as instance:
            eventually(lambda: instance.get_run_by_id(vault.json("status")["runId"]))
        released.append(True)


def test_a_deployment_may_run_each_step_in_a_process_of_its_own(vault, monkeypatch):
    vault.publish({"a.md": matter(1, escrow=12)}).write({"a.md": matter(1, escrow=15)})
    monkeypatch.setenv("ONTOVAULT_INDEX", str(vault.index))
    selection = [dg.AssetKey(name) for name in ("vault_notes", "machine_readable_values", "pattern_values", "matters")]
    with dg.instance_for_test() as instance:
        with dg.execute_job(dg.reconstructable(merged_job), instance, asset_selection=selection) as result:
            assert result.success is True
            assert escrow(vault) == [15]
        assert LOCK_TAG not in instance.get_run_by_id(result.run_id).tags


def merged_job():
    own = dg.Definitions(jobs=[dg.define_asset_job("theirs")], executor=dg.multiprocess_executor)
    return dg.Definitions.merge(own, vault_definitions()).resolve_job_def("theirs")
