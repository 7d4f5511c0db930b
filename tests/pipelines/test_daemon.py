"""`ontovault ui`, with Dagster's real daemon and web server."""

import json
import urllib.request

from pipelines.defs.liveness import LOCK_TAG
from pipelines.stages.checks import CHECKS
from tests.support.dagster_runs import checks_of, escrow, instance_of, running
from tests.support.notes import matter
from tests.support.processes import eventually, free_port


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


def skipped_ticks(instance):
    """How often the sensor has looked and found nothing to do."""
    ticks = []
    for state in instance.all_instigator_state():
        if state.name == "vault_changed":
            ticks += instance.get_ticks(state.instigator_origin_id, state.selector_id)
    return sum(tick.skip_reason == "The vault has not changed." for tick in ticks)


def test_the_daemon_indexes_an_edit_leaves_an_untouched_vault_alone_and_obeys_the_button(vault):
    vault.write({"a.md": matter(1, escrow=12)}).run("index", "--no-embed")
    port = free_port()
    terminal = vault.folder / "terminal.txt"
    with (
        terminal.open("w") as output,
        running(vault, "ui", "--port", str(port), "--sensor-seconds", "1", stderr=output),
        instance_of(vault) as instance,
    ):
        eventually(lambda: skipped_ticks(instance) >= 2, 180)
        assert instance.get_runs_count() == 1
        vault.write({"a.md": matter(1, escrow=15)})
        eventually(lambda: escrow(vault) == [15], 180)
        before = skipped_ticks(instance)
        eventually(lambda: skipped_ticks(instance) > before)
        eventually(lambda: all(run.is_finished for run in instance.get_runs()))
        assert [run.status.name for run in instance.get_runs()] == ["SUCCESS"] * 2
        pressed = press_materialize_all(port)
        eventually(lambda: instance.get_run_by_id(pressed).is_finished, 180)
        assert instance.get_run_by_id(pressed).is_success
        assert len(checks_of(instance, pressed)) == len(CHECKS)
        assert LOCK_TAG in instance.get_run_by_id(pressed).tags
    assert "DEBUG" not in terminal.read_text()
