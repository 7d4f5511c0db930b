"""The packs and options that an index was built with, so that later commands need only the vault."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from index_store.disk.locations import Locations
from ontology_packs.errors import IndexUnavailable
from ontology_packs.sources import DEFAULT_PACK, PackSource, read_pack, with_bases

FORMAT_VERSION = 2
DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Settings:
    packs: dict[str, str] | None = None  # text by location; None until the user chooses
    base_packs: dict[str, str] = field(default_factory=dict)  # likewise, those that only `extends` brings in
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    follow_symlinks: bool = False
    attachments: bool = True
    decisions: list[str] = field(default_factory=list)  # folders beside the vault's own
    embed: bool = True
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    embedding_url: str | None = None
    llm: bool = False
    llm_fields: list[str] = field(default_factory=list)  # as Type.field: those that it reads even while it is off
    llm_whole: bool = False
    llm_simple: bool = False
    llm_url: str | None = None
    llm_model: str | None = None
    llm_max_calls: int = 500
    llm_concurrency: int = 4
    llm_timeout: float = 120.0
    llm_max_tokens: int = 2000

    def pack_sources(self) -> tuple[PackSource, ...]:
        """The chosen packs and those that they extend."""
        return with_bases(self.chosen_packs(), copies=self.base_packs)

    def chosen_packs(self) -> tuple[PackSource, ...]:
        """Each pack as it is now. The stored copy stands in for a file that is gone."""
        if self.packs is None:
            return (read_pack(DEFAULT_PACK),)
        return tuple(
            PackSource(location, text) if self.is_gone(location) else read_pack(location)
            for location, text in self.packs.items()
        )

    @staticmethod
    def is_gone(location: str) -> bool:
        return os.path.isabs(location) and not os.path.exists(location)

    def changed(self, **changes: Any) -> "Settings":
        """With the changes that are not None, and with the packs' stored copies brought up to date."""
        settings = replace(self, **{key: value for key, value in changes.items() if value is not None})
        return settings if settings.packs is None else settings.with_packs(settings.chosen_packs())

    def with_packs(self, chosen: tuple[PackSource, ...]) -> "Settings":
        sources = with_bases(chosen, copies=(self.packs or {}) | self.base_packs)
        bases = dict(source for source in sources if source not in chosen)
        return replace(self, packs=dict(chosen) or None, base_packs=bases)


def load_settings(locations: Locations) -> Settings:
    try:
        stored = json.loads(locations.settings.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise IndexUnavailable(f"The index {locations.index} is from a newer release. Upgrade ontovault.")
        return Settings(**stored["settings"])
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise IndexUnavailable(
            f"{locations.settings} cannot be read ({error}). Delete it, and run `ontovault index` with your options."
        ) from None


def save_settings(locations: Locations, settings: Settings) -> None:
    from index_store.disk.files import write_atomically

    stored = {"format_version": FORMAT_VERSION, "vault": str(locations.vault), "settings": asdict(settings)}
    data = json.dumps(stored, indent=1).encode()
    if not locations.settings.exists() or locations.settings.read_bytes() != data:
        write_atomically(locations.settings, data)
