"""The workbench in Chromium, behind the commands that start it."""

import csv
import io
import json
import re
import shlex
import shutil
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.examples import EXAMPLES
from tests.support.made_files import lines, pdf
from tests.support.notes import matter, note
from tests.support.processes import COMMAND, eventually, free_port
from tests.support.vaults import Vault

HOSTILE = "<img src=x onerror=alert(1)>"
ESCROW = "/ask?schema=legal.Matter&filter=escrowPct%3E%3D10"
CONTRACT = pdf(
    lines("Supply Agreement\n\nThe first delivery is due on June 1, 2025."),
    lines("This Agreement shall be governed by the laws of the State of Ohio.\n\nThe goods were last counted on")
    + lines("April 9, 2025 and the parties put their names to this on April 9, 2025 at noon.", top=142),
)
expect.set_options(timeout=60_000)


@contextmanager
def started(vault, *arguments):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, *arguments, "--port", str(port), *vault.places]) as process:
        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """The example firm with a contract, a base and a hostile note, under `ontovault open`. Each test has its own entities."""
    folder = tmp_path_factory.mktemp("office")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "firm"))
    files = {
        "contracts/Supply.pdf": CONTRACT,
        f"{HOSTILE}.md": note(
            f"<script>alert(2)</script>\nindustry:: {HOSTILE}\n", client_id="CLT-9", client_name="X", industry="b"
        ),
        "Closed.base": 'filters: status == "Closed"\nviews: [{type: table, name: Done, order: [file.name, escrow]}]',
        ".obsidian/secret.md": "hidden words",
    }
    vault.publish(files | {f"Log/{at:02}.md": note("x", day=at) for at in range(60)}, packs=["legal", "contracts"])
    with started(vault, "open", "--no-browser", "--by", "ada") as vault.address:
        yield vault


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """No page may fail, open a dialog, break its content policy or fetch from elsewhere."""
    page = browser.new_page()
    faults = []
    page.set_default_timeout(60_000)
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    page.on("response", lambda response: response.status == 500 and faults.append(response.url))
    yield page
    page.close()
    assert faults == []


