"""Handing over to the decisions what only an earlier release's history knew: where their files have gone."""

from collections import defaultdict

from msgspec.structs import replace

from index_store.generation.writer import Writer
from index_store.stewardship.decisions import Decision, DecisionLog, has_fingerprints
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint
from pipelines.publish.history.values import History

_TO_THE_MILLISECOND = len("2030-01-30T12:00:00.000")


def with_old_renames(log: DecisionLog, history: History, writer: Writer) -> DecisionLog:
    """The log, with a fingerprint for each decision whose file an earlier release saw renamed.

    Indexing never writes in the vault, so the history keeps these until the next `decide` adds them to the decisions.
    """
    if renames := history.old_renames():
        moves = _Moves(renames, writer)
        bare = [entry.decision for entry in log.recorded if not has_fingerprints(entry.decision)]
        followed = [moves.with_fingerprints(decision) for decision in bare]
        history.carry([decision for decision in followed if has_fingerprints(decision)])
    carried = {decision.id: decision for decision in history.carried()}
    if not carried:
        return log
    recorded = [entry._replace(decision=carried.get(entry.decision.id, entry.decision)) for entry in log.recorded]
    return log._replace(recorded=recorded)


class _Moves:
    """Follows files through the renames, each of which is a time, an old path and a new one."""

    def __init__(self, renames: list[tuple[str, str, str]], writer: Writer) -> None:
        self._writer = writer
        self._documents = Documents(writer.connection)
        self._by_old_path: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for at, old, new in renames:
            self._by_old_path[old].append((at, new))

    def with_fingerprints(self, decision: Decision) -> Decision:
        """The decision, with a fingerprint of its own file and of each that it names, where those have moved."""
        document = self._moved(decision.path, decision.at) if decision.entity_id == decision.path else None
        values = decision.value if isinstance(decision.value, list) else [decision.value]
        targets = {}
        for value in (*values, *decision.candidates):
            if isinstance(value, str) and (target := self._moved(value, decision.at)):
                targets[value] = target
        return replace(decision, document=document, targets=targets)

    def _moved(self, path: str, decided_at: str) -> Fingerprint | None:
        """The fingerprint of the file that had this path at that time, if it has another path today."""
        path_today = path
        since = decided_at[:_TO_THE_MILLISECOND] + "Z"  # as a generation's time is written
        while rename := self._next_rename(path_today, since):
            since, path_today = rename
        rows = self._writer.rows("SELECT entity_type FROM entity_notes WHERE path = ?", [path_today])
        if not rows or path_today == path:
            return None
        (type_name,) = rows[0]
        return self._documents.fingerprint(type_name, path_today)

    def _next_rename(self, path: str, since: str) -> tuple[str, str] | None:
        """The time and the new path of a file's first rename after a time."""
        for at, new_path in self._by_old_path.get(path, ()):
            if at > since:
                return at, new_path
        return None
