"""Documents in a vault: whose facts they give, the page behind each, and what an unread one leaves undecided."""

import os

import pytest

from pipelines.stages.run import Run
from pipelines.update import update_facts
from tests.support.examples import EXAMPLES
from tests.support.llm_replies import completion
from tests.support.made_files import lines, pdf
from tests.support.notes import matter, note
from tests.support.vaults import Vault, undecided

LAW = "This Agreement is governed by the laws of the State of {}."
NEW_YORK = {
    "schema": "contracts.Contract",
    "filters": {"governingLaw": {"eq": "New York"}},
    "confidenceMinimum": "INFERRED",
}
WITH_ATTACHMENTS = "extends: legal\nobjectTypes:\n  Matter:\n    attachments: true\n"


def contract(law="New York"):
    return pdf(lines("The parties agree as follows."), lines(f"Zebras are delivered weekly.\n{LAW.format(law)}"))


def contracts(vault, files=None, **options):
    return vault.publish(files, packs=["contracts"], **options)


def test_a_loose_pdf_is_an_entity_with_a_page_for_each_value(vault):
    contracts(vault, {"Contracts/a.PDF": contract(), "Contracts/b.pdf": contract("Ohio"), "other/c.pdf": contract()})
    [hit] = vault.query(**NEW_YORK).hits
    source = hit.evidence["governingLaw"]
    assert hit.entity_id == "Contracts/a.PDF"
    assert source.page == 2
    assert source.link == "Contracts/a.PDF#page=2"
    assert vault.explain("a", "governingLaw").evidence[0].page == 2
    assert vault.report["notes"]["total"] == 0
    assert vault.report["attachments"]["added"] == 3
    assert vault.ids() == []
    assert vault.query(where={"path": ["x"], "exists": False}).filtered_entities == 0


@pytest.mark.parametrize("mode", ["keyword", "regex", "vector", "hybrid"])
def test_every_search_finds_a_document_and_its_page(vault, mode):
    contracts(vault, {"Contracts/a.pdf": contract(), "n.md": "Kilns are hot."}, embed=mode in ("vector", "hybrid"))
    for request in ({}, {"schema": "contracts.Contract"}, {"folder": "Contracts"}):
        hit = vault.query(query="Zebras", mode=mode, **request).hits[0]
        assert hit.path == "Contracts/a.pdf"
        assert hit.page == 2
        assert hit.link == "Contracts/a.pdf#page=2"


def test_read_note_gives_a_page(vault):
    with contracts(vault, {"a.pdf": contract(), "bad.pdf": b"junk"}).open() as memory:
        whole = memory.read_note("a.pdf")
        second = memory.read_note("[[a.pdf#page=2]]")
        assert whole.page == 1
        assert whole.end_page == 2
        assert whole.total_pages == 2
        assert second.page == 2
        assert second.text.split()[0] == "Zebras"
        assert "Zebras" not in memory.read_note("a.pdf", page=1).text
        assert memory.read_note("bad.pdf").unread


@pytest.mark.parametrize(
    ("text", "path", "value"),
    [
        (matter(1, "![[signed.txt]]"), "files/signed.txt", 12),
        (matter(1, "![copy](files/signed%20copy.txt)"), "files/signed copy.txt", 12),
        (matter(1, signed='"[[signed.txt|copy]]"'), "files/signed.txt", 12),
        (matter(1, "signed:: [copy](files/signed.txt)"), "files/signed.txt", 12),
        (matter(1), "Deal.TXT", 12),
        (matter(1, "See [[signed.txt]]."), "files/signed.txt", None),
        (matter(1), "files/Deal.txt", None),
    ],
)
def test_a_file_is_attached_by_an_embed_a_property_or_its_stem(vault, text, path, value):
    vault.publish({"Deal.md": text, path: "billing type:: Flat\n\nThe escrow is 12%."})
    assert vault.explain("MAT-0001", "escrowPct").value is None
    vault.publish(packs=[vault.pack(WITH_ATTACHMENTS, "own.yaml")])
    assert vault.explain("MAT-0001", "escrowPct").value == value
    assert vault.explain("MAT-0001", "billingType").value is None
    assert vault.report["attachmentsRead"] == 0


def test_a_declared_value_wins_and_two_versions_conflict(vault):
    notes = {"a.md": matter(1, "![[v1.txt]]", escrow=10), "b.md": matter(2, "![[v1.txt]] ![[v2.txt]]")}
    notes |= {"v1.txt": "The escrow is 12%. Walrus.", "v2.txt": "The escrow is 15%."}
    vault.publish(notes, packs=[vault.pack(WITH_ATTACHMENTS, "own.yaml")])
    assert vault.explain("MAT-0001", "escrowPct").confidence == "EXTRACTED"
    assert vault.explain("MAT-0002", "escrowPct").confidence == "AMBIGUOUS"
    found = vault.findings("contradiction", "conflict", "duplicate_id")
    assert [(f.kind, f.path, f.entity_id) for f in found] == [
        ("conflict", "v1.txt", "MAT-0002"),
        ("contradiction", "v1.txt", "MAT-0001"),
    ]
    assert vault.ids(schema="legal.Matter", query="walrus", mode="keyword") == ["MAT-0001", "MAT-0002"]


