"""A crash, a hang or a blow-up in a worker costs one item."""

import itertools
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pipelines.runtime.sandbox import guarded_map


def behave(how):
    match how:
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            re.match(r"(a+)+$", "a" * 99 + "b")  # holds the interpreter
        case "sleep":
            time.sleep(600)
        case "grow":
            bytearray(2**33)
        case "raise":
            raise KeyError("x")
        case "interrupt":
            os.kill(os.getpid(), signal.SIGINT)
    return os.getpid()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_each_fault_costs_its_own_item():
    items = ["crash", "hang", "grow", "raise", "first", "interrupt", "last"]
    results = dict(guarded_map(behave, items, processes=1, seconds=1))
    for item, cause in {"crash": "crashed", "hang": "limit of 1 s", "grow": "3 GiB", "raise": "KeyError"}.items():
        assert cause in results[item].cause
    assert results["first"] == results["interrupt"] == results["last"] != os.getpid()


def test_items_are_taken_lazily_and_closing_ends_the_workers():
    before = set(multiprocessing.active_children())
    numbers = itertools.count()
    results = guarded_map(behave, itertools.chain(["sleep"], numbers), processes=2)
    assert next(results)[0] == 0
    results.close()
    assert next(numbers) == 2
    assert set(multiprocessing.active_children()) - before == set()


def test_a_worker_does_not_outlive_a_killed_parent():
    script = "from test_sandbox import *\nfor _, pid in guarded_map(behave, ['a', 'sleep'], processes=1): print(pid, flush=True)"
    here = Path(__file__).parent
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(here), str(here.parent)])}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as parent:
        assert psutil.Process(int(parent.stdout.readline())).ppid() == parent.pid
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the pipe ends only when the worker has ended too
