"""A crash, a hang or a blow-up in a worker costs one item."""

import itertools
import multiprocessing
import os
import subprocess
import sys

import psutil
import pytest

from pipelines.runtime.sandbox import guarded_map
from tests.support.misbehaving import behave
from tests.support.paths import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_each_fault_costs_its_own_item():
    items = ["crash", "hang", "grow", "raise", "first", "interrupt", "last"]
    results = dict(guarded_map(behave, items, processes=1, seconds=1))
    for item, cause in {"crash": "crashed", "hang": "limit of 1 s", "grow": "3 GiB", "raise": "KeyError"}.items():
        assert cause in results[item].cause
    worker = results["first"]
    assert worker != os.getpid()
    assert results["interrupt"] == worker
    assert results["last"] == worker


def test_items_are_taken_lazily_and_closing_ends_the_workers():
    before = set(multiprocessing.active_children())
    numbers = itertools.count()
    results = guarded_map(behave, itertools.chain(["sleep"], numbers), processes=2)
    assert next(results)[0] == 0
    results.close()
    assert next(numbers) == 2
    assert set(multiprocessing.active_children()) - before == set()


PARENT_OF_A_SLEEPING_WORKER = """
from pipelines.runtime.sandbox import guarded_map
from tests.support.misbehaving import behave

for _, pid in guarded_map(behave, ["first", "sleep"], processes=1):
    print(pid, flush=True)
"""


def test_a_worker_does_not_outlive_a_killed_parent():
    command = [sys.executable, "-c", PARENT_OF_A_SLEEPING_WORKER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        assert worker.ppid() == parent.pid
        parent.kill()
        rest, _ = parent.communicate(timeout=60)  # the pipe ends only when the worker has ended too
        assert rest == b""