def test_what_cannot_be_read_is_a_finding_and_leaves_its_entity_undecided(vault):
    files = {"Contracts/damaged.pdf": b"%PDF-1.4 junk", "Contracts/old.doc": b"x", "Contracts/.away.pdf.icloud": b""}
    files |= {
        "Contracts/~$lock.docx": b"x",
        "else/old.doc": b"x",
        "else/bad.pdf": b"x",
        "Contracts/good.pdf": contract(),
    }
    files |= {"Contracts/both.md": "![[x.txt]] ![[x.rtf]]", "x.txt": LAW.format("New York"), "x.rtf": b"x"}
    result = contracts(vault, files).query(**NEW_YORK)
    assert [hit.entity_id for hit in result.hits] == ["Contracts/good.pdf"]
    assert [entity[0].removeprefix("Contracts/") for entity in undecided(result)] == [
        "both.md",
        "away.pdf",
        "damaged.pdf",
        "old.doc",
    ]
    assert all("could not be read" in entity.cause for entity in result.undecided.entities)
    assert result.freshness.unreadable_notes == 5
    assert result.freshness.unreadable_attachments == 5
    assert result.freshness.changed_notes == 0
    assert vault.ids(schema="contracts.Contract", filters={"effectiveDate": {"isNull": True}}) == ["Contracts/good.pdf"]
    assert [f.path for f in vault.findings("unsearchable_attachment")] == ["else/bad.pdf"]
    assert ".doc" in next(f.message for f in vault.findings("unread_attachment") if f.path == "Contracts/old.doc")


def test_notes_are_published_before_documents_are_read(vault):
    vault.write({"Contracts/a.pdf": contract(), "Contracts/b.md": note(governing_law="New York")})
    update_facts(Run(vault.locations, direct=True), ["contracts"])
    result = vault.query(**NEW_YORK)
    assert vault.ids(**NEW_YORK) == ["Contracts/b.md"]
    assert result.freshness.pending_files == 1
    assert "yet to be read" in result.undecided.entities[0].cause
    assert len(contracts(vault).ids(**NEW_YORK)) == 2
    assert vault.query().freshness.pending_files == 0
    assert vault.changes() == []


def test_an_unchanged_renamed_or_copied_file_is_not_read_again(vault):
    def after(change=None):
        """How many attachments the next run reads, adds, changes and removes."""
        counts = contracts(vault, change).report
        return counts["attachmentsRead"], *(counts["attachments"][name] for name in ("added", "changed", "removed"))

    assert after({"Contracts/a.pdf": contract()}) == (1, 1, 0, 0)
    os.utime(vault.root / "Contracts/a.pdf", (1, 1))
    assert after() == (0, 0, 0, 0)
    (vault.root / "Contracts/a.pdf").rename(vault.root / "Contracts/b.pdf")
    assert vault.query().freshness.changed_notes == 2
    assert after({"Contracts/c.pdf": contract()}) == (0, 2, 0, 1)
    assert after({"Contracts/c.pdf": contract("Ohio")}) == (1, 0, 1, 0)
    assert vault.changes()[-1] == ("Contracts/c.pdf", "governingLaw", "New York", "Ohio", "note")
    assert vault.content() == contracts(Vault(vault.folder / "again", vault.root)).content()


def test_attachments_can_be_excluded_or_turned_off(vault):
    contracts(
        vault, {"Contracts/a.pdf": contract(), "Contracts/b.pdf": contract(), "n.md": "![[b.pdf]]"}, exclude=["b.pdf"]
    )
    assert vault.ids(**NEW_YORK) == ["Contracts/a.pdf"]
    assert vault.findings() == []
    assert vault.json("index", "--no-attachments")["attachments"]["removed"] == 1
    assert vault.publish().ids(**NEW_YORK) == []
    assert vault.ids(query="zebras", mode="keyword") == []


def test_the_llm_reads_a_document_and_its_value_has_a_page(vault, endpoint):
    answer = '{"renewalTermMonths": {"quote": "again for nine months", "value": "nine months"}}'
    endpoint.reply = lambda request: completion(answer)
    files = {"Contracts/a.pdf": pdf(lines("We agree."), lines("It all goes round again for nine months."))}
    contracts(vault, files, llm=True, llm_url=endpoint.url, llm_model="m")
    [found] = vault.explain("a", "renewalTermMonths").evidence
    assert found.value == 9
    assert found.method == "llm"
    assert found.page == 2
    assert vault.report["pendingFiles"] == 0


def test_the_example_documents_through_the_command(tmp_path):
    vault = Vault(tmp_path, EXAMPLES / "contracts")
    assert "2 attachments indexed" in vault.run("index", "--pack", "contracts", "--no-embed").stdout
    asked = ["--schema", "contracts.Contract", "--confidence", "INFERRED", "--filter", "governingLaw=New York"]
    assert "p. 2" in vault.run("recall", *asked, "--filter", "renewalTermMonths>0").stdout
