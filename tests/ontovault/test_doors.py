"""MCP and GraphQL, through real clients and a real server."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import anyio
import pytest
from graphql import build_schema, find_breaking_changes
from mcp import Client, StdioServerParameters

from ontovault.serving import graphql_schema
from ontovault.serving.graphql_api import run_graphql
from ontovault.serving.mcp_server import build_server
from ontovault.serving.service import Service
from recall import BadUserInput
from tests.support.examples import ESCROW_QUESTION, EXAMPLES, FIVE
from tests.support.notes import MARKET, matter, note
from tests.support.paths import ROOT
from tests.support.processes import COMMAND, eventually, free_port
from tests.support.vaults import Vault

SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", "10"))


def call(server, tool, **arguments):
    async def run():
        async with Client(server) as client:
            return await (client.call_tool(tool, arguments) if tool else client.list_tools())

    return anyio.run(run)


def over_stdio(vault):
    return StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "serve", *vault.places], env=dict(os.environ))


@contextmanager
def serving(vault, *flags):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, "serve", "--http", "--port", str(port), *flags, *vault.places]) as process:
        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def post(url, body, **headers):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def graphql(address, query, **variables):
    return post(f"{address}/graphql", {"query": query, "variables": variables})[1]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "vault")).publish(embed=False)
    with serving(vault, "--allow-writes") as address:
        yield vault, address


@pytest.fixture
def server(firm):
    return build_server(Service(firm.locations, print))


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
    request = {"objectType": "Matter", "where": {"path": ["escrowPct"], "field": "data", "gte": 10}, "sort": "title"}
    from_python = vault.query(**request).model_dump(mode="json")
    assert len(from_python["hits"]) == 3
    assert vault.json("recall", "--request", json.dumps(request)) == from_python
    assert graphql(address, "query($r: JSON!) { recall(request: $r) }", r=request)["data"]["recall"] == from_python
    assert call(f"{address}/mcp", "memory_recall", **request).structured_content | {"nextCursor": None} == from_python
    nodes = graphql(
        address,
        """{ findNodes(filter: {objectType: "Matter", where: {path: ["escrowPct"], field: data, gte: 10}}, sort: title)
             { nodes { entityId data properties } undecided { count } } audit { errors } }""",
    )["data"]
    assert [node["data"] for node in nodes["findNodes"]["nodes"]] == [hit["fields"] for hit in from_python["hits"]]
    assert nodes["findNodes"]["nodes"][0]["properties"]["escrow"] == "12%"
    errors = call(f"{address}/mcp", "validate_vault").structured_content["errors"]
    assert nodes["audit"]["errors"] == errors == vault.json("audit", status=1)["errors"] == 2


def test_tools_are_read_only_unless_writes_are_allowed(server):
    tools = {tool.name: tool for tool in call(server, None).tools}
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


def test_errors_reach_the_agent_with_the_fix(server):
    reply = call(server, "memory_recall", schema="legal.Matter", filter={})
    assert reply.is_error
    assert "Did you mean 'filters'" in reply.content[0].text
    assert call(server, "read_note", path="../../etc/hostname").is_error


def test_the_reading_tools(server):
    [described] = call(server, "describe_schema", schema="legal.Matter").structured_content["types"]
    assert described["fields"]["escrowPct"]["coverage"] == {"EXTRACTED": 4, "INFERRED": 1, "AMBIGUOUS": 1, "INVALID": 1}
    assert call(server, "memory_recall", **described["example"]).structured_content["hits"]
    fields = call(server, "explain_entity", entityId="MAT-1007").structured_content["fields"]
    assert fields["escrowPct"]["evidence"][0]["quote"] == "escrow: TBD"
    section = call(server, "read_note", path="MAT-1001", section="bakery roll-up").structured_content
    assert section["text"].startswith("# Bakery")
    assert "Matters/MAT-1003 Cold storage.md" in section["backlinks"]
    assert (
        call(server, "read_note", path="[[Bakery roll-up]]", startLine=7, endLine=7).structured_content["text"]
        == "escrow: 12%"
    )
    page = call(server, "validate_vault", limit=1).structured_content
    assert len(page["findings"]) == 1
    assert page["nextOffset"] == 1


def test_a_heading_path_names_one_of_several_like_sections(vault):
    with vault.publish({"n.md": "# A\n## Notes\none\n# B\n## Deep\n### Notes\ntwo"}).open() as memory:
        views = [memory.read_note("n.md", section="B > Deep > Notes"), memory.read_note("[[n#B#Notes]]")]
        assert [view.text for view in views] == ["### Notes\ntwo"] * 2
        assert memory.read_note("n.md", section="notes").text == "## Notes\none"


def test_a_long_line_is_read_to_its_end(vault):
    text = "\nshort\n" + "".join(f"{number} " for number in range(12_000)) + "\nlast"
    server = build_server(Service(vault.publish({"n.md": text}).locations, print))
    read = ""
    position = {}
    while position is not None:
        view = call(server, "read_note", path="n.md", **position).structured_content
        position = view.get("next")
        read += view["text"] + "\n" * bool(position and position["startColumn"] == 1)
    assert read == text


def test_a_name_that_two_notes_share_never_hides_one(vault):
    clients = {
        f"{folder}/Acme.md": note(client_id=f"CLT-{at}", client_name=folder) for at, folder in enumerate("AB", 1)
    }
    vault.publish(clients | {"1.md": matter(1, client="CLT-1"), "2.md": matter(2, client="CLT-2"), "X/1.md": "text"})
    with vault.open() as memory:
        for name in ("Acme", "[[Acme]]", "acme.md"):
            assert memory.read_note(name).also_named == ["B/Acme.md"]
            with pytest.raises(BadUserInput, match="CLT-1, Client:CLT-2"):
                memory.explain(name)
        assert memory.read_note("1").also_named == ["X/1.md"]
        assert memory.read_note("1.md").also_named is None
        assert memory.read_note("B\\Acme.md").also_named is None
        assert memory.explain("[[B/Acme]]").entity_id == "CLT-2"
    for name in ("Acme", "[[Acme]]"):
        result = vault.matters({"clientId": {"eq": name}})
        assert result.filtered_entities == 2
        assert "CLT-1, CLT-2" in result.source_notes[0]
    assert vault.matters({"clientId": {"eq": "[[B/Acme]]"}}).filtered_entities == 1


def test_every_note_of_an_entity_counts_and_is_cited(vault):
    vault.publish({"A/a.md": matter(1, "#open", escrow=12), "B/b.md": matter(1, "A zebra. #call"), "C/c.md": matter(2)})
    assert vault.ids(objectType="Matter", folder="B", tags=["open", "call"]) == ["MAT-0001"]
    query = """query($one: String) {
        found: findNodes(filter: {objectType: "Matter", folder: $one}, query: "zebra") { nodes { path snippetPath } }
        either: findNodes(filter: {folder: ["A", "C"], where: {path: ["matter_id"], textStartsWith: "mat"}}) { filteredEntities } }"""
    answer = run_graphql(
        Service(vault.locations, print), json.dumps({"query": query, "variables": {"one": "B"}}).encode()
    )
    assert answer["data"] == {
        "found": {"nodes": [{"path": "A/a.md", "snippetPath": "B/b.md"}]},
        "either": {"filteredEntities": 2},
    }


def test_links_to_unwritten_notes_do_not_bury_an_agents_audit(vault):
    server = build_server(Service(vault.publish({"a.md": "[[idea]]\n" * 40, "empty.md": ""}).locations, print))
    found = call(server, "validate_vault").structured_content
    assert [entry["kind"] for entry in found["findings"]] == ["empty_note"]
    assert found["counts"]["broken_link"] == 40
    assert found["unlisted"].startswith("40 links")
    assert "nextOffset" not in found
    assert len(call(server, "validate_vault", kinds=["broken_link"]).structured_content["findings"]) == 25
    assert len(vault.findings()) == 41


@pytest.mark.parametrize(
    ("over_http", "stop"),
    [(False, signal.SIGINT), (False, signal.SIGTERM), (True, signal.SIGINT), (True, signal.SIGTERM)],
)
def test_a_signal_ends_the_server_quietly(vault, over_http, stop):
    port = free_port()
    pipe = subprocess.PIPE
    command = [
        *COMMAND,
        "serve",
        *vault.publish({"a.md": "text"}, embed=False).places,
        *["--http", "--port", str(port)] * over_http,
    ]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        if over_http:
            process.stderr.readline()
            graphql(f"http://127.0.0.1:{port}", "{ memory { schemas } }")
        else:
            print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=process.stdin, flush=True)
            process.stdout.readline()
        process.send_signal(stop)
        assert process.wait(60) == 0
        assert process.stderr.read() == ""


def in_graphql(vault, query):
    return run_graphql(Service(vault.locations, print), json.dumps({"query": query}).encode())["data"]


def test_the_graphql_schema_keeps_all_that_was_released():
    released = build_schema((ROOT / "tests/released_schema.graphql").read_text(encoding="utf-8"))
    changes = [change.description for change in find_breaking_changes(released, graphql_schema.schema())]
    assert changes == ["NodeFilter.folder changed type from String to [String!]."]  # one folder is still taken


def test_an_operation_is_a_tool_and_a_field(firm, server):
    found = in_graphql(
        firm,
        """{ readNote(path: "MAT-1001", startLine: 7, endLine: 7) { text next { startLine } }
             explainEntity(entityId: "MAT-1007") { paths } describeSchema(schema: "legal.Client") { types { count } }
             audit(kinds: null, limit: null) { findings { kind } } }""",
    )
    assert found["readNote"] == {"text": "escrow: 12%", "next": None}
    assert found["describeSchema"] == {"types": [{"count": 2}]}
    assert (
        found["explainEntity"]["paths"]
        == call(server, "explain_entity", entityId="MAT-1007").structured_content["paths"]
    )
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
    assert (
        in_graphql(vault, "{ findNodes { freshness { pendingFiles } } }")["findNodes"]["freshness"]["pendingFiles"] == 5
    )
    for command in ("recall", "status"):
        assert "5 files still to be read" in vault.run(command).stdout


def test_the_ids_of_250_matters_fit_in_one_reply(vault):
    vault.publish({f"{number}.md": matter(number) for number in range(250)})
    reply = call(build_server(Service(vault.locations, print)), "memory_recall", schema="legal.Matter", idsOnly=True)
    assert len(reply.structured_content["entityIds"]) == 250
    assert len(reply.content[0].text) < 5000


def test_no_answer_comes_from_half_an_index(vault, monkeypatch):
    monkeypatch.setattr("ontovault.serving.service.FIRST_INDEX_SECONDS", 0)
    assert "still being built" in call(build_server(Service(vault.locations, print)), "memory_recall").content[0].text


def test_writes_through_both_doors(served):
    vault, address = served
    stored = graphql(address, "mutation($s: JSON) { updateMemory(schema: $s) { schemas } }", s=MARKET)
    assert {"legal.Matter", "memory.competitor"} <= set(stored["data"]["updateMemory"]["schemas"])
    refused = graphql(address, 'mutation { createNode(path: "r.md", objectType: "competitor") { hash } }')["errors"][0]
    assert refused["extensions"]["code"] == "BAD_USER_INPUT"
    assert refused["message"][:16] == "Schema violation"
    created = call(f"{address}/mcp", "create_note", path="r.md", objectType="competitor", properties={"name": "R"})
    assert (
        call(f"{address}/mcp", "update_note", path="r.md", properties={"stage": 1})
        .content[0]
        .text.startswith("Schema violation:")
    )
    change = 'mutation($h: String) { updateNode(path: "r.md", properties: {stage: "seed"}, expectedHash: $h) { path } }'
    assert "errors" not in graphql(address, change, h=created.structured_content["hash"])
    assert vault.ids(["stage=seed"], objectType="competitor") == ["r.md"]
    untyped = graphql(address, 'mutation { updateNode(path: "r.md", objectType: null) { objectType } }')
    assert untyped["data"]["updateNode"] == {"objectType": None}
    assert "memory.memo" in graphql(address, "mutation { updateMemory { schemas } }")["data"]["updateMemory"]["schemas"]
    assert "errors" not in graphql(address, "mutation { updateMemory(schema: null) { schemas } }")
    assert vault.findings("undeclared_type") == []
    assert "memory.memo" not in graphql(address, "{ memory { schemas } }")["data"]["memory"]["schemas"]


@pytest.mark.parametrize(
    "query",
    [
        '{ findNodes(filter: {where: {path: ["a"], gt: "1", lt: "2"}}) { truncated } }',
        "{ findNodes(limt: 1) { truncated } }",
        "{ findNodes(filter: {where: " + "{not: " * 400 + "{}" + "}" * 401 + ") { truncated } }",
        "mutation { updateMemory(schema: {objectTypes: {}}) { schemas } }",
        "{" + " ".join(f"a{number}: memory {{ schemas }}" for number in range(21)) + "}",
        "{",
    ],
)
def test_graphql_errors_carry_their_code(served, query):
    assert graphql(served[1], query)["errors"][0]["extensions"]["code"] == "BAD_USER_INPUT"


@pytest.mark.parametrize("route", ["/mcp", "/graphql"])
def test_host_origin_and_size_are_checked_on_both_routes(served, route):
    url = served[1] + route
    assert post(url, {}, Host="elsewhere.test")[0] == 421
    assert post(url, {}, Origin="http://elsewhere.test")[0] == post(url, {}, Origin="null")[0] == 403
    # urllib asks the server to close, which it may do while the body is still being sent.
    with closing(HTTPConnection(served[1].removeprefix("http://"))) as connection:
        connection.request("POST", route, b" " * 1_000_001, {"Content-Type": "application/json"})
        assert connection.getresponse().status == 413


def test_another_address_needs_a_token_and_a_token_is_enforced(vault):
    vault.publish({"a.md": "text"}, embed=False)
    assert "token" in vault.run("serve", "--http", "--host", "0.0.0.0", status=2).stderr
    with serving(vault, "--token", "sesame") as address:
        body = {"query": 'mutation { createNode(path: "b.md") { path } }'}
        assert [post(address + route, body, Authorization="Bearer no")[0] for route in ("/mcp", "/graphql")] == [
            401,
            401,
        ]
        assert (
            "--allow-writes"
            in post(f"{address}/graphql", body, Authorization="Bearer sesame")[1]["errors"][0]["message"]
        )


def test_eight_clients_see_no_error_and_no_mixed_generation(vault):
    def version(number):
        return {f"{at}.md": matter(at, f"Round {number}.", total_hours=number) for at in range(30)}

    async def client(url):
        answers = {}
        async with Client(url) as connection:
            while time.monotonic() < deadline or len(answers) < 2:
                reply = await connection.call_tool("memory_recall", {"schema": "legal.Matter", "limit": 99})
                assert not reply.is_error
                result = reply.structured_content
                assert len(result["hits"]) == result["filteredEntities"] == 30
                assert all(hit["snippet"] == f"Round {hit['fields']['totalHours']}." for hit in result["hits"])
                assert answers.setdefault(result["generation"], result["hits"]) == result["hits"]
        return answers

    with serving(vault.publish(version(0), embed=False)) as address, ThreadPoolExecutor(8) as threads:
        deadline = time.monotonic() + SOAK_SECONDS
        clients = [threads.submit(anyio.run, client, f"{address}/mcp") for _ in range(8)]
        for number in range(1, 400):
            if all(future.done() for future in clients):
                break
            for path, text in version(number).items():
                (vault.write({".saving": text}).root / ".saving").replace(vault.root / path)
            time.sleep(0.5)
        seen = {}
        for future in clients:
            assert all(seen.setdefault(generation, hits) == hits for generation, hits in future.result().items())


def test_the_list_of_tools_costs_an_agent_little(server):
    assert len(call(server, None).model_dump_json(exclude_none=True)) < 13_000
