"""Sheets come back as decisions."""

import csv
from datetime import date

import openpyxl
import pytest
from click.testing import CliRunner

from ontovault.actions.decisions.sheets import cells as sheets
from ontovault.actions.exports.marks import cell_digest
from ontovault.actions.exports.table import ExportTable, to_csv
from ontovault.cli import cli
from recall import BadUserInput
from tests.support.notes import matter
from tests.support.spreadsheets import MATTERS, read_sheet, recall_output, records, workbook


def decided(vault, content):
    found = read_sheet(vault, content)
    assert found.problems == []
    return [(r.entity_id.removeprefix("Matter:MAT-000"), r.field, r.value) for _, r in found.requests]


def book_of(*rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, number_format in formats.items():
        book.active[place].number_format = number_format
    return book


def test_only_what_was_changed_in_an_export_decides(three_matters, tmp_path):
    asked = ["--confidence", "INFERRED", "--filter", "escrowPct>1", "--fields", "escrow,opened"]
    book = workbook(three_matters, tmp_path / "a.xlsx", *MATTERS, *asked)
    assert decided(three_matters, book) == []
    book["Results"]["E2"] = 0.07
    book["Undecided"]["G2"] = "9%"
    assert decided(three_matters, book) == [("1", "escrowPct", "7%"), ("3", "escrowPct", "9%")]


def test_an_export_saved_in_another_locale_sorted_and_cut_is_unchanged(three_matters):
    header, *rows = csv.reader(recall_output(three_matters, *MATTERS, "--confidence", "INFERRED", "--csv").splitlines())
    saved = {
        "12.5": "12,50",
        "1.234": "1,234",
        "1234000": "1.234.000",
        "2025-03-04": "04.03.25",
        "2025-12-25": "25.12.25",
        "0042": "42",
    }
    rows = [
        [saved.get(cell, cell) for cell in row[:-1]] + other[-1:] for row, other in zip(rows[::-1], rows, strict=True)
    ]
    text = "\r\n".join(";".join(row) for row in [header, *rows])
    assert decided(three_matters, text.encode("cp1252")) == []
    assert decided(three_matters, text.replace("_exported", "Exported").replace("1.234.000", "1.234.000 $")) == []
    assert decided(three_matters, text.replace("04.03.25", "03.04.25").replace("12,50", "125")) == [
        ("1", "escrowPct", "125"),
        ("1", "openedDate", "03.04.25"),
    ]
    regrouped = read_sheet(three_matters, text.replace("1,234", "1234"))
    assert regrouped.requests == []
    assert "of the exported 1.234" in regrouped.notes[0]
    assert "not the mark of this row" in read_sheet(three_matters, text.rpartition("\r\n")[0]).problems[0]


def test_an_export_is_unchanged_after_the_index_changed(vault):
    text = recall_output(vault.publish({"a.md": matter(1, escrow=5), "b.md": matter(2, escrow=6)}), *MATTERS, "--csv")
    (vault.root / "b.md").unlink()
    assert decided(vault.publish({"a.md": matter(1, escrow=7)}), text) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_teams_sheet_as_people_save_it(three_matters, encoding, delimiter):
    rows = [
        "Deals, 2025",
        "",
        "File|Escrow %|escrow quote|Jurisdiction|Owner",
        "One.md|12|twelve|Zürich|Ann",
        "||||",
        "Two|none||São Paulo – Sul|",
    ]
    found = read_sheet(three_matters, "\r\n".join(rows).replace("|", delimiter).encode(encoding))
    assert [(place, r.value, r.none, r.quote) for place, r in found.requests] == [
        ("row 4, column B (Escrow %)", "12", False, "twelve"),
        ("row 4, column D (Jurisdiction)", "Zürich", False, None),
        ("row 6, column B (Escrow %)", None, True, None),
        ("row 6, column D (Jurisdiction)", "São Paulo – Sul", False, None),
    ]
    assert found.problems == []
    assert "column E (Owner)" in found.notes[-1]


def test_a_teams_workbook(three_matters):
    rows = [
        ["Deals"],
        ["Matter", "Escrow", "Opened", "Deal value", "Counterparty"],
        ["MAT-0001", 0.07, date(2025, 3, 4), 1.234, 42],
        ["Two", None, None, 5],
    ]
    book = book_of(*rows, B3="0%", D3='0.0,,"M"', D4="#,##0 [$€-407]", E3="0000")
    book.active.merge_cells("B3:B4")
    book.create_sheet("Notes")["A1"] = "Ask Ann"
    assert decided(three_matters, book) == [
        ("1", "escrowPct", "7%"),
        ("1", "openedDate", "2025-03-04"),
        ("1", "dealValueUSD", "1.2340"),
        ("1", "counterparty", "0042"),
        ("2", "escrowPct", "7%"),
        ("2", "dealValueUSD", "5 EUR"),
    ]
    assert "'Notes'" in read_sheet(three_matters, book).notes[0]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (
            "id;total hours\nOne;1.234",
            "row 2, column B (total hours): '1.234' cannot be read: the file may have decimal commas",
        ),
        ('id,total hours\nOne,"1,234"\nTwo,"2,5"', "decimal commas"),
        ("id,escrow\nOne,0.12", "a hundred times"),
        ("id,escrow,status\nOne,12,5,\nTwo,3,", "row 2: it has 4 cells"),
        ("id,escrw pct\nOne,12", "Did you mean 'escrowPct'"),
        ("id,status,Deal value ($M)\nOne,Active,12", "Did you mean 'dealValueUSD'"),
        ("id,escrow,qoute\nOne,12,twelve", "Did you mean 'quote'"),
        ("id,escrow\nMAT-0009,12", "No entity has"),
        ("id,escrow\n,12", "names no entity"),
        ("id,path,escrow\nMAT-0001,Two.md,12", "different entities"),
        ("id,escrow\nOne,12\nMAT-0001,13", "row 2, column B (escrow) gives MAT-0001 another escrowPct"),
        ("id,jurisdiction\nOne,n/a", "Write none"),
        ("id,jurisdiction\nOne,#REF!", "spreadsheet's error"),
        ("id,field,value\nOne,escrw,3", "unknown field 'escrw'"),
        (book_of(["id", "escrow"], ["One", "=6*2"]), "formula whose value was never saved"),
        (book_of(["id", "deal value"], ["One", 12], B2='"$"0"M"'), "its format shows '$M'"),
        (book_of(["id", "non-compete"], ["One", 2], B2='0" Jahre"'), "its format shows 'Jahre'"),
        (book_of(["id", "opened"], ["One", 45720]), "Format the cell as a date"),
        ('{"entityId": "One", "field": "escrow", "valu": 1}', "line 1: valu: unknown key"),
        ('\n{"entityId": "One",', "line 2: it is not valid JSON"),
    ],
)
def test_what_could_be_misread_is_named(three_matters, content, problem):
    [found] = read_sheet(three_matters, content).problems
    assert problem in found


