"""What a process has to load before it can answer a filter query."""

import subprocess
import sys

PROGRAM = """
import sys
from recall import Recall

with Recall.open(sys.argv[1], index=sys.argv[2]) as memory:
    assert memory.query({"schema": "legal.Matter"}, conditions=["escrowPct>=10"]).hits
print(*sys.modules)
"""
NOT_NEEDED = ("recall.search", "recall.inspect.explain", "recall.query.answering.aggregate", "steward_reports")


def test_a_filter_query_loads_no_search_totals_or_reports(firm):
    command = [sys.executable, "-c", PROGRAM, str(firm.root), str(firm.index)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "recall.query.plan" in modules
    assert [name for name in modules if name.startswith(NOT_NEEDED)] == []
