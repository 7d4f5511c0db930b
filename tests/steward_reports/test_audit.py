"""What the audit finds, and how the command and its page show it."""

import pytest

from tests.support.browser import chromium, watched
from tests.support.notes import MARKET, matter, note


@pytest.fixture
def untidy(vault):
    vault.write(
        {
            "required.md": note(objectType="competitor"),
            "invalid.md": note(type="competitor", name="A", stage="series-z"),
            "strict.md": note(type="memo", topic="fine", tags="[a]", extra=1),
            "undeclared.md": note(objectType="competiter"),
            "blank.md": note(objectType='""', type="anything"),
            "conflict.md": matter(
                1, "escrow:: 15 <img src=x onerror=alert(1)>\nescrow:: 14", client="CLT-1", escrow=12
            ),
            "prose.md": matter(2, "The escrow is 15%.", client="Nobody", escrow=12),
            "twin.md": matter(2),
            "client.md": note(client_id="CLT-1", client_name="C"),
            "link.md": "one\n[[</script> gone]]",
            "yaml.md": note(a="b: c"),
            "empty.md": "\n",
            "binary.md": b"\xff",
        }
    )
    return vault.publish(packs=["legal", vault.pack(MARKET)])


def test_each_fault_is_found_at_its_place(untidy):
    before = untidy.write({"new.md": "text"}).content()
    assert [(found.kind, found.severity, found.path, found.line, found.field) for found in untidy.findings()] == [
        ("skipped_file", "error", "binary.md", 1, None),
        ("invalid_frontmatter", "error", "yaml.md", 2, None),
        ("conflict", "error", "conflict.md", 4, "escrowPct"),
        ("invalid_value", "error", "conflict.md", 6, "escrowPct"),
        ("invalid_value", "error", "invalid.md", 4, "stage"),
        ("missing_required", "error", "required.md", 1, "name"),
        ("undeclared_key", "error", "strict.md", 5, "extra"),
        ("undeclared_type", "error", "undeclared.md", 2, "objectType"),
        ("unresolved_reference", "error", "prose.md", 3, "clientId"),
        ("contradiction", "warning", "prose.md", 6, "escrowPct"),
        ("duplicate_id", "warning", "twin.md", 2, "id"),
        ("broken_link", "warning", "link.md", 2, None),
        ("empty_note", "warning", "empty.md", 1, None),
        ("stale_note", "warning", "new.md", 1, None),
    ]
    assert untidy.content() == before
    assert untidy.ids(objectType="competitor") == ["invalid.md", "required.md"]


def test_an_undeclared_type_is_no_violation_of_a_pack_that_nobody_chose(vault):
    assert vault.publish({"a.md": note(objectType="pot")}).findings() == []


def test_only_errors_fail_the_command(untidy):
    assert "0 errors and 1 warning" in untidy.run("audit", "--kind", "broken_link").stdout
    printed = untidy.run("audit", status=1).stdout
    assert "9 errors and 4 warnings" in printed
    assert "1 link to notes not yet written" in printed
    assert "gone" not in printed
    assert "Did you mean 'conflict'" in untidy.json("audit", "--kind", "conflcit", status=2)["error"]["message"]


@pytest.fixture
def page():
    with chromium() as browser, watched(browser.new_page(), "file:") as page:
        yield page


def test_the_report_in_a_browser(untidy, page):
    untidy.publish({"many.md": "[[gone]]\n" * 10_000}).run("audit", "--html", untidy.folder / "audit.html", status=1)
    page.goto((untidy.folder / "audit.html").as_uri())
    assert page.text_content("#count") == "12 of 12 shown"
    assert page.text_content("#unwritten").startswith("10,001 links to notes not yet written")
    page.select_option("#kind", "broken_link")
    assert page.text_content("#count") == "100 of 10,001 shown"
    assert page.get_attribute(".field:has-text('escrowPct') .bar", "aria-label") == "1 extracted, 1 ambiguous"
    page.select_option("#kind", "conflict")
    assert page.locator("article mark").all_text_contents() == ["12", "15 <img src=x onerror=alert(1)>", "14"]
    assert page.get_attribute("article a", "href").startswith("obsidian://open?path=%2F")
    page.select_option("#kind", "")
    page.select_option("#type", "competitor")
    assert page.locator("article").count() == 2
    assert page.locator("img").count() == 0