def test_json_lines_and_the_long_form_say_the_same(three_matters):
    lines = '{"entityId": "One", "field": "escrowPct", "value": "9", "why": "Read it"}\n{"entityId": "Two.md", "field": "escrowPct", "reject": "15"}'
    table = "entityId,field,value,reject,why\nOne,escrow,9,,Read it\nTwo.md,escrow,,15,\nThree,escrow,,,"
    first = [request.model_dump() for _, request in read_sheet(three_matters, lines).requests]
    second = [request.model_dump() for _, request in read_sheet(three_matters, table).requests]
    assert first == second
    assert len(first) == 2
    assert "not legal.Client" in read_sheet(three_matters, lines, "legal.Client").problems[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2", "No header"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b'id,jurisdiction\nOne,"Ohio\nTwo,Utah', "Row 2 opens a quotation mark"),
        pytest.param(b"id,escrow" + b",x" * 100_000, "at most 1,000 columns", id="columns"),
        pytest.param(b"id,escrow\n" + b"One,2\n" * (sheets.MAX_ROWS + 100), "over the limit", id="rows"),
    ],
)
def test_a_file_that_cannot_be_read(three_matters, content, cause):
    with pytest.raises(BadUserInput, match=cause):
        read_sheet(three_matters, content)


def test_a_workbook_that_comes_back_settles_the_undecided(vault, tmp_path):
    vault.publish(
        {
            "a.md": matter(1, "escrow:: 9", escrow=11),
            "b.md": matter(2, "The escrow is 15%."),
            "c.md": matter(3, escrow=20),
        }
    )
    asked = (*MATTERS, "--filter", "escrowPct>=10")
    file = tmp_path / "a.xlsx"
    book = workbook(vault, file, *asked)
    book["Undecided"]["G2"] = "11%"
    book["Undecided"]["G3"] = "none"
    book.save(file)
    assert vault.json("decide", "--from", file)["recorded"] == 2
    assert vault.ids(["escrowPct>=10"], schema="legal.Matter") == ["MAT-0001", "MAT-0003"]
    assert vault.matters({"escrowPct": {"gte": 10}}).undecided.count == 0
    book = workbook(vault, file, *MATTERS)
    assert [row["escrowPct"] for row in records(book["Results"])] == [0.11, "(none)", 0.2]
    assert decided(vault, book) == []
    assert decided(vault, recall_output(vault, *MATTERS, "--csv")) == []


