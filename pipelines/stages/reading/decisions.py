"""The stage that reads the stewards' decisions."""

from msgspec import msgpack

from index_store.disk.locations import Locations
from index_store.disk.settings import Settings
from index_store.stewardship.decision_files import decisions_version
from index_store.stewardship.decisions import DecisionLog, read_decisions
from index_store.stores.cache import Cache, CachedResult, StageKey
from ontology_packs.names import digest
from pipelines.stages import versions
from pipelines.stages.outcome import Metadata

DECISIONS = StageKey("decisions", versions.DECISION_LOG.version)


def stage_decisions(locations: Locations, settings: Settings, cache: Cache) -> Metadata:
    """Reads the decisions' files into the cache, if they have changed."""
    version = decisions_version(locations, settings)
    state = cache.state(DECISIONS.name)
    if not state or state["input"] != version or state["version"] != DECISIONS.version:
        log = read_decisions(locations, settings)
        cache.save(DECISIONS, [CachedResult(version, True, msgpack.encode(log))])
        cache.keep_only(DECISIONS, [version])
        cache.set_data_version(DECISIONS, digest(*(entry.decision.id for entry in log.recorded)))
        counts = {"dagster/row_count": len(log.recorded), "unreadable lines": len(log.unreadable)}
        state = {"input": version, "version": DECISIONS.version, "counts": counts}
        cache.set_state(DECISIONS.name, state)
    return dict(state["counts"])


def staged_decisions(cache: Cache) -> tuple[str, DecisionLog] | None:
    """The version of the decisions' files, and the decisions, as the stage last read them. None until it has run."""
    state = cache.state(DECISIONS.name)
    if not state:
        return None
    version = state["input"]
    encoded = cache.results(DECISIONS, [version]).get(version)
    if encoded is None:
        return None
    return version, msgpack.decode(encoded, type=DecisionLog)
