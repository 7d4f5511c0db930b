"""Who may see and change what, and that a note cannot act in a page."""

import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MILLISECONDS, form_of, press, sign_in
from tests.support.notes import matter
from tests.support.office import CONTRACT, ESCROW_PAGE, HOSTILE, TOKEN
from tests.support.servers import fetch, started
from tests.support.vaults import recorded_decisions


def test_a_notes_html_stays_text_and_every_screen_fits_a_phone(office, page):
    page.set_viewport_size({"width": 375, "height": 700})
    hostile = ["/entity?id=CLT-9&field=industry", "/review?item=CLT-9&of=industry", "/audit?kind=conflict"]
    hostile += ["/ask?schema=legal.Client&confidence=AMBIGUOUS", "/ask?q=alert", "/view?dql=TABLE industry"]
    for address in [*hostile, "/", "/fields", "/changes", "/views", "/note?path=Log/01.md", ESCROW_PAGE]:
        assert page.goto(office.address + address).ok
        if address in hostile:
            assert HOSTILE in page.locator("main").text_content(), address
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
    assert recorded_decisions(office, "MAT-1004") == []
    assert fetch(address, form)[0] == 200
    assert fetch(address, form)[0] == 409  # the same form again
    assert len(recorded_decisions(office, "MAT-1004")) == 1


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


def test_signing_in_ends_on_the_overview_and_signing_out_ends_that_session_alone(browser, showroom, reader):
    other = browser.new_page(base_url=showroom.address)
    other.set_default_timeout(PATIENCE_MILLISECONDS)
    sign_in(other, TOKEN)
    expect(other.get_by_role("heading", level=1)).to_have_text("Overview")
    [cookie] = other.context.cookies()
    kept = f"{cookie['name']}={cookie['value']}"
    assert fetch(f"{showroom.address}/audit", Cookie=kept)[0] == 200
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("Token")).to_be_visible()
    assert fetch(f"{showroom.address}/audit", Cookie=kept)[0] == 401
    assert reader.goto("/audit").ok
