"""Deciding, and waiting until the decisions count."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import msgspec

from ontology_packs.errors import OntovaultError
from ontovault.decisions.recording import record_decisions
from ontovault.decisions.request import DecisionRequest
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
    with memory.snapshot() as snapshot:
        run = Run(snapshot.locations, Runner(Progress(say)), retry=False, direct=True)
    recorded = record_decisions(run.locations, requests, by, problems)
    try:
        with closing(run.runner.workers):
            update_facts(run)
    except OntovaultError as error:
        raise OntovaultError(f"The decision is recorded, and counts once `ontovault index` succeeds. {error}") from None
    about = {(decision.entity_id, decision.field) for decision in recorded}
    lapsed = [found for found in memory.audit(["stale_decision"]).findings if (found.entity_id, found.field) in about]
    return {
        "recorded": len(recorded),
        "decisions": msgspec.to_builtins(recorded),
        "warnings": [f"{finding.entity_id}: {finding.message}" for finding in lapsed],
    }