def press(page, *keys):
    """The last key leads to another page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def drag_over(page, first, last):
    page.mouse.move(first["x"] + 1, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, last["y"] + last["height"] / 2, steps=3)
    page.mouse.up()


def select_words(page, words):
    box = page.locator(".line", has_text=words).evaluate(
        """(line, words) => {
            const node = [...line.childNodes].find(node => node.data?.includes(words)), range = new Range();
            range.setStart(node, node.data.indexOf(words));
            range.setEnd(node, range.startOffset + words.length);
            return range.getBoundingClientRect().toJSON();
        }""",
        words,
    )
    drag_over(page, box, box)


def decisions(vault, entity_id):
    made = (json.loads(line) for file in vault.root.glob(".ontovault/decisions/*") for line in file.open())
    return [decision for decision in made if decision["entityId"] == entity_id]


def fetch(address, form=None, **headers):
    request = urllib.request.Request(address, form and urlencode(form).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def form_of(page, selector):
    return page.locator(selector).evaluate("form => Object.fromEntries(new FormData(form))")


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
    expect(page.locator("#matches tbody tr").first.get_by_role("img", name="In conflict")).to_be_visible()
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


def test_notes_are_searched_and_paged_and_a_bad_question_says_why(office, page):
    page.goto(f"{office.address}/ask?folder=Log&sort=day:desc")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#matches tbody th a")).to_have_text([f"{at:02}" for at in range(9, -1, -1)])
    page.get_by_role("link", name="All notes").click()
    page.get_by_role("searchbox").fill("harbour")
    press(page, "Enter")
    expect(page.locator(".snippet mark")).to_have_text("harbour")
    page.locator("#matches tbody th a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Warehouse lease")
    assert page.goto(f"{office.address}/ask?schema=legal.Matter&filter=escorwPct>1").status == 400
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'escrowPct'")


def test_an_entity_stands_beside_its_source(office, page):
    page.goto(f"{office.address}/entity?id=MAT-1001")
    page.locator(".fact > summary", has_text="Deal value").click()
    expect(page.locator("#pane mark.focus")).to_contain_text("45")
    assert page.get_by_role("link", name="Obsidian").get_attribute("href").startswith("obsidian://open?path=%2F")
    assert "/runs/" in page.get_by_role("link", name="this Dagster run").get_attribute("href")
    page.locator("#references").get_by_role("link", name="Halden Foods").first.click()
    expect(page.locator("#references")).to_contain_text("Dairy merger")

    page.goto(f"{office.address}/entity?id=contracts/Supply.pdf&field=governingLaw")
    expect(page.get_by_label("Go to page")).to_have_value("2")
    mark, word = (page.locator(found).bounding_box() for found in ("rect.focus", ".sheet text:has-text('Ohio')"))
    assert abs(mark["x"] + mark["width"] - word["x"] - word["width"]) < 8
    assert abs(mark["y"] - word["y"]) < 8
    page.keyboard.press("t")
    expect(page.locator("#pane mark.focus")).to_contain_text("Ohio")


def test_the_undecided_are_settled_by_keyboard(office, page):
    notes = {file: file.read_bytes() for file in office.root.rglob("*.md")}
    page.goto(office.address + ESCROW)
    page.get_by_role("link", name="Review them").click()
    item = page.locator("#decision .over")
    expect(item).to_contain_text("Dairy merger")
    press(page, "r")
    expect(page.locator("#last")).to_contain_text("You rejected “8%”")
    press(page, "u")
    expect(page.locator(".candidate b")).to_have_text(["8%", "11%"])
    page.keyboard.press("2")
    expect(page.locator("#pane .files [aria-current]")).to_have_text("Dairy call.md")
    press(page, "Enter")
    expect(item).to_contain_text("Warehouse lease")
    press(page, "s")
    expect(item).to_contain_text("Vision start-up")
    press(page, "v", *"soon", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("'soon' is not")
    page.locator("#value").clear()
    select_words(page, "20%")
    press(page, "Enter")
    assert [(made["value"], made["by"]) for made in decisions(office, "MAT-1005")] == [(20, "ada")]
    assert decisions(office, "MAT-1005")[0]["quote"].startswith("The escrow was reduced from 20% to")
    press(page, "u")
    press(page, "a")
    page.get_by_role("link", name="Go through it again").click()
    expect(item).to_contain_text("Warehouse lease")
    press(page, "n")
    page.get_by_role("link", name="See the answer").click()
    expect(page.locator("#matched")).to_have_text("5 matched of 7")
    values = [office.explain(f"MAT-{number}", "escrowPct") for number in (1005, 1006, 1007)]
    assert [(found.value, found.extraction_method) for found in values] == [(v, "steward") for v in (14, 11, None)]
    assert {file: file.read_bytes() for file in office.root.rglob("*.md")} == notes
    page.goto(office.address)
    expect(page.locator(".history li", has_text="Dairy merger").first).to_contain_text("11%")


def test_words_selected_on_a_picture_become_the_value_and_its_quote(office, page):
    page.goto(f"{office.address}/entity?id=contracts/Supply.pdf")
    page.locator(".unstated").get_by_role("link", name="Expiration date").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".sheet svg")).to_contain_text("April")
    drag_over(
        page, *(page.locator(f".sheet text:text-is('{word}')").nth(1).bounding_box() for word in ("April", "2025"))
    )
    expect(page.locator("#value")).to_have_value("April 9, 2025")
    press(page, "Enter")
    expect(page.locator(".fact[open] summary")).to_contain_text("2025-04-09")
    [made] = decisions(office, "contracts/Supply.pdf")
    assert made["quote"].endswith("put their names to this on April 9, 2025 at noon.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".fact[open]")).to_contain_text("Undone")


@pytest.mark.parametrize(("key", "number"), [("a", 1002), ("n", 1003)])
def test_a_decision_on_a_stale_page_is_refused_and_the_new_evidence_shown(office, page, key, number):
    page.goto(f"{office.address}/review?item=MAT-{number}&of=nonCompeteMonths")
    office.write({f"Later {number}.md": matter(number, "non-compete:: 7 months\n")})
    press(page, key)
    expect(page.get_by_role("alert")).to_contain_text("Nothing was decided")
    expect(page.locator(".candidates")).to_contain_text("7 months")
    assert decisions(office, f"MAT-{number}") == []


def test_an_open_page_says_when_the_index_has_moved_on(office, page):
    page.goto(f"{office.address}/ask?q=zeppelin")
    office.write({"Airships.md": "A zeppelin."})
    expect(page.locator("#stale")).to_be_visible()
    eventually(lambda: office.ids(query="zeppelin", mode="keyword"))
    page.get_by_role("link", name="Show it afresh").click()
    expect(page.locator("#matches")).to_contain_text("Airships")


def test_views_are_listed_and_run(office, page):
    page.goto(f"{office.address}/views")
    page.get_by_role("link", name="Done").click()
    expect(page.locator("tbody tr")).to_contain_text(["Conveyor maker"])
    page.goto(f"{office.address}/views")
    page.get_by_label("A Dataview query").fill('LIST FROM "Clients"')
    page.get_by_role("button", name="Run the query").click()
    page.get_by_role("link", name="Halden Foods").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Halden Foods")


def test_a_notes_html_stays_text_and_every_screen_fits_a_phone(office, page):
    page.set_viewport_size({"width": 375, "height": 700})
    hostile = ["/entity?id=CLT-9&field=industry", "/review?item=CLT-9&of=industry", "/audit?kind=conflict"]
    hostile += ["/ask?schema=legal.Client&confidence=AMBIGUOUS", "/ask?q=alert", "/view?dql=TABLE industry"]
    for address in [*hostile, "/", "/fields", "/changes", "/views", "/note?path=Log/01.md", ESCROW]:
        assert page.goto(office.address + address).ok
        assert address not in hostile or HOSTILE in page.locator("main").text_content(), address
        assert page.locator("main :is(img, script)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address
        unnamed = re.findall(
            r"- (?:button|link|textbox|searchbox|combobox|img)(?::|$)", page.locator("body").aria_snapshot(), re.M
        )
        assert unnamed == [], address


def test_only_indexed_files_are_served(office):
    (office.folder / "outside.pdf").write_bytes(CONTRACT)
    for path in (".obsidian/secret.md", "../outside.pdf", office.folder / "outside.pdf"):
        for route in ("/note", "/source", "/page.png", "/page-marks"):
            assert fetch(f"{office.address}{route}?{urlencode({'path': path})}")[0] == 404
        assert fetch(f"{office.address}/view?{urlencode({'file': path})}")[0] == 400
    for address in ("/static/..%2Fapp.py", "/page.png?path=contracts/Supply.pdf&page=3", "/graphql", "/mcp"):
        assert fetch(office.address + address)[0] == 404


def test_a_change_needs_this_servers_own_form(office, page):
    policy = page.goto(f"{office.address}/review?item=MAT-1004&of=status").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    form = form_of(page, "#decision") | {"action": "accept"}
    address = f"{office.address}/review"
    assert fetch(address, form | {"key": "guessed"})[0] == 403
    assert fetch(address, form, Origin="https://elsewhere.example")[0] == 403
    assert fetch(address, form, Origin="http://127.0.0.1:1")[0] == 403
    assert fetch(address, form, **{"Sec-Fetch-Site": "same-site"})[0] == 403
    assert fetch(address, form, Host="elsewhere.example")[0] == 421
    assert fetch(address, form | {"why": "x" * 1_000_000})[0] == 413
    assert fetch(f"{address}?{urlencode(form)}")[0] == 200
    assert decisions(office, "MAT-1004") == []
    assert [fetch(address, form)[0] for _ in range(2)] == [200, 409]
    assert len(decisions(office, "MAT-1004")) == 1


def test_under_serve_a_browser_signs_in_and_only_reads(vault, page):
    vault.publish({"a.md": matter(1, "The escrow is 5%.")})
    with started(vault, "serve", "--http", "--token", "sesame") as address:
        assert page.goto(f"{address}/review").status == 401
        assert {fetch(address + route)[0] for route in ("/ask.csv", "/activity", "/source?path=a.md")} == {401}
        page.get_by_label("Token").fill("guess")
        press(page, "Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        page.get_by_label("Token").fill("sesame")
        press(page, "Enter")
        expect(page.locator("#decision")).to_contain_text("--allow-writes")
        form = form_of(page, "#decision") | {"action": "accept"}
        for route in ("/review", "/fields", "/draft"):
            status, text = fetch(address + route, form, Authorization="Bearer sesame")
            assert status == 403
            assert "only reads" in text
        assert page.request.post(f"{address}/graphql", data={"query": "{__typename}"}).status == 401
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
    assert not (vault.root / ".ontovault").exists()


def test_from_an_untyped_vault_to_a_measured_field(vault, page):
    for at in range(1, 13):
        body = f"The flat was painted on May {at}, 2020. The tenant signed on March {at}, 2024, in room {at}."
        vault.write({f"Leases/Lease {at}.md": note(body, type="lease", rent=100 * at)})
    with started(vault, "open", "--no-browser", "--no-embed") as address:
        page.goto(address)
        expect(page.locator(".offer")).to_contain_text("1 type in 12 of 12 files")
        page.get_by_role("button", name="Activate this pack").click()
        page.get_by_role("link", name="Fields of").click()
        page.get_by_label("Name", exact=True).fill("Rent")
        page.get_by_role("combobox", name="Type").select_option(label="Date")
        page.get_by_label("Description").fill("The date on which the tenant signed.")
        page.get_by_role("button", name="Add and start reviewing").click()
        expect(page.get_by_role("alert")).to_contain_text("already has the field rent")
        page.get_by_label("Name", exact=True).fill("Signed on")
        page.get_by_role("button", name="Add and start reviewing").click()
        for _ in range(9):
            page.locator(".candidate", has_text="2024-03").click()
            page.wait_for_load_state()
            press(page, "a")
        page.get_by_role("link", name="Fields", exact=True).click()

        def measured():
            page.reload()
            return " ".join(page.locator("#field-signedOn").inner_text().split())

        eventually(lambda: "Examples 9" in measured())
        with vault.open() as memory:
            [score] = memory.scores(field="signedOn").fields[0].methods
        assert score.serves
        assert f"Precision {score.precision:.0%} Recall {score.recall:.0%}" in measured()
    assert sorted(file.name for file in vault.root.iterdir()) == [".ontovault", "Leases"]


def test_a_new_field_is_previewed_and_then_read_by_the_endpoint(vault, page, endpoint):
    def reply(request):
        answer = {"petsAllowed": {"quote": "The tenant may keep a cat", "value": True}}
        return 200, {"choices": [{"finish_reason": "stop", "message": {"content": json.dumps(answer)}}]}

    endpoint.reply = reply
    notes = {f"Leases/{at}.md": note(f"Flat {at}. The tenant may keep a cat.", type="lease") for at in range(7)}
    pack = vault.pack({"objectTypes": {"lease": {"fields": {"rent": {"type": "money"}}}}})
    vault.publish(notes, packs=[pack], llm_url=endpoint.url, llm_model="tiny")
    with started(vault, "open", "--no-browser") as address:
        page.goto(f"{address}/fields")
        page.get_by_label("Name", exact=True).fill("Pets allowed")
        page.get_by_role("combobox", name="Type").select_option(label="Yes or no")
        page.get_by_label("Description").fill("May the tenant keep a pet?")
        page.get_by_role("button", name="Have tiny read five").click()
        expect(page.locator("#preview")).to_contain_text("The whole job is 7 documents")
        assert len(endpoint.requests) == 5
        page.get_by_role("button", name="Add, and have them all read").click()
        eventually(lambda: len(vault.query(schema="lease", confidenceMinimum="INFERRED").hits[-1].fields) == 1)
    assert len(endpoint.requests) == 7
    assert len(vault.ids(["petsAllowed=true"], schema="lease", confidenceMinimum="INFERRED")) == 7
