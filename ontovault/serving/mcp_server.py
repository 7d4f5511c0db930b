"""The MCP door. It uses the SDK's low-level server, because the high-level one drops unknown arguments."""

import json
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib.metadata import version
from threading import Event, Thread
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel

from ontology_packs.errors import OntovaultError, unknown
from ontology_packs.validation import validated
from ontovault.serving.operations import OPERATIONS, Operation
from ontovault.serving.prompts import PROMPTS, prompt_for
from ontovault.serving.service import Service

_SIGNAL_SECONDS = 0.25  # on Windows, Ctrl-C does not interrupt a wait
_LEFT_OUT_OF_SCHEMAS = ("title", "maxItems", "maxLength")
_INSTRUCTIONS = (
    "Typed facts and search over an Obsidian vault. Call describe_schema once, then memory_recall: with filters for "
    "an exact, complete list, or with a query to search."
)


def build_server(service: Service) -> Server[Any]:
    tools = {
        operation.tool: operation._replace(arguments=operation.agent_arguments or operation.arguments)
        for operation in OPERATIONS
        if operation.tool and operation.is_offered_by(service)
    }

    def call(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if name not in tools:
                raise unknown("name", "tool", name, tools)
            answer = tools[name].call(service, validated(tools[name].arguments, arguments))
        except OntovaultError as error:
            message = str(error) if str(error).startswith("Schema violation") else f"{error.code}: {error}"
            return types.CallToolResult(content=[types.TextContent(type="text", text=message)], is_error=True)
        document = _without_nulls(answer.model_dump(mode="json"))
        text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=document)

    async def on_list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declared(name, tool, service) for name, tool in tools.items()])

    async def on_call_tool(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(call, params.name, params.arguments or {}, abandon_on_cancel=True)

    async def on_list_prompts(*_: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=PROMPTS if service.allow_proposals else [])

    async def on_get_prompt(_: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        return prompt_for(params.name, params.arguments or {})

    return Server(
        "ontovault",
        version=version("ontovault"),
        instructions=_INSTRUCTIONS,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
        on_list_prompts=on_list_prompts,
        on_get_prompt=on_get_prompt,
    )


def serve_stdio(service: Service) -> None:
    """Serves MCP on standard input and output until the client leaves.

    Nothing can cancel a read of standard input, so the server has a thread that a signal need not wait for.
    """
    server = build_server(service)
    owns_stdio = Event()
    ended = Future[None]()

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            owns_stdio.set()  # from here on, stray output misses the wire
            await server.run(incoming, outgoing, server.create_initialization_options())

    def serve() -> None:
        try:
            ended.set_result(anyio.run(run))
        except BaseException as error:
            ended.set_exception(error)
        owns_stdio.set()

    Thread(target=serve, daemon=True).start()
    owns_stdio.wait()
    with service.running():
        while not wait([ended], _SIGNAL_SECONDS).done:
            pass
    ended.result()


def _declared(name: str, tool: Operation, service: Service) -> types.Tool:
    """An operation as a tool in the list that an agent is given."""
    arguments = _compact(tool.arguments.model_json_schema())
    if "schema" in arguments["properties"]:
        with suppress(OntovaultError):  # a broken pack is reported when a tool is called
            schemas = [entity_type.schema for entity_type in service.catalog()]
            arguments["properties"]["schema"]["enum"] = schemas
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=arguments,
        output_schema=_outline(tool.answer),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.is_read_only,
            destructive_hint=tool.effect == "changes",
            idempotent_hint=tool.effect != "creates",
            open_world_hint=False,
        ),
    )


def _without_nulls(value: Any) -> Any:
    """The value with every null left out. A view's rows keep theirs, since a cell is known by its place."""
    if isinstance(value, dict):
        return {key: item if key == "rows" else _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema of arguments, without what an agent would not miss. An error names a limit that is passed."""
    schema = {
        key: value for key, value in schema.items() if key not in _LEFT_OUT_OF_SCHEMAS and value not in (None, "", [])
    }
    options = [option for option in schema.pop("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        return schema | _compact(options[0])
    if options:
        return schema | {"anyOf": [_compact(option) for option in options]}
    for key in ("properties", "$defs"):
        if key in schema:
            schema[key] = {name: _compact(member) for name, member in schema[key].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _compact(schema[key])
    return schema


def _outline(answer: type[BaseModel]) -> dict[str, Any]:
    """A schema of an answer's keys alone. An agent pays for it in every conversation, and the answer shows the rest."""
    return {"type": "object", "properties": {key: {} for key in answer.model_json_schema()["properties"]}}
