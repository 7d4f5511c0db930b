"""Publishing what the spot checks measure, so that no reader needs a statistics library."""

from collections import defaultdict

import msgspec

from index_store.accuracy.spot_checks import read_spot_checks
from index_store.accuracy.spot_strata import strata_of
from index_store.accuracy.spot_verdicts import JudgedSample, judged_samples
from index_store.disk.settings import Settings
from index_store.generation.snapshot import Snapshot
from index_store.generation.writer import Writer
from index_store.schema.tables import FindingRow, SpotCheckRow
from index_store.stewardship.decisions import DecisionLog
from ontology_packs.names import digest
from pipelines.publish.spot_checks.tallies import tallies_of


def publish_spot_checks(snapshot: Snapshot, writer: Writer, settings: Settings, log: DecisionLog) -> None:
    """Writes the figures of each field that has a verdict. Call it once the entities are written."""
    checks, unreadable = read_spot_checks(snapshot.locations, settings)
    findings = [FindingRow("unreadable_decision", path, line, None, message) for path, line, message in unreadable]
    writer.insert("findings", findings)
    by_field = defaultdict(list)
    for judged in judged_samples(checks, log, snapshot.catalog):
        if any(judged.verdicts):
            by_field[judged.owner.name, judged.field.name].append(judged)
    known = dict(writer.rows("DELETE FROM _spot_checks RETURNING input, figures"))
    writer.insert("_spot_checks", [_row(snapshot, samples, known) for samples in by_field.values()])


def _row(snapshot: Snapshot, samples: list[JudgedSample], known: dict[str, str]) -> SpotCheckRow:
    """One field's figures, from its samples and its strata as they are today.

    `known` has the last generation's figures by their input, which spares most updates the import of SciPy.
    """
    newest = samples[-1]
    strata = strata_of(snapshot, newest.owner, newest.field)
    marks_today = {}
    for stratum, members in strata.items():
        marks_today[stratum] = {member.mark for member in members}
    tallies = tallies_of(samples, marks_today)
    methods = list(snapshot.publication.methods)
    key = digest(msgspec.json.encode([tallies, methods, newest.at]))
    if key not in known:
        from pipelines.publish.spot_checks.intervals import field_figures

        known[key] = msgspec.json.encode(field_figures(tallies, methods, newest.at)).decode()
    return SpotCheckRow(newest.owner.name, newest.field.name, key, known[key])
