"""Deciding from a page, which may be older than the index, while the index may be older than the vault."""

from index_store.reads.freshness import DECISIONS_PATH, changed_notes
from index_store.stewardship.decisions import Decision
from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.workbench.shared_state import FieldKey, SharedState
from recall import Explanation
from recall.inspect.explain import FieldExplanation
from steward_reports.review import basis_of
from steward_reports.shown import files_versions


def files_of(entity: Explanation) -> list[str]:
    return list(dict.fromkeys([*entity.paths, *(entity.attachments or ())]))


def text_version(shared: SharedState, entity: Explanation) -> str:
    """A version of the entity's files, by which a form says which text it showed."""
    with shared.memory.snapshot() as snapshot:
        return files_versions(snapshot, entity.entity_type, [entity.entity_id]).get(entity.entity_id, "")


def basis(field: FieldExplanation) -> str:
    """A version of the field's candidates and decisions, by which a form says what it showed."""
    return basis_of(field.evidence, _ids_not_undone(field))


def _ids_not_undone(field: FieldExplanation) -> list[str]:
    return [decision.id for decision in field.decisions or () if decision.standing != "undone"]


def unpublished(shared: SharedState) -> set[FieldKey]:
    """The fields that were decided here, and that the index still has as they were."""
    watcher = shared.service.watcher
    for key, ticket in list(shared.unpublished.items()):
        if watcher.has_answered(ticket) and not watcher.failure:
            shared.unpublished.pop(key, None)
    return set(shared.unpublished)


def decide(shared: SharedState, request: DecisionRequest, by: str | None) -> Decision:
    """Records a decision, and returns once it is on disk.

    Publishing follows in the background. After `StaleDecision` the index has the new evidence.
    """
    from ontovault.actions.decisions.recording import record_decisions
    from ontovault.actions.decisions.staleness import StaleDecision

    with shared.memory.snapshot() as snapshot:
        changed = changed_notes(snapshot).keys() - {DECISIONS_PATH}  # which the check reads for itself
    is_current = not changed or shared.publish()
    entity = shared.memory.explain(request.entity_id, request.field)
    if not is_current and changed & set(files_of(entity)):
        raise StaleDecision(f"The text of {entity.entity_id} has changed since it was shown. Look at it again.")
    try:
        [decision] = record_decisions(shared.locations, [("", request)], by or shared.by)
    except StaleDecision:
        shared.publish()
        raise
    shared.decisions[decision.id] = decision
    shared.unpublished[decision.entity_type, decision.entity_id, decision.field] = shared.service.watcher.ask()
    return decision


def undo(shared: SharedState, entity_id: str, field_name: str, decision_id: str, by: str | None) -> None:
    """Takes back that very decision, and never a later one by someone else."""
    from ontovault.actions.decisions.staleness import StaleDecision

    if not shared.publish():
        raise BadUserInput("Nothing was undone, since the index is busy. Try again when it has caught up.")
    [field] = shared.memory.explain(entity_id, field_name).fields.values()
    standing = _ids_not_undone(field)
    if not standing or standing[-1] != decision_id:
        raise StaleDecision("That is no longer the last decision on this field. Look at it again.")
    decide(shared, DecisionRequest(entity_id=entity_id, field=field_name, undo=True, basis=basis(field)), by)
    shared.decisions.pop(decision_id, None)
    shared.publish()
