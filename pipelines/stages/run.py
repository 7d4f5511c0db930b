"""One run of a job. Only the list of stages sees it whole: each stage is handed the parts that it needs."""

from dataclasses import dataclass, field
from functools import cached_property

from index_store.disk.locations import Locations
from index_store.disk.settings import Settings, load_settings
from index_store.generation.snapshot import last_publication
from index_store.stewardship.decision_files import require_decision_folders
from index_store.vault.listing import Listing, list_vault
from ontology_packs.errors import BadUserInput
from pipelines.runtime.runner import Runner
from pipelines.stages import jobs
from pipelines.stages.recipe import Recipe


@dataclass(frozen=True)
class Run:
    """What was asked for. It reads the settings and lists the vault once; a copy made by `replace` does so afresh."""

    locations: Locations
    runner: Runner = field(default_factory=Runner)
    job: str = jobs.EVERYTHING
    run_id: str = ""
    rebuild: bool = False
    verify: bool = False  # read every file, whatever its size and times say
    retry: bool = True  # take up quick work that failed last time
    direct: bool = False  # take all work as small, and so start no Dagster run
    records_at_once: int = 100  # of the outbox, which repay loading Dagster
    llm: bool | None = None  # for this process, over the settings
    llm_key: str | None = field(default=None, repr=False)

    @cached_property
    def recipe(self) -> Recipe:
        return self.recipe_for(load_settings(self.locations))

    @cached_property
    def listing(self) -> Listing:
        """Ask for it only under the indexing lock, if it is to be staged."""
        return self.listing_for(self.recipe.settings)

    def recipe_for(self, settings: Settings) -> Recipe:
        return Recipe(settings, self.llm, self.llm_key)

    def listing_for(self, settings: Settings) -> Listing:
        """The vault's files. It refuses a vault or a folder of decisions whose drive seems not to be mounted."""
        listing = list_vault(self.locations, settings)
        require_decision_folders(self.locations, settings)
        if listing.notes or listing.attachments or self.rebuild:
            return listing
        last = last_publication(self.locations)
        indexed = last.notes if last else 0
        if last and settings.attachments:
            indexed += sum(last.attachments.values())
        if indexed:
            raise BadUserInput(
                f"The vault {self.locations.vault} has no readable notes, and its index has {indexed:,}. "
                "The index is kept, in case a drive is not mounted. If the vault is really empty, "
                "run `ontovault index --rebuild`."
            )
        return listing
