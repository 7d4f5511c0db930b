"""Uses one vault in every way at once, and checks that nothing hangs and nothing is lost.

A watcher, the workbench and Dagster's daemon share an index. Meanwhile notes are edited, a folder too large for a small
update comes and goes, the pack changes, fields are added, and stewards decide by command and over HTTP. Everything has
a time-out. Afterwards the index must come to equal a fresh one by itself. The seed fixes what is done, and not how it
interleaves.
"""

import html
import json
import random
import re
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from itertools import cycle
from pathlib import Path
from threading import Event
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import dagster as dg
import psutil

from index_store.disk.locations import locate
from index_store.disk.settings import load_settings
from index_store.generation.outbox import waiting_runs
from index_store.search.ledger import open_ledger
from index_store.stewardship.decisions import read_decisions
from pipelines.runtime.ui import HOST
from recall import Recall
from tests.support.generated_firm import clients_among, matter_path, matter_text, write_firm
from tests.support.index_content import content_of
from tests.support.processes import COMMAND

NOTES = 60
BURST_NOTES = 150
TIMEOUT_SECONDS = 180  # for any one command or page, and for the index to settle
SCHEMA = "legal.Matter"
FIELD = "totalBilledUSD"  # no note states it, so no edit lapses a decision
_MATTERS = range(NOTES - clients_among(NOTES))
_DECIDED_BY_COMMAND = _MATTERS[:15]
_DECIDED_IN_WORKBENCH = _MATTERS[15:45]
Action = Callable[[random.Random], str]  # gives the name that it is counted under


