"""Any sequence of edits, renames, deletions and pack changes leaves the index equal to a rebuild."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support import Vault, matter, note

PATHS = st.sampled_from(["A.md", "B.md", "x/A.md", "x/b.md", "matters/C.md", "MAT-0001 z.md", "x/A.png", "CLT-2.md"])
NAMES = st.sampled_from(["A", "B", "Acme", "CLT-1", "CLT-2", '"[[A]]"', '"[[x/b]]"', '"[[Acme]]"'])
BODIES = st.sampled_from(
    ["", "[[A]] [[B]] #tag", "![[A.png]] [[C]]", "The escrow is 9%.", "escrow:: 7\n[[MAT-0001 z]]"]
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
CHANGES = st.one_of(
    st.tuples(st.just("write"), PATHS, TEXTS),
    st.tuples(st.just("write"), PATHS, TEXTS),
    st.tuples(st.just("rename"), PATHS, PATHS),
    st.tuples(st.just("delete"), PATHS, st.none()),
    st.tuples(st.just("packs"), st.booleans(), st.sampled_from(["text", "number"])),
)


@settings(max_examples=max(60, settings.default.max_examples // 4))
@given(
    st.dictionaries(PATHS, TEXTS, min_size=4),
    st.lists(st.lists(CHANGES, min_size=1, max_size=3), min_size=1, max_size=4),
)
def test_incremental_runs_equal_a_rebuild(start, rounds):
    with tempfile.TemporaryDirectory() as folder:
        vault, packs = Vault(Path(folder)).publish(start | {"stays.md": "text"}), []
        for number, changes in enumerate(rounds):
            for change, first, second in changes:
                if change == "write":
                    vault.write({first: second})
                elif change == "packs":
                    own = vault.pack({"objectTypes": {"thing": {"fields": {"escrow": {"type": second}}}}})
                    packs = ["legal", own] if first else [own]
                elif (vault.root / first).exists() and first != second:
                    vault.write({second: (vault.root / first).read_bytes()} if second else {})
                    (vault.root / first).unlink()
            rebuilt = Vault(Path(folder, str(number)), vault.root).publish(packs=packs)
            assert vault.publish(packs=packs).content() == rebuilt.content()


def test_a_new_client_resolves_references_in_notes_that_did_not_change(vault):
    vault.publish({"m.md": matter(1, client="Acme"), "other.md": matter(2)})
    vault.publish({"c.md": note(client_id="CLT-1", client_name="Acme")})
    assert (vault.parsed, vault.explain("MAT-0001", "clientId").value) == (1, "CLT-1")
    with vault.open() as memory:
        assert [memory.explain(entity_id).run.generation for entity_id in ("MAT-0001", "MAT-0002")] == [2, 1]


def test_changing_one_type_parses_nothing_and_leaves_the_others(vault):
    def pack(kind):
        return [
            vault.pack(
                {"objectTypes": {"a": {"fields": {"n": {"type": kind}}}, "b": {"fields": {"n": {"type": "text"}}}}}
            )
        ]

    vault.publish({"a.md": note(type="a", n="01"), "b.md": note(type="b", n="01")}, packs=pack("text"))
    vault.publish(packs=pack("number"))
    assert (vault.parsed, vault.explain("a.md", "n").value) == (0, 1)
    with vault.open() as memory:
        assert [memory.explain(path).run.generation for path in ("a.md", "b.md")] == [2, 1]
