"""Timing whole processes and warm calls."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

ONTOVAULT = [sys.executable, "-m", "ontovault"]
MEMORY_CAP = 2**30


def command(name: str, vault: Path, index: Path, *arguments: str) -> list[str]:
    return [*ONTOVAULT, name, "--vault", str(vault), "--index", str(index), *arguments]


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def process_seconds(arguments: list[str], **options) -> float:
    started = time.perf_counter()
    subprocess.run(arguments, check=True, capture_output=True, **options)
    return time.perf_counter() - started


def seconds_and_memory(arguments: list[str]) -> tuple[float, float]:
    """Also the peak, in MiB, of the resident memory of the process and its workers together."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(True)]))
            time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 2**20


def warm_seconds(*calls: Callable[[], object], repeats: int = 100) -> list[float]:
    """The median of each call. They take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]
