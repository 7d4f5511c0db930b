"""Chromium, and what a person does in it."""

import csv
import io
import shutil
from contextlib import contextmanager

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 60_000
expect.set_options(timeout=PATIENCE_MILLISECONDS)


@contextmanager
def chromium():
    """A running browser. The test is skipped where there is none."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@contextmanager
def watched(page, *own_addresses):
    """The page, closed afterwards. It may not fail, open a dialog, break its content policy or fetch from elsewhere."""
    faults = []

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith(own_addresses):
            faults.append(request.url)

    def check_response(response):
        if response.status == 500:
            faults.append(response.url)

    page.set_default_timeout(PATIENCE_MILLISECONDS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("console", check_message)
    page.on("request", check_request)
    page.on("response", check_response)
    yield page
    page.close()
    assert faults == []


def press(page, *keys):
    """Presses the keys in turn, and waits for the page that the last one leads to."""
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


def form_of(page, selector):
    return page.locator(selector).evaluate("form => Object.fromEntries(new FormData(form))")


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


def sign_in(page, token):
    page.goto("/sign-in")
    page.get_by_label("Token").fill(token)
    press(page, "Enter")
