"""Killing `index` and `decide` on a law firm's vault. The scenarios share it, so each meets the others' changes."""

import json
import re
import shutil
from contextlib import suppress

from index_store.disk.settings import Settings
from index_store.stewardship.decisions import read_decisions
from recall import IndexMissing
from tests.support.generated_firm import clients_among, matter_path, matter_text, write_firm
from tests.support.kills.checks import check_history, check_vectors, served_fields
from tests.support.kills.scenario import Scenario
from tests.support.processes import COMMAND
from tests.support.vaults import Vault

NOTES = 100
_NEW_ATTACHMENTS = 10
_SCHEMA = "legal.Matter"
_PACK = "extends: legal\nobjectTypes: {Matter: {attachments: true}}"
_LEARNING_PACK = "extends: legal\nobjectTypes: {Matter: {attachments: true, fields: {escrowPct: {learn: true}}}}"


class LaterRun(Scenario):
    name = "a later run"
    index_folder = "shared index"
    pack_text = _PACK
    flags = ()
    rewritten_notes = 1

    def __init__(self, scratch, draw):
        root = scratch / "firm"
        if not root.exists():
            write_firm(root, NOTES, draw.randrange(10**6))
        folder = scratch / self.index_folder
        folder.mkdir(exist_ok=True)
        super().__init__(Vault(folder, root), self.pack_text, draw)

    def change(self):
        """Rewrites some matters and deletes one. All get the same new hours, so that a mixed generation would show."""
        for number in self.draw.sample(range(NOTES), self.rewritten_notes):
            text = matter_text(number, clients_among(NOTES), self.draw.random())
            self.vault.write({matter_path(number): text})
        deleted = self.vault.root / matter_path(self.draw.randrange(NOTES))
        deleted.unlink(missing_ok=True)
        hours = self.draw.randrange(10**6)
        for file in self._matter_files():
            opening, *rest = [line for line in file.read_text().split("\n") if not line.startswith("total_hours")]
            file.write_text("\n".join([opening, f"total_hours: {hours}", *rest]))
        return self.index_command(*self.flags)

    def check_interrupted(self, was_killed):
        hours = {fields.get("totalHours") for fields in served_fields(self.vault, _SCHEMA).values()}
        assert len(hours) == 1, "a mixed generation"
        assert self.vault.query(query="pension liabilities").hits, "search finds nothing"

    def check_finished(self):
        check_history(self.vault, _SCHEMA, "totalHours", first_values={})

    def _matter_files(self):
        return sorted(self.vault.root.glob("Matters/*/*.md"))


class FirstRun(LaterRun):
    name = "a first run"
    index_folder = "first run"
    sign = "settings.json"

    def prepare(self):
        shutil.rmtree(self.vault.index, ignore_errors=True)

    def check_interrupted(self, was_killed):
        with suppress(IndexMissing):
            super().check_interrupted(was_killed)


class Rebuild(LaterRun):
    name = "a rebuild"
    flags = ("--rebuild",)


class NewAttachments(LaterRun):
    name = "a run with new attachments"

    def change(self):
        for number in self.draw.sample(range(NOTES), _NEW_ATTACHMENTS):
            path = matter_path(number).removesuffix(".md") + ".txt"
            self.vault.write({path: f"The escrow lasts {self.draw.randrange(2, 99)} months."})
        return super().change()


class Training(LaterRun):
    name = "training"
    index_folder = "training"
    pack_text = _LEARNING_PACK
    sign = "training.lock"


class Embedding(LaterRun):
    name = "embedding"
    index_folder = "embedding"
    sign = "embedding.lock"
    embed = True
    rewritten_notes = 25

    def check_finished(self):
        super().check_finished()
        check_vectors(self.vault.locations)


class Deciding(LaterRun):
    name = "deciding"
    sign = "deciding.lock"

    def change(self):
        """Decides a value of every matter, in one command."""
        billed = self.draw.randrange(10**6)
        ids = [re.search(r"MAT-\d+", file.read_text())[0] for file in self._matter_files()]
        lines = [json.dumps({"entityId": entity_id, "field": "totalBilledUSD", "value": billed}) for entity_id in ids]
        file = self.vault.folder / "decisions.jsonl"
        file.write_text("\n".join(lines) + "\n")
        self._count_before = self._count_decisions()
        self._asked = len(lines)
        return [*COMMAND, "decide", *self.vault.places, "--from", str(file)]

    def check_interrupted(self, was_killed):
        super().check_interrupted(was_killed)
        added = self._count_decisions() - self._count_before
        assert added == self._asked or (was_killed and not added), "decisions were lost, or written in part"

    def _count_decisions(self):
        return len(read_decisions(self.vault.locations, Settings()).recorded)
