"""The quotes that stewards have given for their values, which show how a field is worded."""

from collections import defaultdict
from contextlib import closing

from index_store.disk.locations import Locations
from index_store.generation.snapshot import Reader, Snapshot, last_publication

_MAX_QUOTES = 50  # of a field


def example_quotes(snapshot: Snapshot) -> dict[tuple[str, str], list[str]]:
    """The quotes of the active decisions, by type and field."""
    sql = """SELECT DISTINCT e.entity_type, e.field_name, quote FROM _decisions d
             CROSS JOIN field_evidence e USING (entity_type, entity_id, field_name)
             WHERE standing = 'active' AND method = 'steward' AND quote != '' ORDER BY 1, 2, 3"""
    quotes = defaultdict(list)
    for type_name, field_name, quote in snapshot.rows(sql):
        quotes[type_name, field_name].append(quote)
    return {key: found[:_MAX_QUOTES] for key, found in quotes.items()}


def published_quotes(locations: Locations) -> dict[tuple[str, str], list[str]]:
    """The example quotes of the last generation. There are none before the first."""
    if last_publication(locations) is None:
        return {}
    with closing(Reader(locations)) as reader, reader.snapshot() as snapshot:
        return example_quotes(snapshot)
