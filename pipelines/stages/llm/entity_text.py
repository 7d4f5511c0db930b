"""An entity's text as an agent reads it: what a proposal is checked against, when it is made and when published."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from extractors.evidence import Evidence
from extractors.llm.claims import AGENT, Claim, QuoteNotFound, evidence_for, prose_to_read
from extractors.machine_readable import NOTE_KEYS
from extractors.note import Note
from index_store.stores.cache import Cache, StagedFile
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.stages.reading.encoding import decode_note
from pipelines.stages.reading.parsed import parsed_of


def file_hashes_of(files: Iterable[StagedFile]) -> str:
    """The files' hashes as one string, which is the same whatever the files are called."""
    return " ".join(sorted(file.hash or "" for file in files))


class EntityText:
    def __init__(self, cache: Cache, files: Sequence[StagedFile]) -> None:
        """`files` are those of the entity that have been read, the primary one first."""
        self.file_hashes = file_hashes_of(files)
        self.notes: dict[str, Note] = {
            file.path: decode_note(parsed)
            for file, parsed in zip(files, parsed_of(cache, files), strict=True)
            if parsed
        }

    @cached_property
    def prose(self) -> dict[str, str]:
        return {path: prose_to_read(note) for path, note in self.notes.items()}

    @cached_property
    def prose_hash(self) -> str:
        """A hash of the files' prose, whatever their order and spacing."""
        texts = [" ".join(prose.split()) for prose in self.prose.values()]
        return digest(*sorted(text for text in texts if text))

    def paths_for(self, field: Field) -> list[str]:
        """The files that may give a field. Only the primary one gives the keys that any note might use for itself."""
        return list(self.notes)[:1] if field.name in NOTE_KEYS else list(self.notes)

    def evidence_for(self, field: Field, claim: Claim) -> tuple[str, Evidence]:
        """The path of the first file that has a claim's quote, and the claim as evidence. Raises `Ungrounded`."""
        *others, last = self.paths_for(field)
        for path in others:
            try:
                return path, evidence_for(field, claim, self.notes[path], self.prose[path], AGENT)
            except QuoteNotFound:
                continue
        return last, evidence_for(field, claim, self.notes[last], self.prose[last], AGENT)
