"""Whether a field is still as a steward was shown it."""

from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.request import ExportedRequest
from ontovault.actions.exports import marks
from ontovault.actions.exports.wording import NONE_WORD
from recall.inspect.explain import Explanation, explain
from steward_reports.shown import field_versions, files_versions


class StaleDecision(BadUserInput):
    """The field has changed since the steward looked at it."""

    code = "STALE_DECISION"


def is_as_exported(
    snapshot: Snapshot, request: ExportedRequest, owner: EntityType, entity_id: str, name: str, *, needs_files: bool
) -> bool:
    """Whether the field `name` is as it was when its row was exported. With `needs_files`, the entity's files too."""
    held = request.held
    if not marks.records_versions(held):
        return _has_exported_value(explain(snapshot, f"{owner.name}:{entity_id}", None), name, held)
    if needs_files and not marks.had_files(held, files_versions(snapshot, owner.name, [entity_id])[entity_id]):
        return False
    versions = field_versions(snapshot, owner.name, [entity_id])[entity_id]
    return marks.had_field(held, name, versions.get(name))


def _has_exported_value(entity: Explanation, name: str, held: frozenset[str]) -> bool:
    """Whether a field still has its exported value, by a mark that records only cells, and not their columns."""
    digests_now = {}
    for field_name, field in entity.fields.items():
        if field.confidence:
            digests_now[field_name] = marks.digests_of(field_name, NONE_WORD if field.value is None else field.value)
    if held & digests_now.get(name, set()):
        return True
    asked = entity.fields.get(name)
    if asked and asked.confidence == "EXTRACTED" and asked.value is not None:
        return False
    # An export may leave such a field blank. This one did, if the other fields account for all its cells.
    return not held.difference({marks.NO_CELLS}, *digests_now.values())
