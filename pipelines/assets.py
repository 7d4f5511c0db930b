"""One asset for each stage and each published table. The per-note work happens in batches inside them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any

import dagster as dg

from index_store.ledger import open_ledger
from index_store.snapshot import Reader
from ontology_packs.catalog import Catalog
from ontology_packs.names import digest
from pipelines.asking import ask_llm
from pipelines.embedding import embed, model_of
from pipelines.extracting import extract
from pipelines.indexer import Indexer
from pipelines.lineage import EXTRACTOR_ASSETS, NOTE_TABLES, PARSED_NOTES, VAULT, table_metadata, table_specs
from pipelines.publishing import publish
from pipelines.reading import read_notes
from pipelines.recipe import code_version
from pipelines.reports import LlmCounts

vault = dg.AssetSpec(
    VAULT, description="The Obsidian vault. Indexing never writes in it.", group_name="source", kinds={"markdown"}
)


class ReadingConfig(dg.Config):
    verify_hashes: bool = False


@dg.asset(deps=[VAULT], group_name="extraction", kinds={"python", "markdown"}, code_version=code_version())
def vault_notes(indexer: dg.ResourceParam[Indexer], config: ReadingConfig) -> dg.MaterializeResult[None]:
    """Each note parsed and given its type. Only notes that changed are read."""
    indexer.verify |= config.verify_hashes
    with indexer.step() as step:
        parsed = read_notes(step)
        return _result(step.stages.state("content"), {"notes parsed": parsed})


def _extractor_asset(method: str, kinds: set[str], description: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=EXTRACTOR_ASSETS[method],
        description=description,
        deps=[PARSED_NOTES],
        group_name="extraction",
        kinds=kinds,
        code_version=code_version(),
    )
    def values(indexer: dg.ResourceParam[Indexer]) -> dg.MaterializeResult[None]:
        with indexer.step() as step:
            extracted = extract(step, method)
            return _result(step.stages.state(method), {"notes extracted": extracted})

    return values


machine_readable_values = _extractor_asset(
    "machine_readable", {"python", "yaml"}, "Values from frontmatter, KEY=value lines and Dataview fields: EXTRACTED."
)
pattern_values = _extractor_asset(
    "pattern", {"python", "spacy"}, "Values from prose, lists and tables, by the packs' rules: INFERRED."
)


@dg.asset(
    deps=[machine_readable_values, pattern_values],
    group_name="extraction",
    kinds={"openai"},
    code_version=code_version(),
)
def llm_values(indexer: dg.ResourceParam[Indexer]) -> dg.MaterializeResult[None]:
    """Values for fields that are still empty, each grounded in a quote: INFERRED. Off unless asked for."""
    with indexer.step() as step:
        counts = ask_llm(step)
        metadata = {f"LLM {name}": number for name, number in asdict(counts or LlmCounts()).items()}
        return _result(step.stages.llm_version(), {"enabled": counts is not None, **metadata})


def published_tables(catalog: Catalog) -> dg.AssetsDefinition:
    @dg.multi_asset(name="publish", specs=table_specs(catalog, code_version()), can_subset=True)
    def tables(context: dg.AssetExecutionContext, indexer: dg.ResourceParam[Indexer]) -> Iterator[Any]:
        """Publishes every table in one transaction, whichever of them were selected."""
        with indexer.step() as step, closing(Reader(indexer.place)) as reader:
            publish(step, context.run.run_id)
            of_notes = step.stages.state("content") or ""
            of_values = digest(of_notes, step.stages.llm_version())
            with reader.snapshot() as snapshot:
                existing = {table for (table,) in snapshot.rows("SELECT name FROM sqlite_schema")}
                metadata = {
                    key: table_metadata(snapshot, key.path[-1])
                    for key in sorted(context.selected_asset_keys)
                    if key.path[-1] in existing
                }
        for key, entries in metadata.items():
            if key.path[-1] == "notes":
                entries |= {f"notes {name}": number for name, number in asdict(indexer.report.notes).items()}
            yield _result(of_notes if key.path[-1] in NOTE_TABLES else of_values, entries, key)

    return tables


@dg.asset(deps=["notes"], group_name="text", kinds={"lancedb", "onnx"}, code_version=code_version())
def note_embeddings(indexer: dg.ResourceParam[Indexer]) -> dg.MaterializeResult[None]:
    """A vector for each chunk of text, in LanceDB. Filters and keyword search do not wait for it."""
    embedded, settings = embed(indexer), indexer.settings()
    with open_ledger(indexer.place) as ledger:
        vectors, checksum = ledger.summary()
    metadata = {"chunks embedded": embedded, "dagster/row_count": vectors, "model": settings.embedding_model}
    return _result(digest(model_of(settings).table, str(checksum)), {"enabled": settings.embed, **metadata})


def _result(
    version: str | None, metadata: dict[str, Any], key: dg.AssetKey | None = None
) -> dg.MaterializeResult[None]:
    return dg.MaterializeResult(asset_key=key, metadata=metadata, data_version=dg.DataVersion(version or "none"))


STAGES = (vault_notes, machine_readable_values, pattern_values, llm_values)
