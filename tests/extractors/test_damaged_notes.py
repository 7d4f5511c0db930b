"""Notes that a plugin or a merge has left in two minds."""

import pytest

from extractors.parsing.parser import parse_note
from tests.support.notes import matter, note
from tests.support.vaults import ids, undecided


def conflict(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> origin/main\n"


@pytest.mark.parametrize("between", ["---\n", "\n\n---\n", "\ufeff---\n", "---\nseen: 1\n---\n---\n", ""])
def test_a_second_block_is_reported_and_settles_nothing(vault, between):
    text = note(escrow=5) + between + "matter_id: MAT-0001\nescrow: 12\ntags:\n- a\n---\nBody"
    result = vault.publish({"a.md": text}).matters({"escrowPct": {"eq": 5}})
    assert undecided(result) == [("MAT-0001", "escrowPct", "conflict")]
    assert result.freshness.unreadable_notes == 1
    [finding] = vault.findings("invalid_frontmatter")
    assert "second frontmatter block" in finding.message


def test_an_invalid_second_block_leaves_its_fields_unknown(vault):
    vault.publish({"a.md": matter(1, note(escrow=12, title="Re: Acme"), escrow=5)})
    assert undecided(vault.matters({"escrowPct": {"eq": 5}})) == [("MAT-0001", "escrowPct", "conflict")]


@pytest.mark.parametrize(
    "body",
    [
        "---\nSome prose.\n\n---\n",
        "\n---\n\nNote: call them back on Monday.\n\n---\n",
        "---\nSummary: the deal closed late\n---\n",
        "---\nstatus: fine\nand then some prose\n---\n",
        "---\n# Title\n\n- a list\n---\n",
        "---\nrating:: 5\n---\n",
        "Chapter: One\n---\n",
        "Text\n\n---\na: 1\n---\n",
        "```\n" + conflict("a:: 1", "a:: 2") + "```\n",
    ],
)
def test_rules_and_examples_are_no_damage(body):
    parsed = parse_note(note(body, cone=6).encode())
    assert parsed.problems == []
    assert parsed.text[parsed.body_start :] == f"\n{body}"


@pytest.mark.parametrize(
    "text",
    [
        "---\nmatter_id: MAT-0001\nnon_compete: 24\n" + conflict("escrow: 5", "escrow: 12") + "---\n",
        "---\n" + conflict("escrow: 5\n||||||| base\nescrow: 1", "") + "matter_id: MAT-0001\nnon_compete: 24\n---\n",
        conflict(matter(1, escrow=5, non_compete=24), matter(1, escrow=12, non_compete=24)),
        matter(1, conflict("escrow:: 5", "escrow:: 12"), non_compete=24),
        matter(1, conflict("Nothing.", "The rest [escrow:: 5]."), non_compete=24),
    ],
)
def test_a_merge_conflict_is_named_and_what_it_disputes_is_unknown(vault, text):
    [finding] = vault.publish({"a.md": text}).findings("invalid_frontmatter")
    assert "merge conflict" in finding.message
    assert "quotes" not in finding.message
    assert text.split("\n")[finding.line - 1] == "<<<<<<< HEAD"
    for predicate in ({"eq": 5}, {"isNull": True}):
        result = vault.matters({"escrowPct": predicate}, confidenceMinimum="INFERRED")
        assert undecided(result) == [("MAT-0001", "escrowPct", "invalid")]
    assert ids(vault.matters({"nonCompeteMonths": {"eq": 24}})) == ["MAT-0001"]


def test_a_marker_that_was_left_behind_is_named():
    [problem] = parse_note(b"---\na: 1\n>>>>>>> main\n---\n").problems
    assert problem.line == 3
    assert "merge conflict" in problem.message


def test_the_body_does_not_settle_what_broken_frontmatter_may_dispute(vault):
    vault.publish({"MAT-1000.md": note("escrow:: 15", escrow=5, title="Re: Acme")})
    assert undecided(vault.matters({"escrowPct": {"eq": 15}})) == [("MAT-1000", "escrowPct", "conflict")]
