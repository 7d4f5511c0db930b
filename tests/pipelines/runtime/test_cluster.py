"""Local processes and a real Dask cluster give the index that one process gives."""

import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from ontology_packs.errors import OntovaultError
from pipelines.runtime.progress import Progress
from pipelines.runtime.runner import Runner
from pipelines.runtime.workers import Workers
from pipelines.stages.run import Run
from pipelines.update import index_vault, update_facts
from tests.support.generated_firm import write_firm
from tests.support.kills.checks import check_vectors
from tests.support.made_files import lines, pdf
from tests.support.pottery import PACK, pot, studio
from tests.support.processes import eventually, free_port
from tests.support.vaults import Vault


@pytest.fixture
def cluster(tmp_path):
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask_worker", address, "--nthreads", "1", "--no-nanny"]
    commands = [["dask_scheduler", "--port", str(port)], worker, worker]
    processes = [
        subprocess.Popen([sys.executable, "-m", f"distributed.cli.{name}", *rest, *local], cwd=tmp_path)
        for name, *rest in commands
    ]
    try:
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            yield address, processes[1:], client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_local_processes_equal_one_process(vault):
    write_firm(vault.root, 1300)
    vault.run("index", "--no-embed")
    alone = Vault(vault.folder / "one", vault.root)
    update_facts(Run(alone.locations, Runner(workers=Workers(processes=1)), direct=True))
    assert vault.content() == alone.content()


def test_a_cluster_equals_local_also_when_a_worker_is_killed(vault, cluster, monkeypatch):
    address, workers, client = cluster

    class KillsAWorker(Progress):
        @contextmanager
        def track(self, label, total):
            yield lambda amount: workers[0].kill() if label == "Reading notes" else None

    monkeypatch.setattr("pipelines.runtime.workers.BATCH_NOTES", 5)
    vault.write(studio(50) | {"Pots/a.pdf": pdf(lines(pot(300)[0]))})
    write_firm(vault.root, 100)
    packs = ["legal", vault.pack(PACK)]
    with closing(Workers(address)) as remote:
        assert index_vault(Run(vault.locations, Runner(KillsAWorker(), remote)), packs)["chunksEmbedded"] > 300
    eventually(lambda: len(client.nthreads()) == 1)
    [imported] = client.run(lambda: set(sys.modules)).values()
    assert {"onnxruntime", "sklearn", "pipelines.runtime.sandbox"} <= imported
    assert vault.explain("Pots/a.pdf", "fired").extraction_method == "learned"
    assert vault.content() == Vault(vault.folder / "local", vault.root).publish(packs=packs).content()
    check_vectors(vault.locations)


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("pipelines.runtime.workers._CONNECT_SECONDS", 1)
    with pytest.raises(OntovaultError, match="scheduler"):
        list(Workers(f"tcp://127.0.0.1:{free_port()}").map(str, [1], heavy=True))
