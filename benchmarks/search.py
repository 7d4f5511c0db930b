"""The quality and the speed of search.

python -m benchmarks.search quality FOLDER   nDCG@10 on a BEIR set: corpus.jsonl, queries.jsonl and qrels.tsv
python -m benchmarks.search speed            a warm hybrid query, and embedding, against the bare libraries

--keep DIR keeps the vault and its index, so that a second run embeds nothing.
"""

import argparse
import itertools
import math
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import lancedb

from benchmarks.timing import command, warm_seconds
from index_store.disk.locations import locate
from index_store.disk.settings import DEFAULT_EMBEDDING_MODEL
from index_store.search.chunk_keys import embedding_text
from index_store.search.embedder import BATCH, load_embedder
from index_store.search.ledger import Model
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import Recall
from tests.support.generated_firm import write_firm
from tests.support.labelled_sets import json_lines

MODEL = Model(DEFAULT_EMBEDDING_MODEL)
QUESTIONS = [
    "who questioned the pension liabilities",
    "environmental survey after the site visit",
    "Corholmar tax opinion",
]


def ndcg_at_10(ranked: list[str], gains: dict[str, int]) -> float:
    def discounted(values: list[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return discounted([gains.get(name, 0) for name in ranked]) / discounted(sorted(gains.values(), reverse=True))


def quality(data: Path, scratch: Path) -> None:
    vault, index = scratch / "vault", scratch / "index"
    if not vault.exists():
        vault.mkdir(parents=True)
        for row in json_lines(data / "corpus.jsonl"):
            (vault / f"{row['_id']}.md").write_text(f"# {row['title']}\n\n{row['text']}\n", encoding="utf-8")
    subprocess.run(command("index", vault, index), check=True)
    gains = defaultdict(dict)
    for query, document, gain in map(str.split, (data / "qrels.tsv").read_text().splitlines()):
        if gain.isdigit() and int(gain):
            gains[query][f"{document}.md"] = int(gain)
    queries = [row for row in json_lines(data / "queries.jsonl") if row["_id"] in gains]
    with Recall.open(vault, index=index) as memory:
        for mode in ("keyword", "vector", "hybrid"):
            scores = [
                ndcg_at_10(
                    memory.query({"query": row["text"], "mode": mode, "idsOnly": True, "limit": 10}).entity_ids,
                    gains[row["_id"]],
                )
                for row in queries
            ]
            print(f"{mode:8} nDCG@10 {statistics.fmean(scores):.4f} over {len(scores)} queries")


def speed(scratch: Path, notes: int) -> None:
    vault, index = scratch / "vault", scratch / "index"
    if not vault.exists():
        write_firm(vault, notes)
    subprocess.run(command("index", vault, index), check=True)
    table, embedder = lancedb.connect(index / "vectors").open_table(MODEL.table), load_embedder(MODEL)
    questions, vector = itertools.cycle(QUESTIONS), embedder.query(QUESTIONS[0])[0]
    with Recall.open(vault, index=index) as memory:
        ours, bare = warm_seconds(
            lambda: memory.query({"query": next(questions)}), lambda: table.search(vector).limit(10).to_arrow()
        )
    print(f"warm hybrid query {ours * 1000:.0f} ms: {ours / bare:.2f} times a bare search (target 2)")


def throughput(scratch: Path, notes: int) -> None:
    """Bare fastembed gets the same chunks at its best: sorted by length, in batches of the same size."""
    vault, index = scratch / "vault", scratch / "index"
    write_firm(vault, notes)
    subprocess.run(command("index", vault, index, "--no-embed"), check=True)
    rows = sqlite3.connect(index / "ontology.db").execute("SELECT heading, text FROM chunks GROUP BY key")
    texts, model = sorted(itertools.starmap(embedding_text, rows), key=len), load_embedder(MODEL).model
    (index / "settings.json").unlink()  # which turns embedding back on
    started = time.perf_counter()
    embedded = index_vault(Run(locate(vault, index), direct=True), embed=True)["chunksEmbedded"]
    ours, started = embedded / (time.perf_counter() - started), time.perf_counter()
    bare = len(list(model.embed(texts, batch_size=BATCH))) / (time.perf_counter() - started)
    print(f"embedding {ours:.0f} chunks a second: {ours / bare:.0%} of bare fastembed (target 90%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--notes", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "quality":
            quality(arguments.folder, arguments.keep or Path(folder))
        else:
            speed(arguments.keep or Path(folder, "query"), arguments.notes)
            throughput(Path(folder, "embedding"), arguments.notes // 10)


if __name__ == "__main__":
    main()
