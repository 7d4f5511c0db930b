"""Adds an index of the current format to `fixtures/`, for every later release to open, and a record of the surface.

Each kind of data that a user can store is in it. tests/release/test_released_formats.py says what must come out.
"""

import json
import shutil
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from graphql import print_schema

from index_store.generation.snapshot import FORMAT_VERSION
from ontovault.actions.reading.shapes import ProposalRequest
from ontovault.serving import graphql_schema
from ontovault.serving.service import Service
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.notes import note
from tests.support.paths import ROOT
from tests.support.surface import surface
from tests.support.vaults import Vault

FIXTURES = ROOT / "tests" / "fixtures"
POT = {
    "members": [{"folder": "Pots"}],
    "attachments": True,
    "fields": {"shrinkage": {"type": "percent"}, "cone": {"type": "integer", "prose": {"anchors": ["cone"]}}},
}
ORDER = {
    "members": [{"folder": "Orders"}],
    "amendments": {"of": "revises", "from": "issued"},
    "fields": {
        "issued": {"type": "date"},
        "revises": {"type": "reference", "to": "order"},
        "supplier": {"type": "name"},
        "carrier": {"type": "text"},
        "pallets": {"type": "integer", "prose": {"anchors": ["pallet count"]}},
        "net": {"type": "integer"},
        "gross": {"type": "integer", "formula": "net * 2"},
        "ageDays": {"type": "integer", "formula": "(today() - issued).days"},
    },
}
FILES = {
    "Pots/Bowl.md": "The bowl lost 12% of its height in the kiln.\n",
    "Pots/Bowl.txt": "Firing log\n\nThe cone was 6.\n",
    "Orders/Sand.md": note(
        "The pallet count is 4.\n\nIt comes with Ostby Freight.\n",
        supplier="Northwind Traders",
        issued="2020-01-10",
        net=100,
    ),
    "Orders/Lime.md": note("The pallet count is 7.\n", supplier="Northwind Trading"),
    "Orders/More sand.md": note(revises='"[[Sand]]"', issued="2020-02-01", net=150),
}
SHRINKAGE = {"quote": "lost 12% of its height", "value": "12%"}
PROPOSAL = {"entityId": "Orders/Sand.md", "field": "carrier", "value": "Ostby Freight", "quote": "with Ostby Freight"}


class ScriptedModel(BaseHTTPRequestHandler):
    """An LLM that finds the bowl's shrinkage, and nothing else."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = dict.fromkeys(request["response_format"]["json_schema"]["schema"]["properties"])
        if "shrinkage" in answer:
            answer["shrinkage"] = SHRINKAGE
        message = {"role": "assistant", "content": json.dumps(answer)}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"finish_reason": "stop", "message": message}]}).encode())

    def log_message(self, *arguments):
        """Quiet."""


def build(folder, llm_url):
    """Fills the folder with a vault, its pack and its index."""
    shutil.copytree(ROOT / "examples" / "firm", folder / "vault", ignore=shutil.ignore_patterns(".ontovault"))
    vault = Vault(folder).write(FILES)
    pack = vault.pack({"objectTypes": {"pot": POT, "order": ORDER}}, "studio.json")
    index_vault(Run(vault.locations), ["legal", pack], llm=True, llm_url=llm_url, llm_model="scripted")

    vault.decide("MAT-1001", "nonCompeteMonths", 30, why="Amended")
    vault.decide("MAT-1002", "dealValueUSD", none=True, why="Amended")
    vault.run("decide", "--same", "Northwind Traders", "Northwind Trading", "--by", "ada")

    vault.review(field="pallets", sample=4)  # a spot check: one value is right, one wrong, and one rightly missing
    vault.decide("Orders/Sand.md", "pallets", 4)
    vault.decide("Orders/Lime.md", "pallets", 8)
    vault.decide("Orders/More sand.md", "pallets", none=True)

    service = Service(vault.locations, print, allow_proposals=True)
    request = ProposalRequest.model_validate({"schema": "studio.order", "proposals": [PROPOSAL]})
    outcome = service.reader.propose(request)
    service.memory.close()
    assert outcome.accepted == 1, outcome

    report = index_vault(Run(vault.locations))
    assert report["pendingFiles"] == report["pendingChunks"] == 0, report
    shutil.rmtree(vault.index / "dagster")  # Dagster migrates its own history


def main():
    archive = FIXTURES / f"format-{FORMAT_VERSION}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive.name} exists, and a released fixture is never remade.")
    with tempfile.TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        build(Path(folder), f"http://127.0.0.1:{server.server_port}/v1")
        shutil.make_archive(str(archive).removesuffix(".tar.xz"), "xztar", folder)
    (FIXTURES / f"surface-{FORMAT_VERSION}.txt").write_text("\n".join(surface()) + "\n", encoding="utf-8")
    sdl = print_schema(graphql_schema.schema())
    (FIXTURES / f"schema-{FORMAT_VERSION}.graphql").write_text(sdl + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
