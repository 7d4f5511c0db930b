"""Any sequence of edits, renames, deletions and pack changes leaves the index equal to a rebuild."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.evidence import Extraction
from extractors.note import Problem
from pipelines.publish.generation import publish
from pipelines.stages.methods import METHODS
from pipelines.stages.order import stages
from pipelines.stages.run import Run
from recall import BadUserInput
from tests.support.notes import matter, note
from tests.support.vaults import Vault

PATHS = st.sampled_from(["A.md", "B.md", "x/A.md", "x/b.md", "matters/C.md", "MAT-0001 z.md", "x/A.png", "CLT-2.md"])
NAMES = st.sampled_from(["A", "B", "Acme", "CLT-1", "CLT-2", '"[[A]]"', '"[[x/b]]"', '"[[Acme]]"'])
BODIES = st.sampled_from(
    ["", "[[A]] [[B]] #tag", "![[A.png]] ![[A.txt]] [[C]]", "The escrow is 9%.", "escrow:: 7\n[[MAT-0001 z]]"]
)
TEXTS = st.one_of(
    st.builds(matter, st.integers(1, 2), BODIES, client=NAMES),
    st.builds(
        matter, st.integers(1, 2), BODIES, title=NAMES, escrow=st.sampled_from([7, 12, "TBD"]), status=st.just("Active")
    ),
    st.builds(note, BODIES, client_id=st.sampled_from(["CLT-1", "CLT-2"]), client_name=NAMES, aliases=NAMES),
    st.builds(note, document_id=st.just("DOC-1"), matter=NAMES),
    st.builds(note, BODIES, objectType=st.sampled_from(["Client", "thing", "other"])),
    st.sampled_from(
        ["This is MAT-0002. The escrow is 5%.", "MAT-0001, and [[A]].", "", "---\na: b: c\n---\n", b"\xff"]
    ),
)
DECISIONS = st.sampled_from([{"value": 7}, {"value": 9}, {"reject": 7}, {"none": True}, {"undo": True}])
CHANGES = st.one_of(
    st.tuples(st.just("write"), PATHS, TEXTS),
    st.tuples(st.just("write"), PATHS, TEXTS),
    st.tuples(st.just("rename"), PATHS, PATHS),
    st.tuples(
        st.just("write"),
        st.sampled_from(["A.txt", "x/A.txt", "matters/D.txt"]),
        st.sampled_from(["The escrow is 4%.", b"\0\1"]),
    ),
    st.tuples(st.just("decide"), st.sampled_from(["MAT-0001", "MAT-0002"]), DECISIONS),
    st.tuples(st.just("delete"), PATHS, st.none()),
    st.tuples(st.just("packs"), st.booleans(), st.sampled_from(["text", "number"])),
)


@settings(max_examples=max(30, settings.default.max_examples // 4))
@given(
    st.dictionaries(PATHS, TEXTS, min_size=4),
    st.lists(st.lists(CHANGES, min_size=1, max_size=3), min_size=1, max_size=4),
)
def test_incremental_runs_equal_a_rebuild(start, rounds):
    with tempfile.TemporaryDirectory() as folder:
        vault = Vault(Path(folder))
        attaching = vault.pack("extends: legal\nobjectTypes: {Matter: {attachments: true}}", "own.yaml")
        packs = [attaching]
        vault.publish(start | {"stays.md": "text"}, packs=packs)
        for number, changes in enumerate(rounds):
            for change, first, second in changes:
                if change == "write":
                    vault.write({first: second})
                elif change == "decide":
                    with suppress(BadUserInput):
                        vault.decide(first, "escrowPct", **second)
                elif change == "packs":
                    own = vault.pack({"objectTypes": {"thing": {"fields": {"escrow": {"type": second}}}}})
                    packs = [attaching, own] if first else [own]
                elif (vault.root / first).exists() and first != second:
                    vault.write({second: (vault.root / first).read_bytes()} if second else {})
                    (vault.root / first).unlink()
            rebuilt = Vault(Path(folder, str(number)), vault.root).publish(packs=packs)
            assert vault.publish(packs=packs).content() == rebuilt.content()


CONTRACT_PATHS = st.sampled_from([f"Contracts/{name}.md" for name in "ABCD"])
DAYS = st.sampled_from(["2030-01-30", "2030-01-31", "2030-02-01", "2030-03-15", "2031-06-01"])
PERIODS = st.sampled_from([30, 120, "TBD", ""])
ORIGINALS = st.sampled_from(['"[[A]]"', '"[[B]]"', '"[[C]]"'])
CONTRACT_TEXTS = st.one_of(
    st.builds(
        note,
        effectiveDate=st.just("2029-01-31"),
        termMonths=st.sampled_from([1, 12]),
        autoRenews=st.sampled_from(["true", "true", "false"]),
        renewalTermMonths=st.sampled_from([1, 12]),
        renewalNoticeDays=PERIODS,
    ),
    st.builds(note, amends=ORIGINALS, effectiveDate=DAYS, renewalNoticeDays=PERIODS),
    st.builds(note, amends=ORIGINALS, effectiveDate=DAYS, terminatedOn=DAYS),
)
CONTRACT_DECISIONS = st.sampled_from(
    [
        {"field": "renewalNoticeDays", "value": 60},
        {"field": "renewalNoticeDays", "none": True},
        {"field": "expirationDate", "value": "2030-01-31"},
        {"field": "noticeDeadline", "reject": "2031-01-01"},
    ]
)
CONTRACT_CHANGES = st.one_of(
    st.tuples(CONTRACT_PATHS, st.one_of(CONTRACT_TEXTS, CONTRACT_DECISIONS, st.none())), DAYS, DAYS
)


@settings(max_examples=max(15, settings.default.max_examples // 10))
@given(st.dictionaries(CONTRACT_PATHS, CONTRACT_TEXTS, min_size=3), st.lists(CONTRACT_CHANGES, min_size=2, max_size=5))
def test_formulas_amendments_and_days_equal_a_rebuild(start, changes):
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("index_store.generation.days.today", return_value="2030-01-30") as today,
    ):
        vault = Vault(Path(folder)).publish(start | {"stays.md": "text"}, packs=["contracts"])
        for number, change in enumerate(changes):
            match change:
                case str():
                    today.return_value = change
                case path, str(text):
                    vault.write({path: text})
                case path, None:
                    (vault.root / path).unlink(missing_ok=True)
                case path, decision:
                    with suppress(BadUserInput):
                        vault.decide(path, **decision)
            rebuilt = Vault(Path(folder, str(number)), vault.root).publish(packs=["contracts"])
            assert vault.publish().content() == rebuilt.content()


def test_a_new_client_resolves_references_in_notes_that_did_not_change(vault):
    vault.publish({"m.md": matter(1, client="Acme"), "other.md": matter(2)})
    vault.publish({"c.md": note(client_id="CLT-1", client_name="Acme")})
    assert vault.parsed == 1
    assert vault.explain("MAT-0001", "clientId").value == "CLT-1"
    with vault.open() as memory:
        assert memory.explain("MAT-0001").run.generation == 2
        assert memory.explain("MAT-0002").run.generation == 1


def test_changing_one_type_parses_nothing_and_leaves_the_others(vault):
    def pack(kind):
        return [
            vault.pack(
                {"objectTypes": {"a": {"fields": {"n": {"type": kind}}}, "b": {"fields": {"n": {"type": "text"}}}}}
            )
        ]

    vault.publish({"a.md": note(type="a", n="01"), "b.md": note(type="b", n="01")}, packs=pack("text"))
    vault.publish(packs=pack("number"))
    assert vault.parsed == 0
    assert vault.explain("a.md", "n").value == 1
    with vault.open() as memory:
        assert memory.explain("a.md").run.generation == 2
        assert memory.explain("b.md").run.generation == 1


@settings(max_examples=25)
@given(st.lists(st.one_of(st.tuples(PATHS, TEXTS), st.integers(0, 9), st.integers(0, 9), st.none()), max_size=25))
def test_stages_run_singly_in_any_order_publish_only_what_the_vault_once_was(steps):
    with tempfile.TemporaryDirectory() as folder:
        vault = Vault(Path(folder)).publish({"stays.md": matter(1, "The escrow is 9%.")})
        run = Run(vault.locations)
        true_states = [vault.content()]
        for number, step in enumerate(steps):
            if isinstance(step, tuple):
                path, text = step
                vault.write({path: text})
                rebuilt = Vault(Path(folder, str(number)), vault.root).publish()
                true_states.append(rebuilt.content())
            elif step is None:
                publish(run.locations, run.recipe, run.runner, "")
                assert vault.content() in true_states
            else:
                stages()[step % len(stages())].run(replace(run))
        assert vault.publish().content() == true_states[-1]


def with_pattern_method(monkeypatch, **changes):
    changed = [replace(method, **changes) if method.name == "pattern" else method for method in METHODS]
    monkeypatch.setattr("pipelines.stages.methods.METHODS", changed)


def test_a_new_version_of_one_stage_redoes_that_stage_alone(vault, monkeypatch):
    run = Run(vault.publish({"a.md": matter(1, "The escrow is 9%.")}).locations)
    with_pattern_method(monkeypatch, version="next")
    worked = {stage.key.name: stage.run(run).metadata for stage in stages()}
    assert [name for name, counts in worked.items() if any(counts.values())] == ["pattern_values"]


def test_a_time_out_is_tried_again_by_the_next_run(vault, monkeypatch):
    with monkeypatch.context() as patch:
        with_pattern_method(patch, extract=lambda *_: Extraction(problems=[Problem("pattern_timeout", 1, "Slow.")]))
        vault.publish({"a.md": matter(1, "The escrow is 9%.")})
    assert vault.query().freshness.unreadable_notes == 1
    assert vault.publish().explain("MAT-0001", "escrowPct").value == 9
    assert vault.query().freshness.unreadable_notes == 0


def test_a_lost_cache_costs_only_time(vault):
    vault.publish({"a.md": matter(1), "b.md": matter(2)}).locations.cache.unlink()
    (vault.root / "b.md").unlink()
    assert vault.publish().content() == Vault(vault.folder / "again", vault.root).publish().content()
