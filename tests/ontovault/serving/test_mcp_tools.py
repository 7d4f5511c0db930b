"""What the MCP tools that read give to an agent."""

from tests.support.agents import call, list_tools, server_of
from tests.support.notes import matter


def test_errors_reach_the_agent_with_the_fix(server):
    reply = call(server, "memory_recall", schema="legal.Matter", filter={})
    assert reply.is_error
    assert "Did you mean 'filters'" in reply.content[0].text


def test_a_path_outside_the_vault_is_an_error(server):
    assert call(server, "read_note", path="../../etc/hostname").is_error


def test_a_schema_is_described_with_its_coverage_and_an_example_that_works(server):
    [described] = call(server, "describe_schema", schema="legal.Matter").structured_content["types"]
    assert described["fields"]["escrowPct"]["coverage"] == {"EXTRACTED": 4, "INFERRED": 1, "AMBIGUOUS": 1, "INVALID": 1}
    assert call(server, "memory_recall", **described["example"]).structured_content["hits"]


def test_an_entity_is_explained_with_its_quotes(server):
    fields = call(server, "explain_entity", entityId="MAT-1007").structured_content["fields"]
    assert fields["escrowPct"]["evidence"][0]["quote"] == "escrow: TBD"


def test_a_section_is_read_by_its_entity_and_heading(server):
    section = call(server, "read_note", path="MAT-1001", section="bakery roll-up").structured_content
    assert section["text"].startswith("# Bakery")
    assert "Matters/MAT-1003 Cold storage.md" in section["backlinks"]


def test_a_line_is_read_by_a_link_and_its_number(server):
    line = call(server, "read_note", path="[[Bakery roll-up]]", startLine=7, endLine=7).structured_content
    assert line["text"] == "escrow: 12%"


def test_findings_come_in_pages(server):
    page = call(server, "validate_vault", limit=1).structured_content
    assert len(page["findings"]) == 1
    assert page["nextOffset"] == 1


def test_a_long_line_is_read_to_its_end(vault):
    text = "\nshort\n" + "".join(f"{number} " for number in range(12_000)) + "\nlast"
    server = server_of(vault.publish({"n.md": text}))
    read = ""
    position = {}
    while position is not None:
        view = call(server, "read_note", path="n.md", **position).structured_content
        position = view.get("next")
        read += view["text"]
        if position and position["startColumn"] == 1:
            read += "\n"
    assert read == text


def test_links_to_unwritten_notes_do_not_bury_an_agents_audit(vault):
    server = server_of(vault.publish({"a.md": "[[idea]]\n" * 40, "empty.md": ""}))
    found = call(server, "validate_vault").structured_content
    assert [entry["kind"] for entry in found["findings"]] == ["empty_note"]
    assert found["counts"]["broken_link"] == 40
    assert found["unlisted"].startswith("40 links")
    assert "nextOffset" not in found
    assert len(call(server, "validate_vault", kinds=["broken_link"]).structured_content["findings"]) == 25
    assert len(vault.findings()) == 41


def test_the_ids_of_250_matters_fit_in_one_reply(vault):
    vault.publish({f"{number}.md": matter(number) for number in range(250)})
    reply = call(server_of(vault), "memory_recall", schema="legal.Matter", idsOnly=True)
    assert len(reply.structured_content["entityIds"]) == 250
    assert len(reply.content[0].text) < 5000


def test_no_answer_comes_from_half_an_index(vault, monkeypatch):
    monkeypatch.setattr("ontovault.serving.service.FIRST_INDEX_SECONDS", 0)
    assert "still being built" in call(server_of(vault), "memory_recall").content[0].text


def test_the_list_of_tools_costs_an_agent_little(server):
    assert len(list_tools(server).model_dump_json(exclude_none=True)) < 13_000
