"""Starting `ontovault` as a process of its own, and waiting for it."""

import os
import socket
import sys
import time
from contextlib import suppress

COMMAND = [sys.executable, "-m", "ontovault"]
_PORTS = iter(range(20_000 + 500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]), 32_000))


def free_port():
    """Under the range that the system hands out, or another socket could take it before its server has started."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value
