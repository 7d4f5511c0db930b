"""Calling the MCP tools and GraphQL as an agent does, in this process where no address is given."""

import json

import anyio
from mcp import Client

from ontovault.serving.graphql_api import run_graphql
from ontovault.serving.mcp_server import build_server
from ontovault.serving.service import Service


def server_of(vault):
    """The MCP server, with the tools that only read."""
    return build_server(Service(vault.locations, print))


def with_client(server, action):
    """What `action` gives when it is awaited with a connected client."""

    async def run():
        async with Client(server) as client:
            return await action(client)

    return anyio.run(run)


def call(server, tool, **arguments):
    return with_client(server, lambda client: client.call_tool(tool, arguments))


def list_tools(server):
    return with_client(server, lambda client: client.list_tools())


def in_graphql(vault, query, **variables):
    """The data that a GraphQL query gives."""
    body = json.dumps({"query": query, "variables": variables})
    return run_graphql(Service(vault.locations, print), body.encode())["data"]
