"""An entity's staged files taken together, as the slow methods see them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from extractors.resolution import Claim, Role, count_declared, roles
from index_store.cache import Cache
from index_store.sql import IN_LIST, json_list
from ontology_packs.names import digest
from pipelines.stages.encoding import decode_membership, decode_note
from pipelines.stages.extraction import extractions
from pipelines.stages.method import EntityFile, Method
from pipelines.stages.parsed import parsed_of


class StagedEntity(NamedTuple):
    type_name: str
    entity_id: str
    paths: list[str]
    input: str  # the hash of all that its files give an extractor


def staged_entities(
    cache: Cache, type_names: Collection[str], ids: Collection[str] | None = None
) -> Iterator[StagedEntity]:
    lists = {"type_name": type_names} | ({} if ids is None else {"entity_id": ids})
    wanted = " AND ".join(f"{column} {IN_LIST}" for column in lists)
    listed = f"SELECT type_name, entity_id, path, signature || input FROM {{}} WHERE input NOTNULL AND {wanted}"
    sql = f"{listed.format('files')} UNION ALL {listed.format('attached_files')} ORDER BY 1, 2, 3"
    for entity, group in groupby(cache.rows(sql, [*map(json_list, lists.values())] * 2), lambda row: row[:2]):
        files = {path: signature for *_, path, signature in group}
        yield StagedEntity(entity[0], entity[1], list(files), digest(*map("".join, files.items())))


def files_of(cache: Cache, entity: StagedEntity, methods: Sequence[Method]) -> list[EntityFile]:
    """The primary file first. Empty if the entity has changed meanwhile, since slow work holds no lock on the notes."""
    files = [file for file in cache.members(entity.paths) if (file.type_name, file.entity_id) == entity[:2]]
    parsed = parsed_of(cache, files)
    if digest(*(f"{file.path}{file.signature}{file.input}" for file in files)) != entity.input or not all(parsed):
        return []
    found = extractions(cache, None, methods, files)
    claims = [
        Claim(file.path, decode_membership(file.membership).inferred, count_declared(own.evidence))
        for file, own in zip(files, found, strict=True)
        if file.membership
    ]
    # An attachment is a member, unless it is the entity.
    role: dict[str, Role] = roles(claims) if claims else {entity.entity_id: "primary"}
    listed = [
        EntityFile(file, decode_note(note or b""), own.evidence, role.get(file.path, "member"))
        for file, note, own in zip(files, parsed, found, strict=True)
    ]
    return sorted(listed, key=lambda entry: entry.role != "primary")
