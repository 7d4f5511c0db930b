"""Ask, Views and Audit say what they show. One server and one browser serve every test."""

import csv
import io
import re
import shlex
import shutil

import openpyxl
import pytest
from playwright.sync_api import expect

from ontology_packs.errors import BadUserInput
from ontovault.cli.reading import audit
from recall.query.known_values import listed_values
from tests.ontovault.actions.test_spreadsheets import read, recall
from tests.ontovault.workbench.test_workbench import browser, fetch, press, started  # noqa: F401
from tests.support.examples import EXAMPLES
from tests.support.made_files import lines, pdf
from tests.support.notes import note
from tests.support.vaults import Vault

TOKEN = "sesame"
MATTERS = "/ask?schema=legal.Matter"
SHOP = {
    "members": [{"folder": "Shops"}],
    "fields": {
        "owner": {"type": "text"},
        "city": {"type": "text"},
        "groE": {"type": "number", "aliases": ["Größe"]},
        "stage": {"type": "enum", "values": ["Open", "OnHold"]},
    },
}


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screens")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "firm"))
    files = {
        "Shops/A.md": note(owner="Acme, Inc.", city="New York", stage="on hold", **{"Größe": 3, "size, net": 4}),
        "Shops/B.md": note(owner="Acme", city="Leeds", stage="open", **{"v1.2": "yes please"}),
        "Shops/C.md": note(owner="Bolt", city="Leeds", maker='"[[Ada]]"'),
        "Ada.md": "![[Made.base]]",
        "Bo.md": '[[Nowhere]]\n\n```dataview\nLIST WITHOUT ID n FROM "Rows" FLATTEN n\n```\n',
        "Rows.md": note(n=list(range(1, 621))),
        "Made.base": "filters: maker == this",
        "Leaflet.pdf": pdf(lines("A leaflet about kites.")),
    }
    vault.publish(files, packs=["legal", vault.pack({"objectTypes": {"Shop": SHOP}})])
    with started(vault, "open", "--no-browser", "--no-embed", "--token", TOKEN) as vault.address:
        yield vault


def signed_in(browser, firm):  # noqa: F811
    page = browser.new_context(base_url=firm.address).new_page()
    page.set_default_timeout(60_000)
    page.goto("/sign-in")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Enter")
    return page


@pytest.fixture(scope="module")
def page(browser, firm):  # noqa: F811
    page = signed_in(browser, firm)
    faults = []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("response", lambda response: response.status == 500 and faults.append(response.url))
    yield page
    assert faults == []


def exported(page, name):
    """The rows of a CSV, or the sheets of a workbook."""
    if not page.locator(".menu[open]").count():
        page.get_by_text("Export", exact=True).click()
    with page.expect_download() as saving:
        page.get_by_role("link", name=name).click()
    data = saving.value.path().read_bytes()
    if saving.value.suggested_filename.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(data.decode())))
    return openpyxl.load_workbook(io.BytesIO(data))


def add_filter(page, field, comparison, value=""):
    page.get_by_label("Field to filter by").select_option(label=field)
    page.get_by_label("Comparison").select_option(label=comparison)
    page.locator("input[name=value]").fill(value)


def test_an_export_holds_what_the_screen_shows_and_decides_nothing_when_it_comes_back(firm, page):
    page.goto(f"{MATTERS}&filter=escrowPct>=10&column=clientId&column=dealValueUSD&total=sum&group=clientId")
    client = page.locator("#matches tbody tr").first.locator("td a").nth(1).inner_text()
    rows = exported(page, "The matches as CSV")
    assert list(rows[0])[:6] == ["entityId", "entityName", "path", "confidence", "clientId", "dealValueUSD"]
    assert rows[0]["clientId.name"].startswith(client)
    assert "3 could not be decided" in rows[0]["# About this answer"]
    assert len(exported(page, "The undecided as CSV")) == 3
    totals = exported(page, "The totals as CSV")
    assert sum(float(row["sum dealValueUSD"]) for row in totals) == sum(float(row["dealValueUSD"]) for row in rows)
    assert {row["by clientId.name"] for row in totals} == {row["clientId.name"] for row in rows}
    book = exported(page, "Excel")
    assert book.sheetnames == ["Results", "Totals", "Evidence", "Undecided", "About"]
    text = page.request.get(page.url.replace("/ask", "/ask.csv")).text()
    for sheet in (book, text):
        found = read(firm, sheet)
        assert found.requests == []
        assert found.problems == []


