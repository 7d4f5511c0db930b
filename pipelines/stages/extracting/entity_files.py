"""An entity's staged files taken together, as the slow methods see them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from extractors.resolution import IdClaim, Role, count_declared, roles
from index_store.disk.sql import IN_LIST, json_list
from index_store.stores.cache import Cache
from ontology_packs.catalog import Catalog
from ontology_packs.names import digest
from pipelines.stages.extracting.declaration import EntityFile, Method, StagedEntity
from pipelines.stages.extracting.quick import extractions
from pipelines.stages.reading.encoding import decode_membership, decode_note
from pipelines.stages.reading.parsed import parsed_of

_OF_ENTITIES = f"text_hash NOTNULL AND type_name = ? AND entity_id {IN_LIST}"
_FILES_OF_ENTITIES = f"""
SELECT entity_id, path, text_hash, membership, publish_key FROM files WHERE {_OF_ENTITIES} UNION ALL
SELECT entity_id, path, text_hash, x'', publish_key || type_version FROM attached_files WHERE {_OF_ENTITIES}
ORDER BY 1, 2"""


def staged_entities(cache: Cache, type_name: str, ids: Collection[str]) -> Iterator[StagedEntity]:
    """Those of them that have a file whose text is read."""
    rows = cache.rows(_FILES_OF_ENTITIES, [type_name, json_list(ids)] * 2)
    for entity_id, group in groupby(rows, lambda row: row[0]):
        files = list(group)
        text_key = digest(*(part for _, path, text, membership, _ in files for part in (path, text, membership)))
        state_key = digest(text_key, *(publish_key for *_, publish_key in files))
        yield StagedEntity(type_name, entity_id, [path for _, path, *_ in files], text_key, state_key)


def is_unchanged(cache: Cache, entity: StagedEntity) -> bool:
    """Slow work holds no lock on the notes, so an entity may change under it."""
    return list(staged_entities(cache, entity.type_name, [entity.entity_id])) == [entity]


def files_of(cache: Cache, catalog: Catalog, entity: StagedEntity, methods: Sequence[Method]) -> list[EntityFile]:
    """Its notes, and then its attachments. Empty if the entity has changed meanwhile."""
    files = [file for file in cache.members(entity.paths) if (file.type_name, file.entity_id) == entity[:2]]
    parsed = parsed_of(cache, files)
    found = extractions(cache, catalog, methods, files)
    if not (all(parsed) and is_unchanged(cache, entity)):
        return []
    claims = [
        IdClaim(file.path, decode_membership(file.membership).inferred, count_declared(own.evidence))
        for file, own in zip(files, found, strict=True)
        if file.membership
    ]
    # An attachment is a member, unless it is the entity.
    role: dict[str, Role] = roles(claims) if claims else {entity.entity_id: "primary"}
    listed = [
        EntityFile(file, decode_note(note or b""), own.evidence, role.get(file.path, "member"))
        for file, note, own in zip(files, parsed, found, strict=True)
    ]
    return sorted(listed, key=lambda entry: entry.file.is_attachment)
