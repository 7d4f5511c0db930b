"""What programs may rely on, as one line for each fact. A later release keeps every line, and may add others.

What is taken has a line for each choice, since more choices break nobody. What is given has one line with its whole
type, since a program is not ready for a null or a kind that is new.
"""

import inspect
import re
import tempfile
import typing
from pathlib import Path

import anyio
import click
from mcp import Client
from pydantic import BaseModel

import recall
import vault_views
from index_store.disk.locations import locate
from ontovault.cli import cli
from ontovault.serving.mcp_server import build_server
from ontovault.serving.service import Service
from ontovault.workbench.app import build_workbench
from pipelines.deployment import vault_definitions
from tests.support.paths import ROOT

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_MODULE_PREFIX = re.compile(r"\b(?:[a-z_]+\.)+")
_INTERNAL = {"Recall.snapshot", "Memory.snapshot"}


def surface():
    """Today's lines, in order. Those that depend on a pack are for the default one."""
    with tempfile.TemporaryDirectory() as folder:
        locations = locate(ROOT / "examples" / "firm", Path(folder))
        served = {*_tool_lines(locations), *_dagster_lines(locations)}
    lines = {
        *_command_lines("ontovault", cli),
        *_export_lines(recall),
        *_export_lines(vault_views),
        *_signature_lines("vault_definitions", vault_definitions),
        *_route_lines(),
    }
    return sorted(lines | served)


def _command_lines(name, command):
    required = [parameter for parameter in command.params if parameter.required]
    flags = sorted(parameter.opts[-1] for parameter in required if isinstance(parameter, click.Option))
    yield f"{name} needs {len(required) - len(flags)} arguments and the flags {flags}"
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for position, argument in enumerate(arguments):
        yield from _value_lines(f"{name} argument {position}", argument)
    for option in command.params:
        if isinstance(option, click.Option):
            for flag in option.opts + option.secondary_opts:
                yield from _value_lines(f"{name} {flag}", option)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _command_lines(f"{name} {word}", subcommand)


def _value_lines(name, parameter):
    if getattr(parameter, "is_flag", False):
        yield f"{name} is a switch"
    else:
        for choice in getattr(parameter.type, "choices", [parameter.type.name]):
            yield f"{name} takes {choice}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{name} may repeat"
    if parameter.envvar:
        yield f"{name} reads {parameter.envvar}"


def _export_lines(package):
    seen = set()
    for name in package.__all__:
        exported = getattr(package, name)
        yield f"{package.__name__} exports {name}"
        if inspect.isclass(exported):
            yield from _class_lines(exported, seen)
        elif inspect.isfunction(exported):
            yield from _signature_lines(name, exported)


def _class_lines(kind, seen):
    if kind in seen:
        return
    seen.add(kind)
    name = kind.__name__
    if issubclass(kind, Exception):
        yield f"{name} has the code {kind.code}"
        for base in kind.__mro__[1:-2]:
            yield f"{name} is caught as {base.__name__}"
        return
    if issubclass(kind, BaseModel):
        for attribute, field in (kind.model_fields | kind.model_computed_fields).items():
            annotation = getattr(field, "annotation", None) or field.return_type
            yield from _field_lines(f"{name}.{attribute} as {field.alias}", annotation, kind is recall.Request)
            for inner in _models_in(annotation):
                yield from _class_lines(inner, seen)
    for attribute in dir(kind):
        member = f"{name}.{attribute}"
        if attribute.startswith("_") or hasattr(BaseModel, attribute) or member in _INTERNAL:
            continue
        yield f"{member} exists"
        if inspect.isroutine(function := getattr(kind, attribute)):
            yield from _signature_lines(member, function)


def _field_lines(name, annotation, is_taken):
    if is_taken:
        yield f"{name} is taken"
    else:
        yield f"{name} is {_type_name(annotation)}"


def _type_name(annotation):
    """Without modules, which are free to move."""
    return annotation.__name__ if inspect.isclass(annotation) else _MODULE_PREFIX.sub("", str(annotation))


def _models_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _signature_lines(name, function):
    parameters = inspect.signature(function).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty and each.kind not in _VARIADIC]
    yield f"{name}() needs {required}"
    for position, parameter in enumerate(parameters):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}() takes {parameter.name}{default}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}() takes {parameter.name} at {position}"


def _tool_lines(locations):
    async def list_tools():
        async with Client(build_server(Service(locations, print, allow_writes=True))) as client:
            return (await client.list_tools()).tools

    for tool in anyio.run(list_tools):
        yield from _schema_lines(f"tool {tool.name}", tool.input_schema, tool.input_schema.get("$defs", {}))
        for key in tool.output_schema["properties"]:
            yield f"tool {tool.name} gives {key}"


def _schema_lines(name, schema, definitions):
    """A definition that holds itself is followed once."""
    if "$ref" in schema:
        definitions = dict(definitions)
        schema = definitions.pop(schema["$ref"].split("/")[-1], {})
    for option in schema.get("anyOf", ()):
        yield from _schema_lines(name, option, definitions)
    if "type" in schema:
        for choice in schema.get("enum", [schema["type"]]):
            yield f"{name} takes {choice}"
    if "properties" in schema:
        yield f"{name} needs {sorted(schema.get('required', []))}"
        for key, member in schema["properties"].items():
            yield f"{name} has {key}"
            yield from _schema_lines(f"{name}.{key}", member, definitions)
    if "items" in schema:
        yield from _schema_lines(f"{name}[]", schema["items"], definitions)


def _route_lines():
    for route in build_workbench(None, None).routes:
        for method in route.methods - {"HEAD"}:
            yield f"route {method} {route.path}"


def _dagster_lines(locations):
    repository = vault_definitions(locations.vault, locations.index).get_repository_def()
    for key in repository.asset_graph.get_all_asset_keys():
        yield f"asset {key.to_user_string()}"
    for key in repository.asset_graph.asset_check_keys:
        yield f"check {key.to_user_string()}"
    for definition in (*repository.get_all_jobs(), *repository.sensor_defs, *repository.schedule_defs):
        yield f"automation {definition.name}"
