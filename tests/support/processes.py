"""Starting `ontovault` as a process of its own, and waiting for it."""

import os
import socket
import sys
import time
from contextlib import suppress

COMMAND = [sys.executable, "-m", "ontovault"]
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS_PER_WORKER = 500
_PORTS = iter(range(20_000 + _PORTS_PER_WORKER * _WORKER, 32_000))


def free_port():
    """A port below those that the system hands out, so that no other socket takes it before its server has started."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def eventually(condition, seconds=90):
    """Waits until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def imported_by(vault, *arguments):
    """The slow libraries that a command imports."""
    profile = vault.run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in profile.splitlines()}
    return modules & {"dagster", "lancedb", "spacy", "onnxruntime"}
