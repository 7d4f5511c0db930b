"""Every way of using an index at once: nothing hangs, and nothing is lost."""

import logging
import subprocess
import threading

from index_store.generation.outbox import waiting_runs
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.notes import matter
from tests.support.processes import COMMAND, eventually, free_port
from tests.support.soak import soak


def test_a_watcher_the_workbench_and_the_daemon_share_an_index(tmp_path):
    done = soak(tmp_path, seconds=20, seed=0, ports=(free_port(), free_port()), embed=False)
    assert done.keys() >= {
        "edits",
        "bursts in",
        "pack changes",
        "fields added",
        "decisions by command",
        "decisions in the workbench",
    }


def test_a_large_run_and_the_drain_of_the_outbox_do_not_wait_for_each_other(vault):
    vault.write({"a.md": matter(1, escrow=0)}).run("index", "--no-embed")
    for escrow in range(1, 15):
        vault.publish({"a.md": matter(1, escrow=escrow)})
    assert len(waiting_runs(vault.locations)) == 14
    burst = vault.folder / "burst"
    burst.mkdir()
    for number in range(2, 152):
        (burst / f"{number}.md").write_text(matter(number, escrow=1))
    recording = vault.index / "recording.lock"
    recording.unlink()
    command = [*COMMAND, "index", "--watch", *vault.places]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert any(line.startswith("Watching") for line in watcher.stderr)
            eventually(recording.exists)  # the drain has begun
            burst.rename(vault.root / "burst")
            eventually(lambda: len(vault.matters(limit=200).hits) == 151)
            eventually(lambda: not waiting_runs(vault.locations))
            vault.run("decide", "MAT-0001", "escrowPct", "20")
            watcher.terminate()
            assert watcher.wait(60) == 0
        finally:
            watcher.kill()
    assert vault.explain("MAT-0001", "escrowPct").value == 20


def test_a_run_does_not_wait_for_a_log_handler_that_another_thread_is_using(vault):
    busy = logging.NullHandler()
    busy.lock = threading.RLock()
    vault.write({"a.md": "One."})
    with busy.lock:
        running = threading.Thread(
            target=index_vault, args=[Run(vault.locations)], kwargs={"embed": False}, daemon=True
        )
        running.start()
        running.join(90)
        assert not running.is_alive()
    assert vault.ids() == ["a.md"]
