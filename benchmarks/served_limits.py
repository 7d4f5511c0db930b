"""Tries the limits of MCP and GraphQL just past their edge, on a server under the memory cap."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import anyio
from mcp import Client

from benchmarks.timing import cap_memory, command
from ontovault.actions.editing.editor import MAX_KEYS
from ontovault.serving.graphql_api import MAX_CALLS, MAX_NESTING, MAX_TOKENS
from ontovault.serving.http import MAX_BODY_BYTES
from ontovault.serving.operations import MAX_FINDINGS
from recall.inspect.read_note import MAX_CHARACTERS, MAX_LINKS

HOST = "127.0.0.1"


@contextmanager
def _serving(vault: Path, index: Path) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    serve = command("serve", vault, index, "--http", "--allow-writes", "--port", str(port))
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True, preexec_fn=cap_memory) as server:
        try:
            assert any("MCP is at" in line for line in server.stderr)
            yield port
        finally:
            server.terminate()


def _call(port: int, tool: str, **arguments: Any) -> Any:
    async def run() -> Any:
        async with Client(f"http://{HOST}:{port}/mcp") as client:
            return await client.call_tool(tool, arguments)

    return anyio.run(run)


def _graphql(port: int, query: str) -> dict[str, Any]:
    with closing(HTTPConnection(HOST, port)) as connection:
        connection.request("POST", "/graphql", json.dumps({"query": query}), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())


def calls_past_the_edge(vault: Path, index: Path) -> None:
    vault.mkdir()
    linked = [f"n{number}" for number in range(MAX_LINKS + 1)]
    for name in linked:
        (vault / f"{name}.md").write_text("[[hub]]\n")
    (vault / "hub.md").write_text("".join(f"[[{name}]]\n" for name in linked).ljust(MAX_CHARACTERS + 1, "x"))
    subprocess.run(command("index", vault, index, "--no-embed"), check=True, capture_output=True)
    queries = {
        "HTTP body": " " * MAX_BODY_BYTES,
        "GraphQL tokens": "{" + " __typename" * (MAX_TOKENS - 1) + "}",
        "GraphQL levels": "{a" * (MAX_NESTING + 1) + "}" * (MAX_NESTING + 1),
        "GraphQL fields": "{" + " ".join(f"m{number}: memory {{schemas}}" for number in range(MAX_CALLS + 1)) + "}",
    }
    keys = {f"k{number}": 1 for number in range(MAX_KEYS + 1)}
    calls = {
        "findings": ("validate_vault", {"limit": MAX_FINDINGS + 1}),
        "keys in a write": ("create_note", {"path": "new.md", "properties": keys}),
        "key length": ("create_note", {"path": "new.md", "properties": {"k" * 101: 1}}),
    }
    with _serving(vault, index) as port:
        for name, query in queries.items():
            started, message = time.perf_counter(), _graphql(port, query)["errors"][0]["message"]
            print(f"{name}: refused in {time.perf_counter() - started:.1f} s. {message}")
        for name, (tool, arguments) in calls.items():
            started, reply = time.perf_counter(), _call(port, tool, **arguments)
            assert reply.is_error and not (vault / "new.md").exists(), name
            print(f"{name}: refused in {time.perf_counter() - started:.1f} s. {reply.content[0].text}")
        hub = _call(port, "read_note", path="hub.md").structured_content
    assert hub["truncated"] and hub["next"] and len(hub["links"]) == len(hub["backlinks"]) == MAX_LINKS
    assert hub["linkCount"] == hub["backlinkCount"] == MAX_LINKS + 1
    print("read_note: truncated, with the counts")
