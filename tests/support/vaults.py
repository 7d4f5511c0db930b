"""A vault to test with, and short forms of its answers."""

import json
import subprocess

from index_store.disk.locations import locate
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.actions.decisions.settling import settle
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import Recall
from tests.support.index_content import content_of
from tests.support.processes import COMMAND


class Vault:
    """A folder of notes and its index. The methods that change it return it, so that calls can be chained."""

    def __init__(self, folder, root=None):
        self.folder = folder
        self.root = root or folder / "vault"
        self.index = folder / "index"
        self.root.mkdir(parents=True, exist_ok=True)
        self.locations = locate(self.root, self.index)
        self.places = ["--vault", str(self.root), "--index", str(self.index)]

    def write(self, notes):
        """Saves text or bytes by path, without indexing."""
        for path, content in notes.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def pack(self, document, name="market.json"):
        """Saves a pack beside the vault, and gives its path."""
        file = self.folder / name
        file.write_text(document if isinstance(document, str) else json.dumps(document))
        return str(file)

    def publish(self, notes=None, embed=False, **options):
        """`ontovault index`, with all work taken as a small update is: without the seconds that Dagster takes to start."""
        self.write(notes or {})
        self.report = index_vault(Run(self.locations, direct=True), embed=embed, **options)
        self.parsed = self.report["notesParsed"]
        return self

    def embed(self):
        """Indexes with vectors, and gives the number of chunks that were embedded."""
        return self.publish(embed=True).report["chunksEmbedded"]

    def decide(self, entity_id, field, value=None, **asked):
        """`ontovault decide`, in this process."""
        request = DecisionRequest(entity_id=entity_id, field=field, value=value, **asked)
        with self.open() as memory:
            return settle(memory, [("", request)], "ada", print)

    def review(self, *arguments, **options):
        with self.open() as memory:
            return [(item.entity_id, item.field, item.reason) for item in memory.review(*arguments, **options).items]

    def changes(self, *arguments, **options):
        with self.open() as memory:
            changes = memory.changes(*arguments, **options).changes
        return [(change.entity_id, change.field, change.before, change.after, change.cause) for change in changes]

    def open(self):
        return Recall.open(self.root, index=self.index)

    def query(self, conditions=(), **request):
        with self.open() as memory:
            return memory.query(request, conditions=conditions)

    def ids(self, conditions=(), **request):
        return [hit.entity_id for hit in self.query(conditions, **request).hits]

    def matters(self, filters=None, **request):
        return self.query(schema="legal.Matter", filters=filters or {}, **request)

    def explain(self, entity_id, field):
        with self.open() as memory:
            return memory.explain(entity_id, field).fields[field]

    def findings(self, *kinds):
        with self.open() as memory:
            return memory.audit(kinds).findings

    def content(self):
        return content_of(self.index)

    def run(self, *arguments, status=0, **options):
        """Runs a command in a process of its own. It must end with this status, and without a traceback."""
        command = [*COMMAND, *map(str, arguments), *self.places]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


def undecided(result):
    return [(entity.entity_id, entity.field, entity.reason) for entity in result.undecided.entities]


def ids(result):
    return [hit.entity_id for hit in result.hits]


def recorded_decisions(vault, entity_id):
    """The lines about an entity in the vault's files of decisions."""
    files = vault.root.glob(".ontovault/decisions/*")
    decisions = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return [decision for decision in decisions if decision["entityId"] == entity_id]
