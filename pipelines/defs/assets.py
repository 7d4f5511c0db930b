"""One asset for each stage and each published table. An asset calls its own stage, and reports what that returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import dagster as dg

from index_store.generation.outbox import Record
from ontology_packs.catalog import Catalog
from pipelines.defs.lineage import table_specs
from pipelines.defs.staleness import left_out, not_up_to_date, refuse_unread_changes
from pipelines.publish.generation import publish
from pipelines.stages import jobs, versions
from pipelines.stages.checks import CHECKS, Offender
from pipelines.stages.embedding import EMBEDDINGS, embed
from pipelines.stages.order import VAULT, Stage, stages
from pipelines.stages.run import Run

_Step = Callable[[dg.AssetExecutionContext, Run], Record | None]


class RecordedFailure(dg.Failure):
    """Fails a step whose stage gave up, warned of it, and kept what it had done."""

    def __init__(self, record: Record) -> None:
        super().__init__(record["failure"])
        self.record = record


def assets_for(catalog: Catalog) -> list[dg.AssetSpec | dg.AssetsDefinition]:
    vault = dg.AssetSpec(
        VAULT, description="The Obsidian vault. Indexing never writes in it.", group_name="source", kinds={"markdown"}
    )
    vectors = dg.AssetSpec(
        EMBEDDINGS,
        description=embed.__doc__,
        deps=["notes"],
        group_name="text",
        kinds={"lancedb", "onnx"},
        code_version=versions.EMBEDDER.version,
    )
    published = [_with_checks("publish", _publish, table_specs(catalog)), _with_checks(EMBEDDINGS, _embed, [vectors])]
    return [vault, *map(_stage_asset, stages()), *published]


def _stage_asset(stage: Stage) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.key.name,
        description=stage.description,
        deps=stage.inputs,
        group_name="extraction",
        kinds=set(stage.kinds),
        code_version=stage.key.version,
        config_schema={"verify_hashes": dg.Field(bool, False)} if VAULT in stage.inputs else None,
    )
    def asset(context: dg.AssetExecutionContext, indexer: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
        config = context.op_execution_context.op_config or {}
        verify = indexer.verify or bool(config.get("verify_hashes"))
        version, metadata = stage.run(replace(indexer, verify=verify))
        return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))

    return asset


def _with_checks(name: str, step: _Step, specs: Sequence[dg.AssetSpec]) -> dg.AssetsDefinition:
    """One step that gives all these assets, with the checks that belong on them."""
    by_name = {spec.key.path[0]: spec for spec in specs}
    # Dagster refuses outputs named `class` or `config`, which a table may well be.
    outputs = {f"{asset}_rows": spec for asset, spec in by_name.items()}

    @dg.multi_asset(
        name=name,
        description=step.__doc__,
        outs={
            output: dg.AssetOut.from_spec(spec.replace_attributes(deps=[]), dg.Nothing, is_required=False)
            for output, spec in outputs.items()
        },
        deps={dep.asset_key for spec in specs for dep in spec.deps},
        internal_asset_deps={output: {dep.asset_key for dep in spec.deps} for output, spec in outputs.items()},
        check_specs=[
            dg.AssetCheckSpec(check_name, asset=check.asset, description=check.description)
            for check_name, check in CHECKS.items()
            if check.asset in by_name
        ],
        can_subset=True,
    )
    def assets(context: dg.AssetExecutionContext, indexer: dg.ResourceParam[Run]) -> Iterator[Any]:
        if record := step(context, replace(indexer, run_id=context.run.run_id)):
            yield from _events(context, by_name, record)

    return assets


def _publish(context: dg.AssetExecutionContext, run: Run) -> Record | None:
    """Publishes every table in one transaction, whichever of them were selected."""
    missing = left_out(context)
    refuse_unread_changes(run.locations, run.recipe.settings, missing)
    if record := publish(run.locations, run.recipe, run.runner, run.run_id, rebuild=run.rebuild):
        return record
    if missing:
        raise not_up_to_date(missing)
    context.log.warning("Nothing was published, because another run has read newer notes or options. It publishes.")
    return None


def _embed(context: dg.AssetExecutionContext, run: Run) -> Record:
    """Embeds the published chunks that lack a vector."""
    if record := embed(run.locations, run.recipe.settings, run.runner, run.run_id):
        return record
    raise dg.Failure(f"No note is published yet. Launch the job `{jobs.FACTS}` first.", allow_retries=False)


def _events(context: dg.AssetExecutionContext, specs: Mapping[str, dg.AssetSpec], record: Record) -> Iterator[Any]:
    """Dagster's events for all that a record tells of. It takes as a step's results only what was selected."""
    failure = record.get("failure")
    for asset, (version, figures) in record["assets"].items():
        metadata = {**specs[asset].metadata, **figures} if asset in specs else figures  # a new type has no spec yet
        if failure:
            yield dg.AssetObservation(asset, metadata=figures)
        elif dg.AssetKey(asset) in context.selected_asset_keys:
            yield dg.MaterializeResult(asset_key=asset, metadata=metadata, data_version=dg.DataVersion(version))
        else:
            yield materialization(asset, version, metadata)
    selected = {check.name for check in context.selected_asset_check_keys}
    for name, result in record["checks"].items():
        event = dg.AssetCheckResult if name in selected else dg.AssetCheckEvaluation
        yield event(**check_result(name, *result))
    if failure:
        raise RecordedFailure(record)


def materialization(asset: str, version: str, metadata: Mapping[str, Any]) -> dg.AssetMaterialization:
    return dg.AssetMaterialization(asset, metadata=metadata, tags={"dagster/data_version": version})


def check_result(name: str, count: int, offenders: list[list[Any]]) -> dict[str, Any]:
    """The arguments of Dagster's event for a check that has `count` findings."""
    metadata: dict[str, Any] = {"findings": count}
    if offenders:
        metadata["first offenders"] = _table_of(offenders)
    return {
        "check_name": name,
        "asset_key": dg.AssetKey(CHECKS[name].asset),
        "passed": count == 0,
        "severity": dg.AssetCheckSeverity.WARN,
        "description": f"Findings: {count:,}. `ontovault audit` lists them all." if count else None,
        "metadata": metadata,
    }


def _table_of(offenders: list[list[Any]]) -> dg.TableMetadataValue:
    columns = [dg.TableColumn(name, "int" if name == "line" else "string") for name in Offender._fields]
    rows = [dg.TableRecord(Offender._make(offender)._asdict()) for offender in offenders]
    return dg.MetadataValue.table(rows, dg.TableSchema(columns))
