"""What must hold of an index, whichever work was killed."""

from index_store.search.ledger import open_ledger
from index_store.search.vectors import VectorTable

_ALL = 10_000


def served_fields(vault, schema):
    """The values that readers get, by entity. Inferred ones count."""
    hits = vault.query(schema=schema, confidenceMinimum="INFERRED", limit=_ALL).hits
    return {hit.entity_id: hit.fields for hit in hits}


def check_history(vault, schema, field, first_values):
    """Each change of a field starts where the last one ended, and the last gives today's value.

    `first_values` has the values at the start of the history, for the entities of which they are known.
    """
    last = dict(first_values)
    for entity_id, _, before, after, _ in vault.changes(field=field, limit=10**9):
        assert last.get(entity_id, before) == before, f"the history of {entity_id} has a gap"
        last[entity_id] = after
    for entity_id, fields in served_fields(vault, schema).items():
        if entity_id in last:
            assert last[entity_id] == fields.get(field), f"the history of {entity_id} is behind"


def check_vectors(locations):
    """There is one vector for each chunk, and no other."""
    with open_ledger(locations) as ledger:
        wanted = {key for (key,) in ledger.connection.execute("SELECT key FROM published.chunks")}
        stored = VectorTable(locations, ledger.model).keys(verify=True)
    assert sorted(stored) == sorted(wanted), "vectors differ from chunks"
