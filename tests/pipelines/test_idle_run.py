"""A run that finds nothing changed loads none of the large libraries."""

import subprocess
import sys

IDLE_RUN = """
import sys
from index_store.disk.locations import locate
from pipelines.stages.run import Run
from pipelines.update import index_vault

index_vault(Run(locate(sys.argv[1], sys.argv[2])))
print(*sorted({"dagster", "lancedb", "numpy", "pydantic", "spacy"} & sys.modules.keys()))
"""


def test_an_idle_run_loads_no_large_library(vault):
    vault.publish({"Deal.md": "matter_id:: MAT-1000"}, packs=[vault.pack({"extends": "legal"})])
    command = [sys.executable, "-c", IDLE_RUN, vault.root, vault.locations.index]
    assert subprocess.check_output(command, text=True).split() == []
