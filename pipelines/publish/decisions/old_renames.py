"""Handing over to the decisions what only an earlier release's history knew: where their files have gone."""

from collections import defaultdict

from msgspec.structs import replace

from index_store.generation.writer import Writer
from index_store.stewardship.decisions import Decision, DecisionLog, has_fingerprints
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint
from pipelines.publish.history.values import History


def with_old_renames(log: DecisionLog, history: History, writer: Writer) -> DecisionLog:
    """Gives a fingerprint to each decision that a rename carried.

    Indexing never writes in the vault, so the history keeps these until the next `decide` adds them to the decisions.
    """
    if renames := history.old_renames():
        moves = _Moves(renames, writer)
        bare = (entry.decision for entry in log.recorded if not has_fingerprints(entry.decision))
        history.carry([found for found in map(moves.with_fingerprints, bare) if has_fingerprints(found)])
    carried = {decision.id: decision for decision in history.carried()}
    if not carried:
        return log
    recorded = [entry._replace(decision=carried.get(entry.decision.id, entry.decision)) for entry in log.recorded]
    return log._replace(recorded=recorded)


class _Moves:
    def __init__(self, renames: list[tuple[str, str, str]], writer: Writer) -> None:
        self._writer = writer
        self._documents = Documents(writer.connection)
        self._by_old_path = defaultdict(list)
        for at, old, new in renames:
            self._by_old_path[old].append((at, new))

    def with_fingerprints(self, decision: Decision) -> Decision:
        document = self._moved(decision.path, decision.at) if decision.entity_id == decision.path else None
        values = decision.value if isinstance(decision.value, list) else [decision.value]
        named = [value for value in (*values, *decision.candidates) if isinstance(value, str)]
        targets = {path: target for path in named if (target := self._moved(path, decision.at))}
        return replace(decision, document=document, targets=targets)

    def _moved(self, path: str, decided_at: str) -> Fingerprint | None:
        """The file that had this path at that time, if it has another today."""
        today = path
        since = decided_at[:23] + "Z"  # to the millisecond, as a generation's time is
        while later := next(((at, new) for at, new in self._by_old_path.get(today, ()) if at > since), None):
            since, today = later
        owner = self._writer.rows("SELECT entity_type FROM entity_notes WHERE path = ?", [today])
        return self._documents.fingerprint(owner[0][0], today) if owner and today != path else None
