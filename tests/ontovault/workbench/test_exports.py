"""What the screen Ask exports."""

import shlex

import openpyxl
from playwright.sync_api import expect

from tests.support.browser import exported
from tests.support.office import MATTERS_PAGE
from tests.support.spreadsheets import read_sheet, recall_output


def test_an_export_holds_what_the_screen_shows_and_decides_nothing_when_it_comes_back(showroom, reader):
    reader.goto(f"{MATTERS_PAGE}&filter=escrowPct>=10&column=clientId&column=dealValueUSD&total=sum&group=clientId")
    client = reader.locator("#matches tbody tr").first.locator("td a").nth(1).inner_text()
    rows = exported(reader, "The matches as CSV")
    assert list(rows[0])[:6] == ["entityId", "entityName", "path", "confidence", "clientId", "dealValueUSD"]
    assert rows[0]["clientId.name"].startswith(client)
    assert "3 could not be decided" in rows[0]["# About this answer"]
    assert len(exported(reader, "The undecided as CSV")) == 3
    totals = exported(reader, "The totals as CSV")
    assert sum(float(row["sum dealValueUSD"]) for row in totals) == sum(float(row["dealValueUSD"]) for row in rows)
    assert {row["by clientId.name"] for row in totals} == {row["clientId.name"] for row in rows}
    book = exported(reader, "Excel")
    assert book.sheetnames == ["Results", "Totals", "Evidence", "Undecided", "About"]
    text = reader.request.get(reader.url.replace("/ask", "/ask.csv")).text()
    for sheet in (book, text):
        found = read_sheet(showroom, sheet)
        assert found.requests == []
        assert found.problems == []


def test_notes_are_exported_with_their_properties_whatever_those_are_called(showroom, reader, tmp_path):
    reader.goto("/ask?folder=Shops")
    shown = reader.locator("#matches thead a").all_inner_texts()
    assert shown
    assert set(shown) <= set(exported(reader, "The matches as CSV")[0])
    reader.get_by_text("Columns").click()
    for name in ("size, net", "v1.2"):
        reader.get_by_role("checkbox", name=name).check()
    reader.get_by_role("button", name="Show these").click()
    expect(reader.locator("#matches")).to_contain_text("yes please")
    book = exported(reader, "Excel")
    header, first, *_ = book["Results"].values
    assert dict(zip(header, first, strict=True))["size, net"] == 4
    assert any(label == "Left out" and "owner" in detail for label, detail in book["About"].values)
    command = shlex.split(reader.locator(".command code").first.text_content())
    assert "yes please" in recall_output(showroom, *command[2 : command.index("--vault")], "--csv")
    recall_output(showroom, "--folder", "Shops", "--xlsx", tmp_path / "a.xlsx")
    assert {"owner", "Größe", "size, net"} <= set(next(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values))
