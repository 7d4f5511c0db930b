"""Deciding, and waiting until the decisions count."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import msgspec

from index_store.stewardship.name_answers import NameAction, NameAnswer
from ontology_packs.errors import OntovaultError
from ontovault.actions.decisions.names import record_name_answer
from ontovault.actions.decisions.recording import record_decisions
from ontovault.actions.decisions.request import DecisionRequest
from pipelines.runtime.progress import Progress
from pipelines.runtime.runner import Runner
from pipelines.stages.run import Run
from pipelines.update import update_facts
from recall import Recall


def settle(
    memory: Recall,
    requests: Sequence[tuple[str, DecisionRequest]],
    by: str | None,
    say: Callable[[str], None],
    problems: Sequence[str] = (),
) -> dict[str, Any]:
    """Records the decisions, and publishes them in one generation."""
    run = _run_of(memory, say)
    recorded = record_decisions(run.locations, requests, by, problems)
    _publish(run)
    about = {(decision.entity_id, decision.field) for decision in recorded}
    lapsed = [found for found in memory.audit(["stale_decision"]).findings if (found.entity_id, found.field) in about]
    return {
        "recorded": len(recorded),
        "decisions": msgspec.to_builtins(recorded),
        "warnings": [f"{finding.entity_id}: {finding.message}" for finding in lapsed],
    }


def settle_names(
    memory: Recall,
    names: tuple[str, str],
    action: NameAction,
    by: str | None,
    say: Callable[[str], None],
    why: str | None = None,
) -> NameAnswer:
    """Records an answer on two names, and publishes it."""
    run = _run_of(memory, say)
    answer = record_name_answer(run.locations, names, action, by, why)
    _publish(run)
    return answer


def _run_of(memory: Recall, say: Callable[[str], None]) -> Run:
    with memory.snapshot() as snapshot:
        return Run(snapshot.locations, Runner(Progress(say)), retry=False, direct=True)


def _publish(run: Run) -> None:
    try:
        with closing(run.runner.workers):
            update_facts(run)
    except OntovaultError as error:
        raise OntovaultError(f"The decision is recorded, and counts once `ontovault index` succeeds. {error}") from None
