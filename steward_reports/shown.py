"""What a steward is shown of an entity, as versions by which a decision can tell that it has changed since."""

from collections import defaultdict
from collections.abc import Collection

from index_store.disk.sql import json_list
from index_store.generation.snapshot import Snapshot
from ontology_packs.confidence import STEWARD
from ontology_packs.names import digest

_OF_ENTITIES = "entity_type = ?1 AND entity_id IN (SELECT value FROM json_each(?2))"


def files_versions(snapshot: Snapshot, type_name: str, ids: Collection[str]) -> dict[str, str]:
    """By entity, the version of its files' content."""
    sql = f"""SELECT entity_id, coalesce(hash, '') FROM (
                  SELECT entity_id, path FROM _members WHERE {_OF_ENTITIES}
                  UNION SELECT entity_id, path FROM _attached WHERE {_OF_ENTITIES}
              ) CROSS JOIN files USING (path)"""
    hashes = defaultdict(list)
    for entity_id, content in snapshot.rows(sql, [type_name, json_list(ids)]):
        hashes[entity_id].append(content)
    return {entity_id: digest(*sorted(own_hashes)) for entity_id, own_hashes in hashes.items()}


def field_versions(snapshot: Snapshot, type_name: str, ids: Collection[str]) -> dict[str, dict[str, str]]:
    """By entity and field, the version of its candidates and decisions. A field that has neither is left out."""
    sql = f"""SELECT entity_id, field_name, quote(coalesce(value, words)) FROM field_evidence
              WHERE {_OF_ENTITIES} AND method != ?3 AND score ISNULL
              UNION SELECT entity_id, field_name, id FROM _decisions WHERE {_OF_ENTITIES} AND standing = 'active'
              ORDER BY 1, 2, 3"""
    parts = defaultdict(list)
    for entity_id, name, part in snapshot.rows(sql, [type_name, json_list(ids), STEWARD]):
        parts[entity_id, name].append(part)
    versions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (entity_id, name), own_parts in parts.items():
        versions[entity_id][name] = digest(*own_parts)
    return versions
