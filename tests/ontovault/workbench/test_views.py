"""Bases and Dataview queries in the workbench."""

from playwright.sync_api import expect

from tests.support.browser import exported, press


def test_views_are_listed_and_run(office, page):
    page.goto(f"{office.address}/views")
    page.get_by_role("link", name="Done").click()
    expect(page.locator("tbody tr")).to_contain_text(["Conveyor maker"])
    page.goto(f"{office.address}/views")
    page.get_by_label("A Dataview query").fill('LIST FROM "Clients"')
    page.get_by_role("button", name="Run the query").click()
    page.get_by_role("link", name="Halden Foods").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Halden Foods")


def test_a_view_about_a_note_opens_from_one_that_embeds_it(reader):
    reader.goto("/view?file=Made.base")
    expect(reader.locator(".rows tbody a")).to_have_text(["C"])
    assert exported(reader, "CSV") == [{"file.name": "C"}]
    reader.get_by_label("As seen from the note").fill("Bo")
    press(reader, "Enter")
    expect(reader.locator(".empty")).to_contain_text("for “Bo”")
    expect(reader.locator("#host .names", has_text="It has rows for").get_by_role("link")).to_have_text(["Ada"])


def test_a_long_view_has_pages_and_is_exported_whole(reader):
    for address in ('/view?dql=LIST WITHOUT ID n FROM "Rows" FLATTEN n', "/view?file=Bo.md"):
        reader.goto(address)
        reader.get_by_role("link", name="Next").click()
        expect(reader.locator("main")).to_contain_text("501 to 620 of 620 rows")
        expect(reader.locator(".rows td").first).to_have_text("501")
        assert exported(reader, "Excel").active.max_row == 621


def test_a_view_that_is_not_indexed_names_the_command_to_run(reader):
    reader.goto("/view?file=Gone.base")
    expect(reader.get_by_role("alert").locator("code")).to_have_text("ontovault index")