def test_notes_are_exported_with_their_properties_whatever_those_are_called(firm, page, tmp_path):
    page.goto("/ask?folder=Shops")
    shown = page.locator("#matches thead a").all_inner_texts()
    assert shown
    assert set(shown) <= set(exported(page, "The matches as CSV")[0])
    page.get_by_text("Columns").click()
    for name in ("size, net", "v1.2"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("button", name="Show these").click()
    expect(page.locator("#matches")).to_contain_text("yes please")
    book = exported(page, "Excel")
    header, first, *_ = book["Results"].values
    assert dict(zip(header, first, strict=True))["size, net"] == 4
    assert any(label == "Left out" and "owner" in detail for label, detail in book["About"].values)
    command = shlex.split(page.locator(".command code").first.text_content())
    assert "yes please" in recall(firm, *command[2 : command.index("--vault")], "--csv")
    recall(firm, "--folder", "Shops", "--xlsx", tmp_path / "a.xlsx")
    assert {"owner", "Größe", "size, net"} <= set(next(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values))


def test_the_column_asked_about_comes_first_and_a_value_leads_to_its_line(page):
    page.goto(f"{MATTERS}&filter=nonCompeteMonths>1")
    expect(page.locator("#matches thead th").nth(1)).to_have_text("Non compete")
    page.locator("#matches td a").first.click()
    expect(page.locator("#pane .here")).to_contain_text(re.compile("non.?compete", re.IGNORECASE))
    page.goto("/ask?filter=city=Leeds")
    page.get_by_role("link", name="Leeds", exact=True).first.click()
    expect(page.locator("#pane .here")).to_have_text("city: Leeds")


def test_inferred_values_are_offered_and_after_back_the_menus_agree_with_the_table(firm, page):
    for question in ("filter=escrowPct>=10&column=status", "total=avg&group=escrowPct", "sort=escrowPct&column=status"):
        page.goto(f"{MATTERS}&{question}")
        expect(page.locator("#inferred")).to_contain_text(re.compile("would (settle|change)"))
    assert "would change the totals" in recall(firm, "--schema", "legal.Matter", "--avg", "escrowPct")
    menu = page.get_by_label("Values that count")
    menu.focus()
    press(page, "ArrowDown")
    expect(menu).to_be_focused()
    expect(page.locator("#inferred")).to_have_count(0)
    page.go_back()
    expect(page.locator("#inferred")).to_be_visible()
    expect(menu).to_have_value("EXTRACTED")


def test_the_overviews_documents_are_listed(page):
    page.goto("/")
    page.get_by_role("link", name="1 Document").click()
    page.get_by_role("link", name="Leaflet.pdf").click()
    expect(page.locator("#pane")).to_contain_text("Leaflet.pdf")


def test_a_fields_own_values_are_picked_kept_whole_and_suggested(page):
    page.goto("/ask?schema=Shop")
    add_filter(page, "Owner", "is one of", "Acme, Inc.")
    page.get_by_role("checkbox", name="Bolt").check()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#matches tbody th a")).to_have_text(["A", "C"])
    add_filter(page, "City", "is", "new york")
    page.get_by_role("button", name="Apply").click()
    page.locator(".suggestion").get_by_role("link", name="New York").click()
    expect(page.locator("#matches tbody th a")).to_have_text(["A"])
    expect(page.locator("#matches thead")).to_contain_text("Größe")
    expect(page.locator("#matches tbody")).to_contain_text("On hold")
    assert listed_values('acme, inc., Bolt,"a, b"', ["Acme", "Acme, Inc."]) == ["acme, inc.", "Bolt", "a, b"]


def test_nothing_is_dropped_in_silence_and_errors_are_in_words(page):
    page.goto(f"{MATTERS}&total=sum&q=escrow")
    expect(page.locator("#no-totals")).to_be_visible()
    add_filter(page, "Opened date", "after")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("“Opened date” has no value")
    press(page, *"soon", "Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^Opened date: 'soon' cannot be used"))
    page.goto("/view?file=Gone.base")
    expect(page.get_by_role("alert").locator("code")).to_have_text("ontovault index")


def test_a_view_about_a_note_opens_from_one_that_embeds_it(page):
    page.goto("/view?file=Made.base")
    expect(page.locator(".rows tbody a")).to_have_text(["C"])
    assert exported(page, "CSV") == [{"file.name": "C"}]
    page.get_by_label("As seen from the note").fill("Bo")
    press(page, "Enter")
    expect(page.locator(".empty")).to_contain_text("for “Bo”")
    expect(page.locator("#host .names", has_text="It has rows for").get_by_role("link")).to_have_text(["Ada"])


def test_a_long_view_has_pages_and_is_exported_whole(page):
    for address in ('/view?dql=LIST WITHOUT ID n FROM "Rows" FLATTEN n', "/view?file=Bo.md"):
        page.goto(address)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("main")).to_contain_text("501 to 620 of 620 rows")
        expect(page.locator(".rows td").first).to_have_text("501")
        assert exported(page, "Excel").active.max_row == 621


def test_the_audits_page_counts_every_error_keeps_its_choices_and_replaces_no_note(firm, page, capsys):
    def write(file, *more):
        return audit.main([*firm.places, "--html", str(file), *more], standalone_mode=False)

    report = firm.folder / "audit.html"
    write(report, "--kind", "broken_link")
    assert "errors of other kinds" in capsys.readouterr().err
    page.goto(report.as_uri())
    with firm.open() as memory:
        expect(page.locator(".title p")).to_contain_text(re.compile(f"^{memory.audit().errors} errors"))
    expect(page.locator("h2")).to_have_text(["Review queue", "Coverage"])
    write(report)
    page.reload()
    page.select_option("#kind", "conflict")
    shown = page.text_content("#count")
    page.goto("/")
    page.go_back()
    assert page.input_value("#kind") == "conflict"
    assert page.text_content("#count") == shown
    for name in ("Ada.md", "Made.base"):
        before = (firm.root / name).read_bytes()
        with pytest.raises(BadUserInput, match="Name a new one"):
            write(firm.root / name)
        assert (firm.root / name).read_bytes() == before


def test_signing_in_ends_on_the_overview_and_signing_out_ends_that_session_alone(browser, firm, page):  # noqa: F811
    other = signed_in(browser, firm)
    expect(other.get_by_role("heading", level=1)).to_have_text("Overview")
    [cookie] = other.context.cookies()
    kept = f"{cookie['name']}={cookie['value']}"
    assert fetch(f"{firm.address}/audit", Cookie=kept)[0] == 200
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("Token")).to_be_visible()
    assert fetch(f"{firm.address}/audit", Cookie=kept)[0] == 401
    assert page.goto("/audit").ok
