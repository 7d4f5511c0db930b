"""Adding a field in the workbench, and having it learned or read."""

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.llm_replies import completion
from tests.support.notes import note
from tests.support.processes import eventually
from tests.support.servers import started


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
    endpoint.reply = lambda request: completion({"petsAllowed": {"quote": "The tenant may keep a cat", "value": True}})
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
