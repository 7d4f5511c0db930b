"""An entity's page: its values beside their sources."""

from playwright.sync_api import expect

from tests.support.browser import drag_over, press
from tests.support.vaults import recorded_decisions


def test_an_entity_stands_beside_its_source(office, page):
    page.goto(f"{office.address}/entity?id=MAT-1001")
    page.locator(".fact > summary", has_text="Deal value").click()
    expect(page.locator("#pane mark.focus")).to_contain_text("45")
    assert page.get_by_role("link", name="Obsidian").get_attribute("href").startswith("obsidian://open?path=%2F")
    assert "/runs/" in page.get_by_role("link", name="this Dagster run").get_attribute("href")
    page.locator("#references").get_by_role("link", name="Halden Foods").first.click()
    expect(page.locator("#references")).to_contain_text("Dairy merger")


def test_a_pdfs_value_is_marked_on_its_page_and_in_its_text(office, page):
    page.goto(f"{office.address}/entity?id=contracts/Supply.pdf&field=governingLaw")
    expect(page.get_by_label("Go to page")).to_have_value("2")
    mark = page.locator("rect.focus").bounding_box()
    word = page.locator(".sheet text:has-text('Ohio')").bounding_box()
    assert abs(mark["x"] + mark["width"] - word["x"] - word["width"]) < 8
    assert abs(mark["y"] - word["y"]) < 8
    page.keyboard.press("t")
    expect(page.locator("#pane mark.focus")).to_contain_text("Ohio")


def test_words_selected_on_a_picture_become_the_value_and_its_quote(office, page):
    page.goto(f"{office.address}/entity?id=contracts/Supply.pdf")
    page.locator(".unstated").get_by_role("link", name="Expiration date").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".sheet svg")).to_contain_text("April")
    first = page.locator(".sheet text:text-is('April')").nth(1).bounding_box()
    last = page.locator(".sheet text:text-is('2025')").nth(1).bounding_box()
    drag_over(page, first, last)
    expect(page.locator("#value")).to_have_value("April 9, 2025")
    press(page, "Enter")
    expect(page.locator(".fact[open] summary")).to_contain_text("2025-04-09")
    [made] = recorded_decisions(office, "contracts/Supply.pdf")
    assert made["quote"].endswith("put their names to this on April 9, 2025 at noon.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".fact[open]")).to_contain_text("Undone")
