"""The example vaults, and the README's question with its answer."""

import shutil
import tempfile
from pathlib import Path

from tests.support.paths import ROOT

# A copy, since whoever follows the README leaves decisions in the examples.
_SCRATCH = tempfile.TemporaryDirectory()
EXAMPLES = shutil.copytree(
    ROOT / "examples", Path(_SCRATCH.name, "examples"), ignore=shutil.ignore_patterns(".ontovault")
)
FIVE = ["MAT-2388", "MAT-2401", "MAT-2415", "MAT-2450", "MAT-2462"]
ESCROW_QUESTION = {"schema": "legal.Matter", "filters": {"escrowPct": {"gte": 10}, "nonCompeteMonths": {"gt": 18}}}
