"""Telling an undo from the other decisions in the history, which gives both the cause `decision`."""

from index_store.generation.snapshot import Snapshot


def is_undo(snapshot: Snapshot, entity_type: str, entity_id: str, field: str, at: str) -> bool:
    """Whether the field's last decision up to that time took another one back."""
    sql = """SELECT record ->> 'action' FROM _decisions WHERE entity_type = ? AND entity_id = ? AND field_name = ?
             AND julianday(record ->> 'at') <= julianday(?) ORDER BY position DESC"""
    return bool(snapshot.one(sql, [entity_type, entity_id, field, at]) == "undo")
