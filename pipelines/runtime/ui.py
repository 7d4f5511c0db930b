"""Dagster's web server and daemon for one vault, on loopback."""

import os
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from index_store.disk.locations import Locations
from ontology_packs.errors import BadUserInput, OntovaultError

HOST = "127.0.0.1"
DEFAULT_CRON = "0 3 * * *"
DEFAULT_DIGEST_CRON = "0 5 * * 1"
DEFAULT_SENSOR_SECONDS = 10
DIGEST_VARIABLE = "ONTOVAULT_DIGEST"
DIGEST_CRON_VARIABLE = "ONTOVAULT_DIGEST_CRON"
CRON_VARIABLE = "ONTOVAULT_CRON"
SENSOR_VARIABLE = "ONTOVAULT_SENSOR_SECONDS"
_STOP_SECONDS = 15
_RUNNING_POLL_SECONDS = 0.3
_STOPPING_POLL_SECONDS = 0.1


class Automation(NamedTuple):
    """What the daemon does by itself, and when."""

    cron: str = DEFAULT_CRON
    sensor_seconds: int = DEFAULT_SENSOR_SECONDS
    digest: Path | None = None
    digest_cron: str = DEFAULT_DIGEST_CRON


def serve_ui(locations: Locations, port: int, automation: Automation, say: Callable[[str], None]) -> None:
    """Runs the web server and the daemon until interrupted, and leaves no process behind. Dagster's home must exist."""
    if _is_listening(port):
        raise BadUserInput(f"Port {port} is in use. Pass another with --port.")
    environment = _environment(locations, automation)
    # Dagster imports from its working folder, so that must not be the vault.
    processes = [
        subprocess.Popen(command, cwd=locations.dagster_home, env=environment, stdout=sys.stderr)
        for command in _commands(port)
    ]
    try:
        is_announced = False
        while all(process.poll() is None for process in processes):
            if not is_announced and _is_listening(port):
                say(f"Dagster is at http://{HOST}:{port} for {locations.vault}. Ctrl-C stops it.")
                is_announced = True
            time.sleep(_RUNNING_POLL_SECONDS)
        raise OntovaultError("Dagster's web server or daemon stopped by itself. Its own message is above.")
    finally:
        _stop(processes)


def _environment(locations: Locations, automation: Automation) -> dict[str, str]:
    """Ours, with the variables that `pipelines.definitions` reads."""
    return os.environ | {
        "DAGSTER_HOME": str(locations.dagster_home),
        "ONTOVAULT_VAULT": str(locations.vault),
        "ONTOVAULT_INDEX": str(locations.index),
        CRON_VARIABLE: automation.cron,
        SENSOR_VARIABLE: str(automation.sensor_seconds),
        DIGEST_VARIABLE: str(automation.digest or ""),
        DIGEST_CRON_VARIABLE: automation.digest_cron,
    }


def _commands(port: int) -> list[list[str]]:
    """The web server's command line, and the daemon's."""
    scripts = sysconfig.get_path("scripts")
    web_server = os.path.join(scripts, "dagster-webserver")
    daemon = os.path.join(scripts, "dagster-daemon")
    common = ["-m", "pipelines.definitions", "--log-level", "warning", "--code-server-log-level", "warning"]
    return [
        [web_server, "--host", HOST, "--port", str(port), "--dagster-log-level", "warning", *common],
        [daemon, "run", *common],
    ]


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """Ends the processes and all that they started. Those that do not end when asked are killed."""
    family = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            family += [parent, *parent.children(recursive=True)]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                stop(member)
        family = _survivors(family)
    for process in processes:
        process.wait()


def _survivors(processes: list[psutil.Process]) -> list[psutil.Process]:
    """Waits a while for the processes to end, and returns those that have not."""
    deadline = time.monotonic() + _STOP_SECONDS
    while True:
        processes = [process for process in processes if is_alive(process)]
        if not processes or time.monotonic() >= deadline:
            return processes
        time.sleep(_STOPPING_POLL_SECONDS)
