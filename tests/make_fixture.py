"""Adds an index of the current format to `fixtures/`, for every later release to open."""

import json
import shutil
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from index_store.disk.locations import locate
from index_store.generation.snapshot import FORMAT_VERSION
from ontovault.cli import cli
from pipelines.stages.run import Run
from pipelines.update import index_vault

ROOT = Path(__file__).parent.parent
FIELDS = {"shrinkage": {"type": "percent"}, "cone": {"type": "integer", "prose": {"anchors": ["cone"]}}}
PACK = {"objectTypes": {"pot": {"members": [{"folder": "Pots"}], "attachments": True, "fields": FIELDS}}}
ANSWER = {"shrinkage": {"quote": "lost 12% of its height", "value": "12%"}}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": json.dumps(ANSWER if b"shrinkage" in asked else {})}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"finish_reason": "stop", "message": message}]}).encode())


if __name__ == "__main__":
    target = ROOT / "tests" / "fixtures" / f"format-{FORMAT_VERSION}.tar.xz"
    if target.exists():
        sys.exit(f"{target.name} exists, and a released fixture is never remade.")
    with tempfile.TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        vault, pack = shutil.copytree(ROOT / "examples" / "firm", Path(folder, "vault")), Path(folder, "studio.json")
        (vault / "Pots").mkdir()
        (vault / "Pots" / "Bowl.md").write_text("The bowl lost 12% of its height in the kiln.\n")
        (vault / "Pots" / "Bowl.txt").write_text("Firing log\n\nThe cone was 6.\n")
        pack.write_text(json.dumps(PACK))
        options = {"llm": True, "llm_url": f"http://127.0.0.1:{server.server_port}/v1", "llm_model": "scripted"}
        run = Run(locate(vault, Path(folder, "index")))
        index_vault(run, ["legal", str(pack)], **options)
        for decision in (["MAT-1001", "nonCompeteMonths", "30"], ["MAT-1002", "dealValueUSD", "--none"]):
            places = ["--vault", str(vault), "--index", str(run.locations.index)]
            cli(["decide", *decision, "--by", "ada", "--why", "Amended", *places], standalone_mode=False)
        index_vault(run)
        shutil.rmtree(Path(folder, "index", "dagster"))  # Dagster migrates its own history
        shutil.make_archive(str(target).removesuffix(".tar.xz"), "xztar", folder)
