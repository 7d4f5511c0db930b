"""From an answer's undecided entities through the queue, and back to the answer."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press, select_words
from tests.support.notes import matter
from tests.support.office import ESCROW_PAGE
from tests.support.vaults import recorded_decisions


def test_the_undecided_are_settled_by_keyboard(office, page):
    notes = {file: file.read_bytes() for file in office.root.rglob("*.md")}
    page.goto(office.address + ESCROW_PAGE)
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
    [made] = recorded_decisions(office, "MAT-1005")
    assert made["value"] == 20
    assert made["by"] == "ada"
    assert made["quote"].startswith("The escrow was reduced from 20% to")
    press(page, "u")
    press(page, "a")
    page.get_by_role("link", name="Go through it again").click()
    expect(item).to_contain_text("Warehouse lease")
    press(page, "n")
    page.get_by_role("link", name="See the answer").click()
    expect(page.locator("#matched")).to_have_text("5 matched of 7")
    values = [office.explain(f"MAT-{number}", "escrowPct") for number in (1005, 1006, 1007)]
    assert [found.value for found in values] == [14, 11, None]
    assert {found.extraction_method for found in values} == {"steward"}
    assert {file: file.read_bytes() for file in office.root.rglob("*.md")} == notes
    page.goto(office.address)
    expect(page.locator(".history li", has_text="Dairy merger").first).to_contain_text("11%")


@pytest.mark.parametrize(("key", "number"), [("a", 1002), ("n", 1003)])
def test_a_decision_on_a_stale_page_is_refused_and_the_new_evidence_shown(office, page, key, number):
    page.goto(f"{office.address}/review?item=MAT-{number}&of=nonCompeteMonths")
    office.write({f"Later {number}.md": matter(number, "non-compete:: 7 months\n")})
    press(page, key)
    expect(page.get_by_role("alert")).to_contain_text("Nothing was decided")
    expect(page.locator(".candidates")).to_contain_text("7 months")
    assert recorded_decisions(office, f"MAT-{number}") == []
