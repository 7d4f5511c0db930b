"""The machine-readable and pattern stages, and reading their results back."""

from collections.abc import Iterator, Sequence

from extractors.evidence import Extraction
from index_store.listing import size_of
from index_store.stages import PARSED, StagedFile, Stages
from pipelines.batches import (
    EXTRACTORS,
    HEAVY_BYTES,
    ExtractBatch,
    batched,
    decode_membership,
    extract_batch,
    merged_extraction,
)
from pipelines.indexer import Step
from pipelines.reading import ensure_read


def extract(step: Step, method: str) -> int:
    """Fills what the cache lacks, and returns the number of notes that took."""
    stages, version = step.stages, ensure_read(step)
    if stages.state(method) == version:
        return 0
    lacking = stages.lacking(method)
    heavy = sum(size_of(stamp) for _, stamp in lacking) > HEAVY_BYTES or step.indexer.workers.are_running

    def batches() -> Iterator[ExtractBatch]:
        for batch in batched(lacking, lambda entry: size_of(entry[1])):
            files = stages.files(path for path, _ in batch)
            parsed = stages.results(PARSED, (file.parsed_key for file in files))
            notes = [(f.values_key or "", f.type_name or "", parsed[f.parsed_key or ""]) for f in files]
            yield ExtractBatch(step.catalog.document, method, notes)

    with step.indexer.progress.track(f"Extracting {method.replace('_', '-')} values", len(lacking)) as advance:
        for results in step.indexer.workers.map(extract_batch, batches(), heavy=heavy):
            stages.save_results(method, results)
            advance(len(results))
    stages.set_state(**{method: version})
    return len(lacking)


def ensure_extracted(step: Step) -> None:
    for method in EXTRACTORS:
        extract(step, method)


def extractor_results(stages: Stages, files: Sequence[StagedFile], *, with_llm: bool = True) -> dict[str, list[bytes]]:
    """By path, the encoded results for the typed notes among `files`."""
    typed = [file for file in files if file.values_key]
    by_method = [stages.results(method, (file.values_key for file in typed)) for method in EXTRACTORS]
    found = {file.path: [results[file.values_key or ""] for results in by_method] for file in typed}
    for path, result in stages.llm_results(typed).items() if with_llm else ():
        found[path].append(result)
    return found


def extractions(stages: Stages, files: Sequence[StagedFile], *, with_llm: bool = True) -> dict[str, Extraction]:
    """By path, all that the extractors say of typed notes."""
    results = extractor_results(stages, files, with_llm=with_llm)
    return {f.path: merged_extraction(decode_membership(f.membership or b""), results[f.path]) for f in files}
