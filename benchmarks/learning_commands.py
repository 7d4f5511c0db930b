"""Learning through the real commands: what it costs beside indexing, and how right the served values are.

python -m benchmarks.learning_commands FOLDER --fields clauses --precision 0.8
python -m benchmarks.learning_commands FOLDER --fields clauses --precision 0.8 --all-examples

Values are given as frontmatter, and clauses as decisions with a quote.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from benchmarks.learning_data import FIELD_SETS, Contract, add_arguments, contracts, line, tally
from tests.support.entity_types import entity_type


def write_vault(vault: Path, specs: dict[str, Any], labelled: list[Contract], taught: list[Contract]) -> list[str]:
    """Gives the decisions that are still to be made."""
    (vault / "contracts").mkdir(parents=True)
    decisions = []
    for contract in labelled:
        properties = {}
        for name, values in contract.values.items() if contract in taught else ():
            if name in specs and specs[name]["type"] == "boolean":
                quote = next((contract.text[start:end] for _, start, end in contract.quotes(name)), None)
                decisions.append({"entityId": contract.path, "field": name, "value": values[0], "quote": quote})
            elif name in specs:
                properties[name] = values if specs[name].get("list") else next(iter(values), None)
        head = f"---\n{yaml.safe_dump(properties)}---\n" if properties else ""
        (vault / contract.path).write_text(head + contract.text, encoding="utf-8")
    return list(map(json.dumps, decisions))


def run(folder: Path, *arguments: str) -> tuple[Any, str]:
    """The command's answer, and what it cost."""
    places = ["--vault", str(folder / "vault"), "--index", str(folder / "index"), "--json"]
    start = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "ontovault", *arguments, *places], stdout=subprocess.PIPE) as process:
        assert process.stdout
        answer = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed: {answer}")
    cpu = usage.ru_utime + usage.ru_stime
    memory = usage.ru_maxrss >> 10
    return answer, f"{time.monotonic() - start:.1f} s, {cpu:.1f} s of CPU, {memory} MiB in the largest process"


def index(folder: Path, specs: dict[str, Any], *options: str) -> str:
    pack = {"objectTypes": {"Thing": {"members": [{"folder": "contracts"}], "fields": specs}}}
    (folder / "bench.json").write_text(json.dumps(pack), encoding="utf-8")
    return run(folder, "index", "--no-embed", "--pack", str(folder / "bench.json"), *options)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--all-examples", action="store_true", help="hold nothing out")
    options = parser.parse_args()
    specs = FIELD_SETS[options.fields]
    labelled = contracts(options.folder)
    taught = [contract for contract in labelled if options.all_examples or not contract.is_held_out]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        decisions = write_vault(folder / "vault", specs, labelled, taught)
        print("Indexing without learning:", index(folder, specs), flush=True)
        if decisions:
            (folder / "answers.jsonl").write_text("\n".join(decisions), encoding="utf-8")
            run(folder, "decide", "--from", str(folder / "answers.jsonl"))
        learned = {name: spec | {"learn": {"precision": options.precision}} for name, spec in specs.items()}
        print("Indexing anew, with learning:", index(folder, learned, "--rebuild"), flush=True)
        request = {"schema": "bench.Thing", "filters": {}, "confidenceMinimum": "INFERRED", "limit": 10_000}
        served = {
            hit["path"]: hit["fields"] for hit in run(folder, "recall", "--request", json.dumps(request))[0]["hits"]
        }
        stated = {each["field"]: each["methods"][0]["precision"] for each in run(folder, "pack", "score")[0]["fields"]}
    total: Counter[str] = Counter()
    for name, field in entity_type(specs).fields.items():
        counts: Counter[str] = Counter()
        for contract in labelled:
            if contract not in taught and name in contract.values:
                value = served[contract.path].get(name)
                values = [] if value is None else value if field.spec.is_list else [value]
                counts.update(tally(field, values, contract.values[name], stated[name]))
        total.update(counts)
        print(line(name, counts) if counts else f"{name:28} stated {stated[name]}")
    if total:
        print(line("all", total))


if __name__ == "__main__":
    main()
