"""What a round asks of each kind of work that it kills."""

import shutil
from abc import ABC, abstractmethod
from datetime import date

from tests.support.processes import COMMAND
from tests.support.vaults import Vault


class Scenario(ABC):
    """One kind of work on one index. A round calls `prepare`, `change` and the two checks, in that order."""

    name: str
    sign = "stages.db-wal"  # appears in the index when the work starts, so that few kills are spent on imports
    embed = False

    def __init__(self, vault, pack, draw):
        self.vault = vault
        self.pack = vault.pack(pack, "own.yaml")
        self.draw = draw

    def today(self):
        """The day that readers and runs take it to be."""
        return date.today().isoformat()

    def prepare(self):
        """Brings the index to the state from which the work starts."""
        self.finish()

    @abstractmethod
    def change(self):
        """Makes work due, and returns the command that does it."""

    @abstractmethod
    def check_interrupted(self, was_killed):
        """Checks what readers see when the command has ended."""

    @abstractmethod
    def check_finished(self):
        """Checks the index after the next run."""

    def finish(self):
        """Does all that is due, in this process."""
        self.vault.publish(packs=[self.pack], embed=self.embed)

    def rebuilt(self):
        """The content of an index that is made from nothing but the vault and the stored proposals."""
        fresh = Vault(self.vault.folder / "rebuilt", self.vault.root)
        shutil.rmtree(fresh.index, ignore_errors=True)
        fresh.index.mkdir(parents=True)
        for file in self.vault.index.glob("proposals.db*"):
            shutil.copy(file, fresh.index)
        return fresh.publish(packs=[self.pack]).content()

    def index_command(self, *flags, program=COMMAND):
        embed = "--embed" if self.embed else "--no-embed"
        return [*program, "index", *self.vault.places, "--pack", self.pack, embed, *flags]
