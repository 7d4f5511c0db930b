"""The doors offer the same operations, and give the same answers."""

import json
import os
import sqlite3
from contextlib import closing

from mcp import StdioServerParameters

from tests.support.agents import call, in_graphql, list_tools
from tests.support.examples import ESCROW_QUESTION, FIVE
from tests.support.notes import MARKET, matter
from tests.support.processes import COMMAND
from tests.support.servers import graphql, serving
from tests.support.vaults import Vault

REQUEST = {"objectType": "Matter", "where": {"path": ["escrowPct"], "field": "data", "gte": 10}, "sort": "title"}


def over_stdio(vault):
    return StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", *vault.places], env=dict(os.environ))


def test_one_call_gives_the_five_over_stdio_and_http(shared, tmp_path):
    vault = Vault(tmp_path, shared / "b7/mini12")
    first = call(over_stdio(vault), "memory_recall", query="escrow of 10% or more", **ESCROW_QUESTION)
    with serving(vault.publish(embed=False)) as address:
        second = call(f"{address}/mcp", "memory_recall", **ESCROW_QUESTION)
    for reply in (first, second):
        assert [hit["entityId"] for hit in reply.structured_content["hits"]] == FIVE
        assert len(reply.content[0].text) < 5000
        assert "null" not in reply.content[0].text


def test_all_four_doors_give_the_same_answer(served):
    vault, address = served
    from_python = vault.query(**REQUEST).model_dump(mode="json")
    assert len(from_python["hits"]) == 3
    from_command = vault.json("recall", "--request", json.dumps(REQUEST))
    assert from_command == from_python
    from_graphql = graphql(address, "query($r: JSON!) { recall(request: $r) }", r=REQUEST)["data"]["recall"]
    assert from_graphql == from_python
    from_mcp = call(f"{address}/mcp", "memory_recall", **REQUEST).structured_content
    assert from_mcp | {"nextCursor": None} == from_python


def test_find_nodes_gives_the_hits_of_the_same_request(served):
    vault, address = served
    hits = vault.query(**REQUEST).model_dump(mode="json")["hits"]
    query = """{ findNodes(filter: {objectType: "Matter", where: {path: ["escrowPct"], field: data, gte: 10}}, sort: title)
                 { nodes { entityId data properties } undecided { count } } }"""
    nodes = graphql(address, query)["data"]["findNodes"]["nodes"]
    assert [node["data"] for node in nodes] == [hit["fields"] for hit in hits]
    assert nodes[0]["properties"]["escrow"] == "12%"


def test_each_door_counts_the_same_errors(served):
    vault, address = served
    assert graphql(address, "{ audit { errors } }")["data"]["audit"]["errors"] == 2
    assert call(f"{address}/mcp", "validate_vault").structured_content["errors"] == 2
    assert vault.json("audit", status=1)["errors"] == 2


def test_tools_are_read_only_unless_writes_are_allowed(server):
    tools = {tool.name: tool for tool in list_tools(server).tools}
    assert tools.keys() == {
        "memory_recall",
        "describe_schema",
        "explain_entity",
        "read_note",
        "validate_vault",
        "list_changes",
        "run_view",
    }
    assert all(tool.annotations.read_only_hint and tool.output_schema["properties"] for tool in tools.values())
    assert "legal.Matter" in tools["memory_recall"].input_schema["properties"]["schema"]["enum"]
    assert call(server, "create_note", path="a.md").is_error


def test_an_operation_is_a_tool_and_a_field(firm, server):
    found = in_graphql(
        firm,
        """{ readNote(path: "MAT-1001", startLine: 7, endLine: 7) { text next { startLine } }
             explainEntity(entityId: "MAT-1007") { paths } describeSchema(schema: "legal.Client") { types { count } }
             audit(kinds: null, limit: null) { findings { kind } } }""",
    )
    assert found["readNote"] == {"text": "escrow: 12%", "next": None}
    assert found["describeSchema"] == {"types": [{"count": 2}]}
    explained = call(server, "explain_entity", entityId="MAT-1007").structured_content
    assert found["explainEntity"]["paths"] == explained["paths"]
    assert len(found["audit"]["findings"]) == len(firm.findings())


def test_methods_and_pending_work_are_what_the_index_says(vault):
    vault.publish({"a.md": matter(1, "The escrow is 15%.")})
    with closing(sqlite3.connect(vault.locations.database)) as connection, connection:
        connection.execute("UPDATE field_evidence SET method = 'toy' WHERE method = 'pattern'")
        connection.execute("UPDATE field_confidence SET extraction_method = 'toy' WHERE extraction_method = 'pattern'")
        for key, value in {
            "methods": {"machine_readable": "declared", "toy": "guessed"},
            "pending": {"llm": 2, "toy": 3},
            "pending_notes": ["The LLM has yet to read 2 notes."],
        }.items():
            connection.execute("REPLACE INTO meta VALUES (?, ?)", [key, json.dumps(value)])
    assert vault.matters({"escrowPct": {"gt": 1}}, confidenceMinimum="INFERRED").hits[0].extraction_method == "toy"
    assert vault.explain("MAT-0001", "escrowPct").why == "It is guessed once."
    assert "The LLM has yet to read 2" in vault.matters({"escrowPct": {"gt": 1}}).source_notes[0]
    found = in_graphql(vault, "{ findNodes { freshness { pendingFiles } } }")
    assert found["findNodes"]["freshness"]["pendingFiles"] == 5
    for command in ("recall", "status"):
        assert "5 files still to be read" in vault.run(command).stdout


def test_writes_through_both_doors(served):
    vault, address = served
    stored = graphql(address, "mutation($s: JSON) { updateMemory(schema: $s) { schemas } }", s=MARKET)
    assert {"legal.Matter", "memory.competitor"} <= set(stored["data"]["updateMemory"]["schemas"])
    refused = graphql(address, 'mutation { createNode(path: "r.md", objectType: "competitor") { hash } }')["errors"][0]
    assert refused["extensions"]["code"] == "BAD_USER_INPUT"
    assert refused["message"][:16] == "Schema violation"
    created = call(f"{address}/mcp", "create_note", path="r.md", objectType="competitor", properties={"name": "R"})
    violation = call(f"{address}/mcp", "update_note", path="r.md", properties={"stage": 1})
    assert violation.content[0].text.startswith("Schema violation:")
    change = 'mutation($h: String) { updateNode(path: "r.md", properties: {stage: "seed"}, expectedHash: $h) { path } }'
    assert "errors" not in graphql(address, change, h=created.structured_content["hash"])
    assert vault.ids(["stage=seed"], objectType="competitor") == ["r.md"]
    untyped = graphql(address, 'mutation { updateNode(path: "r.md", objectType: null) { objectType } }')
    assert untyped["data"]["updateNode"] == {"objectType": None}
    assert "memory.memo" in graphql(address, "mutation { updateMemory { schemas } }")["data"]["updateMemory"]["schemas"]
    assert "errors" not in graphql(address, "mutation { updateMemory(schema: null) { schemas } }")
    assert vault.findings("undeclared_type") == []
    assert "memory.memo" not in graphql(address, "{ memory { schemas } }")["data"]["memory"]["schemas"]
