"""Rounds of: change something, start the work, and send SIGKILL at a random moment of it.

Readers must then see exactly the generation before or the one after, or one that says what is pending. The next run
must give what a rebuild gives. Each scenario adds checks of its own.
"""

import random
import subprocess
import time
from collections import Counter
from unittest.mock import patch

from recall import IndexMissing
from tests.support.kills import firm, orders, proposals

SCENARIOS = (
    firm.FirstRun,
    firm.LaterRun,
    firm.Rebuild,
    firm.NewAttachments,
    firm.Deciding,
    firm.Training,
    firm.Embedding,
    proposals.Proposing,
    orders.Formulas,
    orders.NewDay,
    orders.Amendments,
)
_PENDING = "pending"
_POLL_SECONDS = 0.005
_HANG_SECONDS = 600


def kill_rounds(scratch, kills, seed, kinds=SCENARIOS):
    """Kills each kind of work in turn. Counts the kills by scenario, and by the generation that readers then saw."""
    draw = random.Random(seed)
    scenarios = [kind(scratch, draw) for kind in kinds]
    durations = {}
    outcomes = Counter()
    while outcomes.total() < kills:
        scenario = scenarios[outcomes.total() % len(scenarios)]
        with patch("index_store.generation.days.today", scenario.today):
            if scenario not in durations:
                durations[scenario] = _whole_round(scenario)
            delay = draw.uniform(0, durations[scenario])
            seen, seconds = _killed_round(scenario, delay)
        if seen:
            outcomes[scenario.name, seen] += 1
        else:
            durations[scenario] = seconds
    return outcomes


def _whole_round(scenario):
    """Lets the work run to its end, and returns the seconds that it took."""
    scenario.prepare()
    was_killed, seconds = _run(scenario, scenario.change(), _HANG_SECONDS)
    assert not was_killed, "the work hangs"
    scenario.check_interrupted(was_killed)
    return seconds


def _killed_round(scenario, delay):
    """Returns which generation readers saw, or None if the work ended before the kill, and the seconds that it ran."""
    scenario.prepare()
    before = _served(scenario.vault)
    was_killed, seconds = _run(scenario, scenario.change(), delay)
    scenario.check_interrupted(was_killed)
    seen = _served(scenario.vault)
    after = scenario.rebuilt()
    assert seen in (before, after, _PENDING), "readers saw neither the last generation nor the next"
    scenario.finish()
    assert scenario.vault.content() == after, "the next run differs from a rebuild"
    scenario.check_finished()
    if not was_killed:
        return None, seconds
    if seen == _PENDING:
        return "one with work pending", seconds
    return "the last generation" if seen == before else "the new one", seconds


def _served(vault):
    """All that the index holds. None if there is no index, and `_PENDING` if it says that slow work is to come."""
    try:
        freshness = vault.query(limit=1).freshness
    except IndexMissing:
        return None
    return _PENDING if freshness.pending_files else vault.content()


def _run(scenario, command, delay):
    """Kills the command `delay` seconds after its work starts. Returns whether it still ran, and for how long."""
    sign = scenario.vault.index / scenario.sign
    if sign.suffix == ".lock":  # it outlasts its run
        sign.unlink(missing_ok=True)
    log = scenario.vault.folder / "command.log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        while not sign.exists() and process.poll() is None:
            time.sleep(_POLL_SECONDS)
        started = time.monotonic()
        try:
            status = process.wait(delay)
        except subprocess.TimeoutExpired:
            process.kill()
            return True, delay
    assert status == 0, log.read_text()
    return False, time.monotonic() - started
