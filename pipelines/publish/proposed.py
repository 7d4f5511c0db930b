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
    with_these_files = set(writer.rows(sql, [hashes]))
    named = {(proposal.entity_type, proposal.entity_id) for proposal in new}
    return with_these_files | named


def proposed_for(
    proposals: Proposals, cache: Cache, entity_type: EntityType, files: Mapping[str, Sequence[StagedFile]]
) -> dict[str, _Found]:
    """What its proposals give each entity that has any, by id. `files` has each entity's files that have been read."""
    hashes = {entity_id: file_hashes_of(own) for entity_id, own in files.items()}
    by_id = defaultdict(list)
    by_files = defaultdict(list)
    for proposal in proposals.about(entity_type.name, hashes.keys(), hashes.values()):
        by_id[proposal.entity_id].append(proposal)
        by_files[proposal.file_hashes].append(proposal)
    found = {}
    for entity_id, file_hashes in hashes.items():
        own = by_id[entity_id]
        of_same_files = by_files[file_hashes]
        if files[entity_id] and (own or of_same_files):
            found[entity_id] = _found(entity_type, EntityText(cache, files[entity_id]), own, of_same_files)
    return found


def _found(entity_type: EntityType, text: EntityText, own: list[Proposal], of_same_files: list[Proposal]) -> _Found:
    """What proposals give each file of one entity.

    Those that were made under another id count for a field that has none of its own: the file was renamed.
    """
    found = {path: Extraction() for path in text.notes}
    if not found:
        return found
    current = [proposal for proposal in own if _is_about_this_text(proposal, text)]
    for field in askable(entity_type):
        _add(found, text, field, _answering(field, current) or _answering(field, of_same_files))
    for path, extraction in found.items():
        add_pages(extraction, text.notes[path])
    return found


def _is_about_this_text(proposal: Proposal, text: EntityText) -> bool:
    return proposal.file_hashes == text.file_hashes or proposal.prose_hash == text.prose_hash


def _answering(field: Field, proposals: list[Proposal]) -> list[Proposal]:
    """The proposals that were made for a field as it is described today."""
    question = described(field)
    return [proposal for proposal in proposals if proposal.question == question]


def _add(found: _Found, text: EntityText, field: Field, proposals: list[Proposal]) -> None:
    """Adds what a field's proposals give. What one reader found outweighs that another found nothing."""
    claims = [Claim(proposal.value, proposal.quote) for proposal in proposals if proposal.value is not None]
    grounded = []
    for claim in dict.fromkeys(claims):
        with suppress(Ungrounded):  # a newer reader sees the file otherwise, so it is to be read again
            grounded.append(text.evidence_for(field, claim))
    with_quote = [(path, evidence) for path, evidence in grounded if evidence.quote]
    for path, evidence in with_quote or grounded:
        found[path].evidence.append(evidence)
    found_nothing = [proposal for proposal in proposals if not proposal.quote]
    if found_nothing and not with_quote:
        share = max((proposal.share for proposal in found_nothing if proposal.share is not None), default=None)
        primary = next(iter(found.values()))
        primary.passed_over.append(not_found(field, AGENT, share))