def as_released(mark):
    """The mark of a row with one cell, as it was before marks recorded what stood behind the cells."""
    return mark[: mark.index(cell_digest("", "behind"))]


@pytest.mark.parametrize("marked", [str, as_released])
@pytest.mark.parametrize("before", [{"escrow": 5}, {}])
def test_a_cell_overrules_only_the_value_that_was_exported(vault, tmp_path, before, marked):
    vault.publish({"a.md": matter(1, **before)})
    header, row = csv.reader(recall_output(vault, *MATTERS, "--fields", "escrow", "--csv").splitlines())
    file = tmp_path / "a.csv"
    file.write_bytes(to_csv(ExportTable(header, [[*row[:3], "6%", marked(row[4])]])))

    def imported():
        arguments = ["decide", "--from", str(file), *vault.places]
        CliRunner().invoke(cli, arguments, standalone_mode=False, catch_exceptions=False)
        return vault.explain("MAT-0001", "escrowPct").value

    vault.publish({"a.md": matter(1, escrow=7)})
    with pytest.raises(BadUserInput, match=r"row 2, column D .* since the sheet was exported"):
        imported()
    if before:
        vault.publish({"a.md": matter(1, "The escrow is 7%.")})
        with pytest.raises(BadUserInput, match="since the sheet was exported"):
            imported()
    vault.write({"a.md": matter(1, "Other words.", status="Active", **before)}).publish()
    assert imported() == 6
    assert imported() == 6  # a second import is not refused either


def test_the_undecided_sheet_holds_only_against_what_it_showed(vault, tmp_path):
    vault.publish({"a.md": matter(1, "escrow:: 9", escrow=11), "b.md": matter(2)})
    file = tmp_path / "a.xlsx"
    book = workbook(vault, file, *MATTERS, "--filter", "escrowPct>=10")
    for row in book["Undecided"].iter_rows(min_row=2):
        row[6].value = "11%" if row[0].value == "MAT-0001" else "none"
    book.save(file)
    vault.publish({"a.md": matter(1, "escrow:: 20", escrow=11), "b.md": matter(2, "A tenth stays behind.")})
    assert vault.run("decide", "--from", file, status=2).stderr.count("since the sheet was exported") == 2
