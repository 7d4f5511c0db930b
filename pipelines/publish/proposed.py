"""Turning agents' proposals into evidence. Each is grounded again, so it lasts only as long as its text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from extractors.evidence import Extraction
from extractors.llm.claims import AGENT, Claim, Ungrounded, not_found
from extractors.llm.question import askable, described
from index_store.disk.sql import IN_LIST, json_list
from index_store.generation.writer import Writer
from index_store.stores.cache import Cache, StagedFile
from index_store.stores.proposals import Proposal, Proposals
from ontology_packs.catalog import EntityType
from ontology_packs.fields import Field
from pipelines.stages.llm.entity_text import EntityText, file_hashes_of
from pipelines.stages.reading.encoding import add_pages

_Found = dict[str, Extraction]  # by path, the primary file first


def newly_proposed(proposals: Proposals, writer: Writer) -> set[tuple[str, str]]:
    """The type and id of each entity that a proposal since the last generation may be about."""
    new = proposals.since(writer.previous.proposals) if writer.previous else []
    if not new:
        return set()
    hashes = json_list({content for proposal in new for content in proposal.file_hashes.split()})
    sql = f"""WITH read AS MATERIALIZED (SELECT path FROM files WHERE hash {IN_LIST})
              SELECT entity_type, entity_id FROM read CROSS JOIN entity_notes USING (path) UNION
              SELECT entity_type, entity_id FROM read CROSS JOIN _attached USING (path)"""
    return {*writer.rows(sql, [hashes]), *((proposal.entity_type, proposal.entity_id) for proposal in new)}


def proposed_for(
    proposals: Proposals, cache: Cache, entity_type: EntityType, files: Mapping[str, Sequence[StagedFile]]
) -> dict[str, _Found]:
    """By entity, what its proposals give. `files` has each entity's files that have been read."""
    hashes = {entity_id: file_hashes_of(own) for entity_id, own in files.items()}
    by_id, by_files = defaultdict(list), defaultdict(list)
    for proposal in proposals.about(entity_type.name, hashes.keys(), hashes.values()):
        by_id[proposal.entity_id].append(proposal)
        by_files[proposal.file_hashes].append(proposal)
    return {
        entity_id: _found(entity_type, EntityText(cache, files[entity_id]), by_id[entity_id], by_files[content])
        for entity_id, content in hashes.items()
        if files[entity_id] and (by_id[entity_id] or by_files[content])
    }


def _found(entity_type: EntityType, text: EntityText, own: list[Proposal], of_same_files: list[Proposal]) -> _Found:
    """Those that were made under another id count for a field that has none of its own: the file was renamed."""
    found = {path: Extraction() for path in text.notes}
    current = [p for p in own if p.file_hashes == text.file_hashes or p.prose_hash == text.prose_hash]
    for field in askable(entity_type) if found else ():
        answers = [[p for p in group if p.question == described(field)] for group in (current, of_same_files)]
        _add(found, text, field, answers[0] or answers[1])
    for path, extraction in found.items():
        add_pages(extraction, text.notes[path])
    return found


def _add(found: _Found, text: EntityText, field: Field, proposals: list[Proposal]) -> None:
    """What one reader found outweighs that another found nothing."""
    grounded = []
    for claim in dict.fromkeys(Claim(p.value, p.quote) for p in proposals if p.value is not None):
        with suppress(Ungrounded):  # a newer reader sees the file otherwise, so it is to be read again
            grounded.append(text.evidence_for(field, claim))
    with_quote = [(path, evidence) for path, evidence in grounded if evidence.quote]
    for path, evidence in with_quote or grounded:
        found[path].evidence.append(evidence)
    if not with_quote and (unfound := [proposal for proposal in proposals if not proposal.quote]):
        share = max((proposal.share for proposal in unfound if proposal.share is not None), default=None)
        next(iter(found.values())).passed_over.append(not_found(field, AGENT, share))
