"""A view gives what Obsidian would show, and says where that can hardly be what was meant."""

import pytest

from tests.support.notes import matter, note
from tests.support.vaults import Vault
from vault_views import hosts_of, run_view

CAST = """\
formulas: {near: file.hasLink(this.file)}
views:
  - {name: All, filters: 'file.name != "this"'}
  - {name: Actor, filters: cast == this}
  - {name: Near, order: [formula.near]}
"""


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    notes = {
        "Deals/Corrected.md": matter(1, escrow=5),
        "Deals/Confirmed.md": matter(2, escrow=12),
        "Deals/Inline.md": matter(3, "escrow:: 20\n"),
        "Deals/Rejected.md": matter(4, escrow=30),
        "Todo.md": "```tasks\nnot done\n```\n\n````md\n```tasks\nquoted\n```\n````\n",
        "Films.base": CAST,
        "Ada.md": "![[Films.base#actor]]",
        "Index.md": "![[Films.base]]",
        "Heat.md": note(cast='"[[Ada]]"'),
    }
    vault = Vault(tmp_path_factory.mktemp("remarks")).publish(notes)
    vault.decide("MAT-0001", "escrowPct", "15")
    vault.decide("MAT-0002", "escrowPct", "12")
    vault.decide("MAT-0003", "escrowPct", none=True)
    vault.decide("MAT-0004", "escrowPct", reject="30")
    with vault.open() as opened:
        yield opened


def test_a_stewards_correction_is_named_and_applied_only_when_asked_for(memory):
    query = 'LIST WITHOUT ID escrow FROM "Deals"'
    as_in_obsidian = run_view(memory, dql=query)
    assert as_in_obsidian.rows == [[12], [5], [20], [30]]
    [remark] = as_in_obsidian.notes
    assert "corrected escrow for Deals/Corrected.md, Deals/Inline.md, Deals/Rejected.md." in remark
    assert run_view(memory, dql=query, confidence="INFERRED").rows == [[12], [15], [None], [None]]
    assert run_view(memory, dql='LIST matter_id FROM "Deals"').notes == []

    plain = run_view(memory, base="filters: escrow > 10", confidence="EXTRACTED")
    decided = run_view(memory, base="filters: escrow > 10", confidence="INFERRED")
    assert plain.rows == [["Confirmed"], ["Rejected"]]
    assert decided.rows == [["Confirmed"], ["Corrected"]]
    assert "Deals/Corrected.md" in plain.notes[0]
    assert "The decision is used" in decided.notes[0]


def test_a_tasks_block_is_reported_as_not_run(memory):
    result = run_view(memory, "Todo")
    assert [(block.kind, block.line) for block in result.blocks] == [("tasks", 1)]
    assert result.markdown.count("(Not run. The Tasks plugin") == 1


@pytest.mark.parametrize(
    ("asked", "rows", "remark"),
    [
        ({"dql": 'LIST FROM "Deals" LIMIT -1'}, 3, "here 1 of 4"),
        ({"dql": 'LIST WHERE file.folder = "deals"'}, 0, "Did you mean 'Deals'?"),
        ({"base": 'filters: file.inFolder("Deal")'}, 0, "no file in the folder 'Deal'"),
        ({"base": "filter: cast"}, 9, "Did you mean `filters:`?"),
        ({"base": "filters: cast\nviews: [{groupby: {property: a}, cardSize: 9}]"}, 1, "Did you mean `groupBy:`?"),
        ({"base": "filters: cast\nlimit: 3"}, 1, "It belongs in a view"),
    ],
)
def test_what_can_hardly_be_meant_runs_as_in_obsidian_with_a_remark(memory, asked, rows, remark):
    result = run_view(memory, **asked)
    [said] = result.notes
    assert result.total_rows == rows
    assert remark in said


def test_a_view_about_a_note_names_those_that_embed_it(memory):
    assert hosts_of(memory, "Films.base", view="All") is None
    assert hosts_of(memory, "Films.base", view="Actor") == ["Ada.md"]
    assert hosts_of(memory, "Films.base", view="Near") == []
    assert run_view(memory, "Films.base#Actor").notes[-1] == "It is embedded in Ada.md."
