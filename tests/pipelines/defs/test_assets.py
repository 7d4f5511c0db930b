"""The assets: what each runs, what it refuses, and what it tells Dagster."""

import dagster as dg
import pytest

from extractors.evidence import Evidence, Extraction
from index_store.generation.outbox import waiting_runs
from ontology_packs.confidence import State
from pipelines.defs.launch import launch, tidy
from pipelines.defs.staleness import left_out
from pipelines.deployment import vault_definitions
from pipelines.stages.extracting.declaration import QuickMethod
from pipelines.stages.methods import METHODS
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.dagster_runs import checks_of, escrow, instance_of, latest, materialize
from tests.support.notes import MARKET, matter

TABLES = ["notes", "links", "keyword_index", "matters", "clients", "field_confidence", "field_evidence"]
QUICK = ["vault_notes", "decisions", "machine_readable_values", "pattern_values"]
STAGES = ["vault_notes", "vault_attachments", "decisions", "machine_readable_values", "pattern_values", "llm_values"]


def test_a_run_is_recorded_with_lineage_metadata_and_checks(vault):
    vault.write({"a.md": matter(1, "The escrow is 12%. [[gone]]", client="CLT-1")})
    index_vault(Run(vault.locations))
    with instance_of(vault) as instance, vault.open() as memory:
        metadata = {asset: latest(instance, asset) for asset in [*STAGES, *TABLES, "note_embeddings"]}
        checks = checks_of(instance, *(run.run_id for run in instance.get_runs()))
        event = instance.get_latest_materialization_event(dg.AssetKey("matters"))
        assert event.run_id == memory.explain("MAT-0001").run.run_id
        assert not instance.telemetry_enabled

    matters = metadata["matters"]
    assert matters["dagster/row_count"].value == 1
    assert matters["values INFERRED"].value == 1
    assert matters["coverage % escrowPct"].value == 100
    assert metadata["field_confidence"]["review queue"].value == 2
    assert metadata["notes"]["notes added"].value == 1
    assert metadata["note_embeddings"]["chunks embedded"].value == 1

    sources = matters["dagster/column_lineage"].value.deps_by_column["escrow_pct"]
    assert sorted(source.asset_key.path[0] for source in sources) == sorted(STAGES[2:])
    readers = {row.data["column"]: row.data["methods"] for row in matters["methods by column"].records}
    assert readers["escrow_pct"] == "steward, machine_readable, pattern, llm"
    described = {column.name: column.description for column in matters["dagster/column_schema"].schema.columns}
    assert described["escrow_pct"].endswith(f"Read by: {readers['escrow_pct']}.")

    assert len(checks) == 8
    assert {name for name, check in checks.items() if not check.passed} == {"references", "broken_links"}
    assert checks["broken_links"].severity == dg.AssetCheckSeverity.WARN
    assert checks["broken_links"].metadata["first offenders"].records[0].data["path"] == "a.md"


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
        if "seven" not in note.text:
            return Extraction([])
        return Extraction([Evidence("escrowPct", 7, 4, "seven", "seven", "toy", "guess")])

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
    first = vault.explain("MAT-0001", "escrowPct")
    second = vault.explain("MAT-0002", "escrowPct")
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
