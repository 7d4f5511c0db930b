"""Answers go out as CSV and workbooks."""

import io
from datetime import datetime

import openpyxl
import pytest

from ontovault.actions.exports import gathering
from ontovault.actions.exports.table import ExportTable, to_csv
from ontovault.actions.exports.workbook import to_xlsx
from recall import BadUserInput
from tests.support.notes import matter
from tests.support.spreadsheets import MATTERS, recall_output, records, workbook


def test_a_workbook_has_typed_cells_names_quotes_and_the_undecided(three_matters, tmp_path):
    three_matters.run("recall", *MATTERS, "--filter", "escrowPct>=10", "--xlsx", tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    [row] = records(book["Results"])
    assert row["escrowPct"] == 0.125
    assert row["dealValueUSD"] == 1234000
    assert row["openedDate"] == datetime(2025, 3, 4)
    assert row["entityName"] == "One"
    assert row["clientId"] == "CLT-1"
    assert row["clientId.name"] == "Acme Inc"
    [escrow] = [row for row in records(book["Evidence"]) if row["field"] == "escrowPct"]
    assert escrow["confidence"] == "EXTRACTED"
    assert escrow["quote"] == "escrow: 12.5%"
    assert escrow["file"] == "One.md"
    assert [(row["entityName"], row["reason"]) for row in records(book["Undecided"])] == [
        ("Three", "conflict"),
        ("Two", "below_confidence"),
    ]
    about = dict(book["About"].values)
    assert about["Filter"] == "escrowPct>=10"
    assert about["Incomplete"][:22] == "2 could not be decided"


def test_an_export_has_every_page_and_every_undecided_entity(vault, tmp_path, monkeypatch):
    vault.write({f"{number}.md": matter(number, escrow=12) for number in range(25)})
    vault.publish({f"{number}.md": matter(number) for number in range(25, 50)})
    monkeypatch.setattr(gathering, "MAX_LIMIT", 7)
    asked = (*MATTERS, "--filter", "escrowPct>1")
    book = workbook(vault, tmp_path / "a.xlsx", *asked)
    assert len(records(book["Results"])) == 25
    assert len(records(book["Undecided"])) == 25
    assert len(recall_output(vault, *asked, "--csv").splitlines()) == 26
    assert len(recall_output(vault, *asked, "--csv", "--ids-only").splitlines()) == 26
    cut = workbook(vault, tmp_path / "b.xlsx", *asked, "--limit", 3)
    assert ("Incomplete", "Only 3 of the 25 matches are listed.") in cut["About"].values


def test_fields_choose_the_columns(three_matters):
    chosen = (*MATTERS, "--fields", "opened, escrow", "--fields", "status")
    as_csv = recall_output(three_matters, *chosen, "--csv")
    assert as_csv.startswith("entityId,path,confidence,openedDate,escrowPct,status,_exported\n")
    as_table = recall_output(three_matters, *chosen)
    assert as_table.split()[:5] == ["id", "openedDate", "escrowPct", "status", "note"]


def test_without_a_type_fields_choose_among_the_properties(three_matters, tmp_path):
    book = workbook(three_matters, tmp_path / "a.xlsx", "--fields", "total hours,counterparty")
    cells = {(row["total hours"], row["counterparty"]) for row in records(book["Results"])}
    assert cells == {(None, None), (1.234, None), (None, "=1+1"), (None, "0042")}


@pytest.mark.parametrize(
    ("arguments", "nearest"), [([*MATTERS, "--fields", "escrowPtc"], "escrowPct"), (["--fields", "escrw"], "escrow")]
)
def test_a_mistyped_column_gets_a_suggestion(three_matters, arguments, nearest):
    with pytest.raises(BadUserInput, match=f"Did you mean '{nearest}'"):
        recall_output(three_matters, *arguments)


def test_text_stays_text():
    texts = ["=1+1", "0042", "{=A1}", "<r>&</r>", "a\x00b", "😀" * 20_000]
    table = ExportTable(["=text", "number"], [[text, -(10**17) - 1] for text in texts])
    rows = list(openpyxl.load_workbook(io.BytesIO(to_xlsx(table))).active.rows)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    assert [row[0].value.strip() for row in rows[1:6]] == [*texts[:4], "a\ufffdb"]
    assert rows[6][0].value.endswith("too long for a cell]")
    assert len(rows[6][0].value.encode("utf-16-le")) <= 2 * 32_767
    assert to_csv(table).startswith(b"'=text,number\n'=1+1,-100000000000000001\n")