class Soak:
    """A vault, what its users do, and what they were told was done."""

    def __init__(self, scratch: Path, ports: tuple[int, int]) -> None:
        self.scratch = scratch
        self.locations = locate(scratch / "vault", scratch / "index")
        self.pack = scratch / "firm.json"
        self.workbench_port, self.dagster_port = ports
        self.decided: list[tuple[str, int]] = []  # an entity's id and its value, oldest first
        self.added_fields: list[str] = []
        self._review_queue = cycle(_DECIDED_IN_WORKBENCH)

    def prepare(self, seed: int, *, embed: bool) -> None:
        write_firm(self.locations.vault, NOTES, seed)
        (self.scratch / "Burst").mkdir()
        for number in range(BURST_NOTES):
            text = f"---\nmatter_id: MAT-{5000 + number}\n---\nThe escrow is {number % 20 + 1}%.\n"
            (self.scratch / "Burst" / f"{number}.md").write_text(text)
        self.change_pack(random.Random(seed))
        self._run("index", "--pack", str(self.pack), "--embed" if embed else "--no-embed")

    @contextmanager
    def servers(self) -> Iterator[None]:
        with (
            self._serving("index", "--watch"),
            self._serving("open", "--no-browser", "--by", "ada", "--port", str(self.workbench_port)),
            self._serving("ui", "--sensor-seconds", "2", "--port", str(self.dagster_port)),
        ):
            _wait_until_none(self._silent_port)
            yield

    def edit(self, draw: random.Random) -> str:
        number = draw.choice(_MATTERS)
        self._save(self.locations.vault / matter_path(number), matter_text(number, 1, draw.randrange(10**6)))
        return "edits"

    def burst(self, draw: random.Random) -> str:
        outside = self.scratch / "Burst"
        inside = self.locations.vault / "Burst"
        if inside.exists():
            inside.rename(outside)
            return "bursts out"
        outside.rename(inside)
        return "bursts in"

    def change_pack(self, draw: random.Random) -> str:
        fields = {f"extra{draw.randrange(10**6)}": {"type": "number"}}
        self._save(self.pack, json.dumps({"extends": "legal", "objectTypes": {"Matter": {"fields": fields}}}))
        return "pack changes"

    def decide_by_command(self, draw: random.Random) -> str:
        entity_id = _id_of(draw.choice(_DECIDED_BY_COMMAND))
        value = draw.randrange(1, 10**9)
        self._run("decide", entity_id, FIELD, str(value), "--by", "bo")
        self.decided.append((entity_id, value))
        return "decisions by command"

    def decide_in_workbench(self, draw: random.Random) -> str:
        entity_id = _id_of(next(self._review_queue))
        value = draw.randrange(1, 10**9)
        form = self._hidden_inputs(f"/review?item={entity_id}&of={FIELD}")
        try:
            self._fetch("/review", form | {"action": "value", "value": str(value)})
        except HTTPError as refusal:
            if refusal.code != HTTPStatus.CONFLICT:
                raise
            return "decisions refused as stale"
        self.decided.append((entity_id, value))
        return "decisions in the workbench"

    def add_field(self, draw: random.Random) -> str:
        name = f"added{len(self.added_fields)}"
        route = f"/fields?schema={SCHEMA}"
        spec = {"name": name, "type": "percent", "description": "The share that is held back."}
        self._fetch(route, self._hidden_inputs(route) | spec)
        self.added_fields.append(name)
        return "fields added"

    def check_settles(self) -> None:
        """With no command but the servers that are running."""
        fresh = self.scratch / "fresh"
        packs = [f"--pack={location}" for location in load_settings(self.locations).packs]
        self._run("index", "--no-embed", *packs, index=fresh)
        expected = content_of(fresh)
        with dg.DagsterInstance.from_config(str(self.locations.dagster_home)) as instance:
            _wait_until_none(lambda: self._unsettled(expected, instance))
            failed = [f"{run.job_name} {run.run_id}" for run in instance.get_runs() if run.is_failure]
        assert not failed, f"Dagster runs failed: {failed}"

    def check_nothing_lost(self) -> None:
        log = read_decisions(self.locations, load_settings(self.locations))
        on_disk = [(entry.decision.entity_id, entry.decision.value) for entry in log.recorded]
        assert sorted(on_disk) == sorted(self.decided), "the decisions on disk are not those that were acknowledged"
        with Recall.open(self.locations.vault, index=self.locations.index) as memory:
            for entity_id, value in dict(self.decided).items():
                served = memory.explain(entity_id, FIELD).fields[FIELD]
                assert served.value == value, f"{entity_id}: {served.why}"
                assert served.confidence == "EXTRACTED", f"{entity_id}: {served.why}"
            with memory.snapshot() as snapshot:
                fields = snapshot.catalog.type_for_schema(SCHEMA).fields
        last_of_pack = json.loads(self.pack.read_text())["objectTypes"]["Matter"]["fields"]
        lost = {*self.added_fields, *last_of_pack} - fields.keys()
        assert not lost, f"fields were lost: {lost}"

    def _unsettled(self, expected: dict[str, list[str]], instance: dg.DagsterInstance) -> str | None:
        content = content_of(self.locations.index)
        if tables := [table for table in content | expected if content.get(table) != expected.get(table)]:
            return f"these tables differ from a fresh index: {tables}"
        with open_ledger(self.locations) as ledger:
            if load_settings(self.locations).embed and ledger.pending_count():
                return "chunks lack a vector"
        if waiting_runs(self.locations):
            return "the outbox is not drained"
        if unfinished := [run.job_name for run in instance.get_runs() if not run.is_finished]:
            return f"runs are unfinished: {unfinished}"
        return None

    def _silent_port(self) -> str | None:
        for port in (self.workbench_port, self.dagster_port):
            with socket.socket() as probe:
                if probe.connect_ex((HOST, port)):
                    return f"nothing listens on port {port}"
        return None

    def _command(self, name: str, arguments: tuple[str, ...], index: Path) -> list[str]:
        return [*COMMAND, name, "--vault", str(self.locations.vault), "--index", str(index), *arguments]

    def _run(self, name: str, *arguments: str, index: Path | None = None) -> None:
        words = self._command(name, arguments, index or self.locations.index)
        done = subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == 0, f"`{name}` failed: {done.stderr}"

    @contextmanager
    def _serving(self, name: str, *arguments: str) -> Iterator[None]:
        """A command that must last until it is told to stop, then stop, and report no fault."""
        log = self.scratch / f"{name}.log"
        words = self._command(name, arguments, self.locations.index)
        with log.open("w") as output:
            process = psutil.Popen(words, stdout=output, stderr=output)
        try:
            yield
            assert process.poll() is None, f"`{name}` ended by itself"
        except BaseException as error:
            error.add_note(f"`{name}` last said:\n{log.read_text()[-2000:]}")
            raise
        finally:
            has_stopped = _stop(process)
        assert has_stopped, f"`{name}` hung when it was told to stop"
        said = log.read_text()
        assert not re.search(r"Traceback|Still watching|DEBUG", said), f"`{name}` said:\n{said}"

    def _fetch(self, route: str, form: dict[str, str] | None = None) -> str:
        body = urlencode(form).encode() if form else None
        try:
            with urlopen(f"http://{HOST}:{self.workbench_port}{route}", body, TIMEOUT_SECONDS) as response:
                return response.read().decode()
        except HTTPError as error:
            words = re.sub(r"<[^>]*>", " ", error.read().decode()).split()
            error.add_note(f"{route} said: {' '.join(words)[:1000]}")
            raise

    def _hidden_inputs(self, route: str) -> dict[str, str]:
        inputs = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', self._fetch(route))
        return {name: html.unescape(value) for name, value in inputs}

    def _save(self, file: Path, text: str) -> None:
        """Whole, so that no command is rightly refused over half a file."""
        draft = self.scratch / f"{file.name}.draft"
        draft.write_text(text)
        draft.replace(file)


