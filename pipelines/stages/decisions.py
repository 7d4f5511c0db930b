"""The stage that reads the stewards' decisions."""

from msgspec import msgpack

from index_store.cache import Cache, Result, StageKey, open_cache
from index_store.decision_files import decisions_version
from index_store.decisions import DecisionLog, read_decisions
from index_store.locks import Lock, locked
from ontology_packs.names import digest
from pipelines.stages.inputs import Inputs, Outcome
from pipelines.stages.versions import source_version

DECISIONS = StageKey("decisions", source_version(__name__))


def stage_decisions(inputs: Inputs) -> Outcome:
    with locked(inputs.locations, Lock.INDEXING), open_cache(inputs.locations) as cache:
        version, state = decisions_version(inputs.locations, inputs.settings), cache.state(DECISIONS.name)
        if not (state and (state["input"], state["version"]) == (version, DECISIONS.version)):
            log = read_decisions(inputs.locations, inputs.settings)
            content = digest(*(entry.decision.id for entry in log.recorded))
            outcome = Outcome(
                content, {"dagster/row_count": len(log.recorded), "unreadable lines": len(log.unreadable)}
            )
            cache.save(DECISIONS, [Result(version, True, msgpack.encode(log))])
            cache.keep_only(DECISIONS, [version])
            cache.set_state(
                DECISIONS.name, state := {"input": version, "version": DECISIONS.version, "outcome": outcome}
            )
        return Outcome(*state["outcome"])


def staged_decisions(cache: Cache) -> tuple[str, DecisionLog] | None:
    """With the version of their files. None until the stage has run."""
    state = cache.state(DECISIONS.name)
    for version, encoded in cache.results(DECISIONS, [state["input"]]).items() if state else ():
        return version, msgpack.decode(encoded, type=DecisionLog)
    return None
