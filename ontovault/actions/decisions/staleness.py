"""Whether a field is still as a steward was shown it."""

from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.request import DecisionRequest, ExportedRequest
from ontovault.actions.exports import marks
from ontovault.actions.exports.wording import NONE_WORD
from recall.inspect.explain import Explanation, explain
from steward_reports.shown import field_versions, files_versions


class StaleDecision(BadUserInput):
    """The field has changed since the steward looked at it."""

    code = "STALE_DECISION"


def rests_on_files(request: DecisionRequest, *, is_path_id: bool, has_candidates: bool) -> bool:
    """None is said of one text. And where the id is a path, only candidates show that it is the same document."""
    return request.none or (is_path_id and not has_candidates)


def is_as_exported(
    snapshot: Snapshot, request: ExportedRequest, owner: EntityType, entity_id: str, name: str, *, needs_files: bool
) -> bool:
    held = request.held
    if not marks.records_what_was_behind(held):
        return _has_exported_value(explain(snapshot, f"{owner.name}:{entity_id}", None), name, held)
    if needs_files and not marks.had_files(held, files_versions(snapshot, owner.name, [entity_id])[entity_id]):
        return False
    return marks.had_field(held, name, field_versions(snapshot, owner.name, [entity_id])[entity_id].get(name))


def _has_exported_value(entity: Explanation, name: str, held: frozenset[str]) -> bool:
    """For a mark that records only the cells, and not which column each was in."""
    now = {
        key: marks.digests_of(key, NONE_WORD if field.value is None else field.value)
        for key, field in entity.fields.items()
        if field.confidence
    }
    if held & now.get(name, set()):
        return True
    if name in now and entity.fields[name].confidence == "EXTRACTED" and entity.fields[name].value is not None:
        return False
    # An export may leave such a field blank. This one did, if the other fields account for all its cells.
    return not held.difference({""}, *now.values())
