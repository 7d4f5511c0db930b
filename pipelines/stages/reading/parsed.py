"""Parsed notes and attachments in the cache."""

from collections.abc import Callable, Sequence

from index_store.stores.cache import Cache, StagedFile, StageKey
from pipelines.stages import versions

NOTES = StageKey("vault_notes", versions.PARSER.version)
ATTACHMENTS = StageKey("vault_attachments", versions.READERS.version)

ReadFile = Callable[[str], bytes]  # from a path in the vault. It raises `OSError`


def parsed_of(cache: Cache, files: Sequence[StagedFile]) -> list[bytes | None]:
    """The encoded `Note` of each file, if it has been read."""
    notes = cache.results(NOTES, (file.hash for file in files if file.is_parsed_note))
    attachments = cache.results(ATTACHMENTS, (file.hash for file in files if file.parsed_hash))
    return [(attachments if file.is_attachment else notes).get(file.hash or "") for file in files]
