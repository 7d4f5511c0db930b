"""The definitions, in a Dagster deployment of the user's own."""

import dagster as dg

from pipelines.defs.liveness import LOCK_TAG
from pipelines.deployment import vault_definitions
from tests.support.dagster_runs import escrow
from tests.support.notes import matter


def test_the_schedule_reads_a_note_whose_stamp_did_not_change(vault, monkeypatch):
    monkeypatch.setattr("index_store.vault.listing.stamp_of", lambda status: "1 100 1")
    vault.publish({"a.md": matter(1, escrow=12)}, embed=False)
    assert escrow(vault.publish({"a.md": matter(1, escrow=13)})) == [12]
    definitions = vault_definitions(vault.root, vault.index, cron="5 4 * * *")
    schedule = definitions.resolve_schedule_def("verify_vault")
    assert definitions.resolve_job_def("index_vault").execute_in_process(schedule().run_config).success
    assert schedule.cron_schedule == "5 4 * * *"
    assert escrow(vault) == [13]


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