def _id_of(number: int) -> str:
    return f"MAT-{number + 1000}"


def _stop(process: psutil.Popen) -> bool:
    """Whether it ended when asked. It and its children are gone either way."""
    if process.poll() is not None:
        return True
    family = [process, *process.children(recursive=True)]
    process.terminate()
    try:
        process.wait(TIMEOUT_SECONDS)
    except psutil.TimeoutExpired:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        return False
    return True


def _wait_until_none(complaint: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while found := complaint():
        assert time.monotonic() < deadline, f"after {TIMEOUT_SECONDS} s, {found}"
        time.sleep(0.5)


def _keep_acting(action: Action, longest_pause: float, seed: int, deadline: float, failed: Event) -> Counter[str]:
    """At least once, however short the soak is."""
    draw = random.Random(f"{seed} {action.__name__}")
    done = Counter[str]()
    try:
        while not failed.wait(min(draw.uniform(0, longest_pause), (deadline - time.monotonic()) * draw.random())):
            done[action(draw)] += 1
            if time.monotonic() + longest_pause / 2 > deadline:
                break
    except BaseException:
        failed.set()
        raise
    return done


def soak(scratch: Path, seconds: float, seed: int, ports: tuple[int, int], *, embed: bool = True) -> Counter[str]:
    """Counts what was done. `ports` are for the workbench and Dagster."""
    run = Soak(scratch, ports)
    run.prepare(seed, embed=embed)
    longest_pauses = {
        run.edit: 2,
        run.decide_in_workbench: 3,
        run.decide_by_command: 6,
        run.burst: 20,
        run.change_pack: 60,
        run.add_field: 90,
    }
    with run.servers():
        deadline = time.monotonic() + seconds
        failed = Event()
        with ThreadPoolExecutor(len(longest_pauses)) as users:
            acting = [users.submit(_keep_acting, *entry, seed, deadline, failed) for entry in longest_pauses.items()]
            try:
                done = sum((user.result() for user in acting), Counter[str]())
            finally:
                failed.set()
        run.check_settles()
        run.check_nothing_lost()
    return done
