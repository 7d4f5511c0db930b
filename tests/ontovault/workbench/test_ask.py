"""The screen Ask: building a question, and what its answer shows."""

import csv
import io
import re
import shlex
import subprocess

import openpyxl
from playwright.sync_api import expect

from recall.query.known_values import listed_values
from tests.support.browser import press
from tests.support.office import MATTERS_PAGE
from tests.support.processes import COMMAND, eventually
from tests.support.spreadsheets import recall_output


def test_a_question_is_built_bookmarked_exported_and_run_as_a_command(office, page):
    page.goto(office.address)
    page.get_by_role("link", name="Matter", exact=True).click()
    page.get_by_label("Field to filter by").select_option(label="Deal value")
    page.get_by_label("Comparison").select_option(label="at least")
    page.get_by_role("textbox", name="Value").fill("$25M")
    page.get_by_role("button", name="Apply").click()
    for _ in range(2):
        page.get_by_role("link", name="Deal value", exact=True).click()
    page.get_by_text("Columns").click()
    page.get_by_role("checkbox", name="Status").uncheck()
    page.get_by_role("button", name="Show these").click()
    page.locator("summary", has_text="Totals").click()
    page.get_by_label("Of each number").select_option("sum")
    page.get_by_role("button", name="Work out").click()
    page.wait_for_url("**total=sum**")

    page.goto(page.url)
    found = ["MAT-1006", "MAT-1001", "MAT-1004"]
    expect(page.locator("#matches tbody th span")).to_have_text(found)
    expect(page.locator("#matches thead")).not_to_contain_text("Status")
    expect(page.locator("#totals")).to_contain_text("$139,000,000")
    expect(page.locator("#undecided li", has_text="Vision start-up")).to_contain_text("Only inferred")

    command = shlex.split(page.locator(".command code").first.text_content())
    answer = subprocess.run([*COMMAND, *command[1:], "--csv"], capture_output=True, check=True).stdout

    def download(name):
        with page.expect_download() as saving:
            page.get_by_role("link", name=name).first.click()
        return saving.value.path().read_bytes()

    page.get_by_text("Export", exact=True).click()
    for table in (answer, download("CSV")):
        assert [row[0] for row in csv.reader(io.StringIO(table.decode("utf-8-sig")))][1:4] == found
    assert [row[0] for row in openpyxl.load_workbook(io.BytesIO(download("Excel"))).active.values][1:4] == found


def test_notes_are_searched_and_paged(office, page):
    page.goto(f"{office.address}/ask?folder=Log&sort=day:desc")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#matches tbody th a")).to_have_text([f"{at:02}" for at in range(9, -1, -1)])
    page.get_by_role("link", name="All notes").click()
    page.get_by_role("searchbox").fill("harbour")
    press(page, "Enter")
    expect(page.locator(".snippet mark")).to_have_text("harbour")
    page.locator("#matches tbody th a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Warehouse lease")


def test_a_bad_question_says_why(office, page):
    assert page.goto(f"{office.address}/ask?schema=legal.Matter&filter=escorwPct>1").status == 400
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'escrowPct'")


def test_an_open_page_says_when_the_index_has_moved_on(office, page):
    page.goto(f"{office.address}/ask?q=zeppelin")
    office.write({"Airships.md": "A zeppelin."})
    expect(page.locator("#stale")).to_be_visible()
    eventually(lambda: office.ids(query="zeppelin", mode="keyword"))
    page.get_by_role("link", name="Show it afresh").click()
    expect(page.locator("#matches")).to_contain_text("Airships")


def add_filter(page, field, comparison, value=""):
    page.get_by_label("Field to filter by").select_option(label=field)
    page.get_by_label("Comparison").select_option(label=comparison)
    page.locator("input[name=value]").fill(value)


def test_the_column_asked_about_comes_first_and_a_value_leads_to_its_line(reader):
    reader.goto(f"{MATTERS_PAGE}&filter=nonCompeteMonths>1")
    expect(reader.locator("#matches thead th").nth(1)).to_have_text("Non compete")
    reader.locator("#matches td a").first.click()
    expect(reader.locator("#pane .here")).to_contain_text(re.compile("non.?compete", re.IGNORECASE))


def test_a_property_leads_to_its_line(reader):
    reader.goto("/ask?filter=city=Leeds")
    reader.get_by_role("link", name="Leeds", exact=True).first.click()
    expect(reader.locator("#pane .here")).to_have_text("city: Leeds")


def test_inferred_values_are_offered_and_after_back_the_menus_agree_with_the_table(showroom, reader):
    for question in ("filter=escrowPct>=10&column=status", "total=avg&group=escrowPct", "sort=escrowPct&column=status"):
        reader.goto(f"{MATTERS_PAGE}&{question}")
        expect(reader.locator("#inferred")).to_contain_text(re.compile("would (settle|change)"))
    assert "would change the totals" in recall_output(showroom, "--schema", "legal.Matter", "--avg", "escrowPct")
    menu = reader.get_by_label("Values that count")
    menu.focus()
    press(reader, "ArrowDown")
    expect(menu).to_be_focused()
    expect(reader.locator("#inferred")).to_have_count(0)
    reader.go_back()
    expect(reader.locator("#inferred")).to_be_visible()
    expect(menu).to_have_value("EXTRACTED")


def test_the_overviews_documents_are_listed(reader):
    reader.goto("/")
    reader.get_by_role("link", name="1 Document").click()
    reader.get_by_role("link", name="Leaflet.pdf").click()
    expect(reader.locator("#pane")).to_contain_text("Leaflet.pdf")


def test_a_fields_own_values_are_picked_kept_whole_and_suggested(reader):
    reader.goto("/ask?schema=Shop")
    add_filter(reader, "Owner", "is one of", "Acme, Inc.")
    reader.get_by_role("checkbox", name="Bolt").check()
    reader.get_by_role("button", name="Apply").click()
    expect(reader.locator("#matches tbody th a")).to_have_text(["A", "C"])
    add_filter(reader, "City", "is", "new york")
    reader.get_by_role("button", name="Apply").click()
    reader.locator(".suggestion").get_by_role("link", name="New York").click()
    expect(reader.locator("#matches tbody th a")).to_have_text(["A"])
    expect(reader.locator("#matches thead")).to_contain_text("Größe")
    expect(reader.locator("#matches tbody")).to_contain_text("On hold")


def test_a_typed_list_keeps_a_known_value_whole():
    assert listed_values('acme, inc., Bolt,"a, b"', ["Acme", "Acme, Inc."]) == ["acme, inc.", "Bolt", "a, b"]


def test_nothing_is_dropped_in_silence_and_errors_are_in_words(reader):
    reader.goto(f"{MATTERS_PAGE}&total=sum&q=escrow")
    expect(reader.locator("#no-totals")).to_be_visible()
    add_filter(reader, "Opened date", "after")
    reader.get_by_role("button", name="Apply").click()
    expect(reader.get_by_role("alert")).to_contain_text("“Opened date” has no value")
    press(reader, *"soon", "Enter")
    expect(reader.get_by_role("alert")).to_contain_text(re.compile("^Opened date: 'soon' cannot be used"))


def test_a_value_in_conflict_is_marked_in_its_row(reader):
    reader.goto(f"{MATTERS_PAGE}&filter=dealValueUSD>=25000000&sort=dealValueUSD:desc")
    first = reader.locator("#matches tbody tr").first
    expect(first).to_contain_text("MAT-1006")
    expect(first.get_by_role("img", name="In conflict")).to_be_visible()
