"""Handing over to the decisions what only an earlier release's history knew: where their files have gone."""

from collections import defaultdict
from functools import cache

from msgspec.structs import replace

from index_store.generation.writer import Writer
from index_store.stewardship.decisions import Decision, DecisionLog, has_fingerprints
from index_store.stewardship.documents import Documents
from index_store.stewardship.fingerprints import Fingerprint
from pipelines.publish.history.values import History

_TO_THE_MILLISECOND = len("2030-01-30T12:00:00.000")


def last_documents(log: DecisionLog, writer: Writer) -> dict[str, Fingerprint]:
    """By decision, a fingerprint of the file on which an earlier release's last generation has placed it.

    That release followed a file through edits and renames by its history. Call this before its rows are cleared.
    """
    bare = {
        entry.decision.id
        for entry in log.recorded
        if entry.decision.entity_id == entry.decision.path and not has_fingerprints(entry.decision)
    }
    sql = """SELECT d.id, d.entity_type, d.entity_id FROM _decisions d
             JOIN entity_notes n ON n.path = d.entity_id AND n.entity_id = d.entity_id"""
    fingerprint = cache(Documents(writer.connection).fingerprint)
    return {name: fingerprint(type_name, path) for name, type_name, path in writer.rows(sql) if name in bare}


def carry_documents(log: DecisionLog, documents: dict[str, Fingerprint], history: History) -> None:
    """Keeps what `last_documents` found. A decision that the history carries already stays as it is."""
    decisions = {entry.decision.id: entry.decision for entry in log.recorded}
    carried = {name: replace(decisions[name], document=document) for name, document in documents.items()}
    carried |= {decision.id: decision for decision in history.carried()}
    history.carry(list(carried.values()))


def with_old_renames(log: DecisionLog, history: History, writer: Writer) -> DecisionLog:
    """The log, with a fingerprint for each decision whose file an earlier release saw renamed.

    Indexing never writes in the vault, so the history keeps these until the next `decide` adds them to the decisions.
    """
    carried = {decision.id: decision for decision in history.carried()}
    if renames := history.old_renames():
        moves = _Moves(renames, writer)
        bare = [entry.decision for entry in log.recorded if not has_fingerprints(entry.decision)]
        followed = [moves.with_fingerprints(carried.get(decision.id, decision)) for decision in bare]
        carried |= {decision.id: decision for decision in followed if has_fingerprints(decision)}
        history.carry(list(carried.values()))
        history.forget_old_renames()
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
        document = decision.document
        if not document and decision.entity_id == decision.path:
            document = self._moved(decision.path, decision.at)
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
