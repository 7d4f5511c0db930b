"""`ontovault serve` as a process: whom it answers, many clients at once, and how it ends."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from subprocess import PIPE

import anyio
import pytest
from mcp import Client

from tests.support.notes import matter
from tests.support.processes import COMMAND, free_port
from tests.support.servers import graphql, post, serving

SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", "10"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("over_http", [False, True])
def test_a_signal_ends_the_server_quietly(vault, over_http, stop):
    vault.publish({"a.md": "text"})
    port = free_port()
    command = [*COMMAND, "serve", *vault.places]
    if over_http:
        command += ["--http", "--port", str(port)]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as process:
        if over_http:
            process.stderr.readline()
            graphql(f"http://127.0.0.1:{port}", "{ memory { schemas } }")
        else:
            print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=process.stdin, flush=True)
            process.stdout.readline()
        process.send_signal(stop)
        assert process.wait(60) == 0
        assert process.stderr.read() == ""


@pytest.mark.parametrize("route", ["/mcp", "/graphql"])
@pytest.mark.parametrize(
    ("header", "refusal"),
    [({"Host": "elsewhere.test"}, 421), ({"Origin": "http://elsewhere.test"}, 403), ({"Origin": "null"}, 403)],
)
def test_another_host_or_origin_is_refused(served, route, header, refusal):
    _, address = served
    status, _ = post(address + route, {}, **header)
    assert status == refusal


@pytest.mark.parametrize("route", ["/mcp", "/graphql"])
def test_a_body_over_the_limit_is_refused(served, route):
    _, address = served
    # urllib asks the server to close, which it may do while the body is still being sent.
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        connection.request("POST", route, b" " * 1_000_001, {"Content-Type": "application/json"})
        assert connection.getresponse().status == 413


def test_another_address_needs_a_token(firm):
    assert "token" in firm.run("serve", "--http", "--host", "0.0.0.0", status=2).stderr


def test_a_token_is_enforced_and_allows_no_write(vault):
    vault.publish({"a.md": "text"})
    body = {"query": 'mutation { createNode(path: "b.md") { path } }'}
    with serving(vault, "--token", "sesame") as address:
        for route in ("/mcp", "/graphql"):
            status, _ = post(address + route, body, Authorization="Bearer no")
            assert status == 401
        _, answer = post(f"{address}/graphql", body, Authorization="Bearer sesame")
    assert "--allow-writes" in answer["errors"][0]["message"]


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
                assert len(result["hits"]) == 30
                assert result["filteredEntities"] == 30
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
                vault.write({".saving": text})
                (vault.root / ".saving").replace(vault.root / path)
            time.sleep(0.5)
        seen = {}
        for future in clients:
            for generation, hits in future.result().items():
                assert seen.setdefault(generation, hits) == hits
