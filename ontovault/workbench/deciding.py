"""Deciding from a page, which may be older than the index, while the index may be older than the vault."""

from contextlib import suppress

from index_store.reads.freshness import changed_notes
from index_store.stewardship.decisions import Decision
from ontology_packs.errors import BadUserInput
from ontovault.actions.decisions.request import DecisionRequest
from ontovault.workbench.desk import Desk, FieldKey
from recall import Explanation
from recall.inspect.explain import FieldExplanation
from steward_reports.review import basis_of
from steward_reports.shown import files_versions


def files_of(entity: Explanation) -> list[str]:
    return list(dict.fromkeys([*entity.paths, *(entity.attachments or ())]))


def text_version(desk: Desk, entity: Explanation) -> str:
    with desk.memory.snapshot() as snapshot:
        return files_versions(snapshot, entity.entity_type, [entity.entity_id]).get(entity.entity_id, "")


def basis(field: FieldExplanation) -> str:
    return basis_of(field.evidence, [made.id for made in field.decisions or () if made.standing != "undone"])


def unpublished(desk: Desk) -> set[FieldKey]:
    """The fields that were decided here, and that the index still has as they were."""
    watcher = desk.service.watcher
    for key, ticket in list(desk.unpublished.items()):
        if watcher.has_answered(ticket) and not watcher.failure:
            desk.unpublished.pop(key, None)
    return set(desk.unpublished)


def decide(desk: Desk, request: DecisionRequest, by: str | None) -> Decision:
    """Returns when it is on disk, and publishing follows. After `StaleDecision` the index has the new evidence."""
    from ontovault.actions.decisions.checking import StaleDecision
    from ontovault.actions.decisions.recording import record_decisions

    with desk.memory.snapshot() as snapshot:
        changed = changed_notes(snapshot).keys() - {".ontovault/decisions"}  # which the check reads for itself
    is_current = not changed or desk.publish()
    entity = desk.memory.explain(request.entity_id, request.field)
    if not is_current and changed & set(files_of(entity)):
        raise StaleDecision(f"The text of {entity.entity_id} has changed since it was shown. Look at it again.")
    try:
        [decision] = record_decisions(desk.locations, [("", request)], by or desk.by)
    except StaleDecision:
        desk.publish()
        raise
    desk.made[decision.id] = decision
    desk.unpublished[decision.entity_type, decision.entity_id, decision.field] = desk.service.watcher.ask()
    return decision


def undo(desk: Desk, entity_id: str, field_name: str, decision_id: str, by: str | None) -> None:
    """Only that decision, and never a later one by someone else."""
    from ontovault.actions.decisions.checking import StaleDecision

    if not desk.publish():
        raise BadUserInput("Nothing was undone, since the index is busy. Try again when it has caught up.")
    [field] = desk.memory.explain(entity_id, field_name).fields.values()
    if [made.id for made in field.decisions or () if made.standing != "undone"][-1:] != [decision_id]:
        raise StaleDecision("That is no longer the last decision on this field. Look at it again.")
    decide(desk, DecisionRequest(entity_id=entity_id, field=field_name, undo=True, basis=basis(field)), by)
    with suppress(KeyError):
        del desk.made[decision_id]
    desk.publish()
