"""`ontovault index --watch`, in a process of its own."""

import time
from threading import Event

from tests.support.dagster_runs import escrow, instance_of, running
from tests.support.notes import matter
from tests.support.processes import eventually


def test_the_watcher_follows_saves_and_survives_a_failed_run(vault):
    pack = vault.pack({"objectTypes": {"pot": {"fields": {"cone": {"type": "number"}}}}})
    vault.write({"a.md": matter(1, escrow=12)})
    with running(vault, "index", "--watch", "--no-embed", "--pack", "legal", "--pack", pack):
        eventually(lambda: escrow(vault) == [12])
        with instance_of(vault) as instance:
            vault.write({".obsidian/workspace.json": "{}"})
            time.sleep(2)
            assert instance.get_runs_count() == 1
        vault.write({".a.tmp": matter(1, escrow=15)})
        (vault.root / ".a.tmp").replace(vault.root / "a.md")
        eventually(lambda: escrow(vault) == [15])
        sound = (vault.folder / "market.json").read_text()
        vault.pack("{")
        vault.write({f"burst/{number}.md": matter(number, escrow=1) for number in range(2, 60)})
        time.sleep(2)
        vault.pack(sound)
        eventually(lambda: len(vault.matters(limit=99).hits) == 59)


def test_the_watcher_publishes_and_records_while_the_llm_and_embedding_are_stuck(vault, endpoint):
    released = Event()

    def stuck(request):
        released.wait(90)
        return 400, {}

    endpoint.reply = stuck
    vault.write({"a.md": matter(1, "Text.", escrow=12)})
    embedding = ["--embedding-model", "m", "--embedding-url", endpoint.url]
    llm = ["--llm", "--llm-model", "m", "--llm-url", endpoint.url]
    with running(vault, "index", "--watch", *embedding, *llm):
        eventually(lambda: len(endpoint.requests) == 2)
        vault.write({"a.md": matter(1, "Text.", escrow=15)})
        eventually(lambda: escrow(vault) == [15])
        assert vault.query().freshness.pending_files == 1
        with instance_of(vault) as instance:
            eventually(lambda: instance.get_run_by_id(vault.json("status")["runId"]))
        released.set()
