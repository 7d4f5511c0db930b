"""Review, and the screens beside it, in Chromium. All share one server, and each test has its own entities."""

import re

import click
import pytest
from playwright.sync_api import expect

from index_store.disk.locks import Lock, locked
from ontovault.cli.reports import show_changes
from ontovault.cli.review_steps import step_through
from tests.support.browser import press, select_words
from tests.support.made_files import lines, pdf
from tests.support.notes import note
from tests.support.pottery import pot
from tests.support.processes import eventually
from tests.support.servers import started
from tests.support.vaults import Vault, recorded_decisions

DEAL = {
    "law": {"type": "text"},
    "fee": {"type": "percent"},
    "signed": {"type": "boolean"},
    "sites": {"type": "text", "list": True},
}
POT = {"fired": {"type": "date", "learn": {"precision": 0.99}}}
PACK = {
    "objectTypes": {
        "deal": {"members": [{"folder": "Deals"}], "attachments": True, "fields": DEAL},
        "pot": {"members": [{"folder": "Pots"}], "fields": POT},
    }
}
IN_CONFLICT = note("law:: Utah\n\nIt is governed by the law of Michigan. We have a depot in Leeds.\n", law="Ohio")
SELECTIONS = {
    "Michigan.": "Michigan",
    "“New York”,": "New York",
    "(Texas).": "Texas",
    "Maine);": "Maine",
    "**Iowa**.": "Iowa",
    "Acme, Inc.": "Acme, Inc.",
    "Banco S.p.A.,": "Banco S.p.A.",
    "acme.com.": "acme.com",
    "Korea (South).": "Korea (South)",
    "(500)": "(500)",
    ".5%.": ".5%",
}
DEALS = {
    "typed": note("Nothing is said."),
    "words": note("\n\n".join(f"See {words} here" for words in SELECTIONS)),
    "dropped": IN_CONFLICT,
    "selected": IN_CONFLICT,
    "picked": IN_CONFLICT,
    "undone": IN_CONFLICT,
    "a first": IN_CONFLICT,
    "listed": note("We have a depot in Leeds.", sites="[York, Hull]"),
    "asked": note("signed:: false\n\nBoth have put their names to it.", signed="true"),
    "invalid": note(fee="TBD"),
    "mixed": note("fee:: 5%", fee="TBD"),
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A vault of deals and pots, under `ontovault open`."""
    vault = Vault(tmp_path_factory.mktemp("review"))
    files = {f"Deals/{name}.md": text for name, text in DEALS.items()}
    files["Deals/long.pdf"] = pdf(*(lines(f"This is sheet number {number} of the deal.") for number in range(1, 6)))
    files |= {f"Pots/{number}.md": note(pot(number)[0], fired=pot(number)[1]["fired"]) for number in range(12)}
    files |= {f"Pots/{number}.md": pot(number)[0] for number in range(100, 105)}
    vault.publish(files, packs=[vault.pack(PACK)])
    with started(vault, "open", "--no-browser", "--no-embed", "--by", "ada") as vault.address:
        yield vault


def review(desk, page, deal, field):
    page.goto(f"{desk.address}/review?item=Deals/{deal}.md&of={field}&back=entity")


def decided(desk, deal):
    return [(made["action"], made.get("value")) for made in recorded_decisions(desk, f"Deals/{deal}.md")]


def highlighted(page):
    return page.locator("#decision .primary")


def test_a_typed_value_is_decided_again(desk, page):
    review(desk, page, "typed", "law")
    press(page, "v", *"Ohio", "Enter")
    page.get_by_role("link", name="Decide Law").click()
    page.wait_for_url(re.compile("review"))
    with page.expect_response(lambda response: "/source?" in response.url) as pane:
        page.keyboard.press("1")
    assert pane.value.ok
    press(page, "v", *"Utah", "Enter")
    assert decided(desk, "typed") == [("value", "Ohio"), ("value", "Utah")]


def test_a_selection_loses_the_punctuation_of_its_sentence(desk, page):
    review(desk, page, "words", "law")
    for words, value in SELECTIONS.items():
        select_words(page, words)
        expect(page.locator("#value")).to_have_value(value, timeout=5000)


def test_a_dropped_selection_is_not_recorded(desk, page):
    review(desk, page, "dropped", "law")
    for drop in (page.get_by_role("button", name="Drop the selection").click, lambda: page.keyboard.press("Escape")):
        select_words(page, "Michigan.")
        expect(highlighted(page)).to_contain_text("Save")
        expect(page.locator(".candidate :checked")).to_have_count(0)
        drop()
        expect(highlighted(page)).to_contain_text("Accept")
    press(page, "Enter")
    assert decided(desk, "dropped") == [("value", "Ohio")]


def test_a_records_a_selection_until_a_candidate_is_picked(desk, page):
    for deal, keys, value in [("selected", ["a"], "Michigan"), ("picked", ["2", "Enter"], "Utah")]:
        review(desk, page, deal, "law")
        select_words(page, "Michigan.")
        expect(highlighted(page)).to_contain_text("Save")
        press(page, *keys)
        [made] = recorded_decisions(desk, f"Deals/{deal}.md")
        assert made["value"] == value
        assert ("Michigan" in (made.get("quote") or "")) == (deal == "selected")


def test_a_lists_ticks_and_its_box_agree(desk, page):
    review(desk, page, "listed", "sites")
    select_words(page, "Leeds.")
    expect(page.locator("#value")).to_have_value("York\nHull\nLeeds")
    press(page, "1", "a")
    assert decided(desk, "listed") == [("value", ["Hull", "Leeds"])]


def test_y_and_n_mean_yes_and_no(desk, page):
    for key in "nx":
        review(desk, page, "asked", "signed")
        press(page, key)
    review(desk, page, "asked", "signed")
    select_words(page, "put their names")
    expect(page.locator("#selected")).to_be_visible()
    press(page, "y")
    assert decided(desk, "asked") == [("value", False), ("none", None), ("value", True)]
    assert recorded_decisions(desk, "Deals/asked.md")[-1]["quote"] == "Both have put their names to it."


def test_an_invalid_candidate_is_not_offered_but_can_be_rejected(desk, page):
    review(desk, page, "mixed", "fee")
    expect(page.locator(".candidate:has(:checked) b")).to_have_text("5%")
    review(desk, page, "invalid", "fee")
    expect(page.locator(".candidate :checked")).to_have_count(0)
    page.keyboard.press("1")
    expect(highlighted(page)).to_have_count(0)
    press(page, "a", "r")
    assert decided(desk, "invalid") == [("reject", "TBD")]


def test_back_shows_the_item_that_was_decided(desk, page):
    page.goto(f"{desk.address}/review")
    page.get_by_label("What to review").focus()
    press(page, "l", "Tab", "Enter")
    press(page, "2", "a")
    expect(page.locator("#decision .over")).not_to_contain_text("a first")
    page.go_back()
    expect(page.locator("#decision .over")).to_contain_text("a first")
    expect(page.locator("#decision")).to_contain_text("ada decided it")
    expect(page.locator(".candidate:has(:checked) b")).to_have_text("Utah")


def test_the_history_shows_an_undo_as_one(desk, page, capsys):
    review(desk, page, "undone", "law")
    press(page, "2", "a")
    expect(page.locator(".fact[open] > summary")).to_be_focused()
    press(page, "Tab", *["Tab"] * page.locator(".fact[open] a").count(), "Enter")
    expect(page.locator("#history li > span")).to_contain_text(["undo", "decision"])
    assert [cause for *_, cause in desk.changes("Deals/undone.md")] == ["decision", "decision"]
    assert [change.get("undo") for change in desk.json("changes", "Deals/undone.md")["changes"]] == [None, True]
    with desk.open() as memory:
        show_changes(memory.changes("Deals/undone.md"))
    assert " undo " in capsys.readouterr().out


def test_a_pdf_jumps_to_a_page_and_zooms_and_a_reload_keeps_both(desk, page):
    page.goto(f"{desk.address}/entity?id=Deals/long.pdf")
    expect(page.locator(".sheet svg")).to_contain_text("1")
    width = page.locator(".sheet img").bounding_box()["width"]
    for key in ["g", "4", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".sheet svg")).to_contain_text("4")
    page.keyboard.type("+++")
    page.reload()
    expect(page.locator(".sheet svg")).to_contain_text("4")
    picture = page.locator(".sheet img").bounding_box()
    words = page.locator(".sheet svg").bounding_box()
    assert picture["width"] == pytest.approx(2 * width, abs=2)
    assert words == pytest.approx(picture, abs=1)
    page.keyboard.press("0")
    assert page.locator(".sheet img").bounding_box()["width"] == width
    page.keyboard.type("g9\n")
    expect(page.locator(".jump input:invalid")).to_be_focused()


def test_the_queue_stays_while_a_model_trains(desk, page):
    page.goto(f"{desk.address}/review?field=fired")
    with locked(desk.locations, Lock.TRAINING):  # so that the training which each answer calls for cannot end
        for left in (5, 4):
            expect(page.locator("#left b")).to_have_text(f"{left} to review")
            press(page, "a")
        eventually(lambda: len(desk.review(field="fired")) <= 3)
        page.reload()
        expect(page.locator("#left b")).to_have_text("3 to review")
        expect(page.locator(".candidate:has(:checked)")).to_be_visible()
        assert "Learning is behind" in desk.query(schema="pot", confidenceMinimum="INFERRED").source_notes[0]


def test_fields_sets_no_misses_beside_the_figures_of_a_model_that_serves_nothing(desk, page):
    page.goto(f"{desk.address}/fields?schema=market.pot")
    score = page.locator("#field-fired .score")
    expect(score).to_contain_text(re.compile(r"Serves\s*Nothing yet.*Recall if it served\s*\d+%", re.S))
    expect(score).not_to_contain_text("misses")
    with desk.open() as memory:
        [model] = memory.scores(field="fired").fields[0].methods
    assert model.recall
    assert not model.misses
    assert model.status.endswith("would reach if it served.")


def test_the_terminal_has_the_same_answers(vault, monkeypatch, capsys):
    notes = {f"Deals/{name}.md": DEALS["asked"] for name in "abc"} | {"Deals/d.md": DEALS["mixed"]}
    vault.publish(notes, packs=[vault.pack({"objectTypes": {"deal": PACK["objectTypes"]["deal"]}})])
    monkeypatch.setattr(click, "getchar", iter("ynxa").__next__)
    with vault.open() as memory:
        step_through(memory, lambda limit: memory.review(limit=limit), "ada")
    assert decided(vault, "a") == [("value", True)]
    assert decided(vault, "b") == [("value", False)]
    assert decided(vault, "c") == [("none", None)]
    assert decided(vault, "d") == [("value", 5)]
    assert "[a]ccept 5 " in capsys.readouterr().out
