"""The audit's page, as the command writes it to a file."""

import re

import pytest
from playwright.sync_api import expect

from ontology_packs.errors import BadUserInput
from ontovault.cli.reading import audit


def test_the_audits_page_counts_every_error_keeps_its_choices_and_replaces_no_note(showroom, reader, capsys):
    def write(file, *more):
        return audit.main([*showroom.places, "--html", str(file), *more], standalone_mode=False)

    report = showroom.folder / "audit.html"
    write(report, "--kind", "broken_link")
    assert "errors of other kinds" in capsys.readouterr().err
    reader.goto(report.as_uri())
    with showroom.open() as memory:
        expect(reader.locator(".title p")).to_contain_text(re.compile(f"^{memory.audit().errors} errors"))
    expect(reader.locator("h2")).to_have_text(["Review queue", "Coverage"])
    write(report)
    reader.reload()
    reader.select_option("#kind", "conflict")
    shown = reader.text_content("#count")
    reader.goto("/")
    reader.go_back()
    assert reader.input_value("#kind") == "conflict"
    assert reader.text_content("#count") == shown
    for name in ("Ada.md", "Made.base"):
        before = (showroom.root / name).read_bytes()
        with pytest.raises(BadUserInput, match="Name a new one"):
            write(showroom.root / name)
        assert (showroom.root / name).read_bytes() == before
