"""The GraphQL schema: `schema.graphql`, a field for each operation, and a type for each model of their answers."""

import json
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import graphql
from pydantic import BaseModel

from ontology_packs.confidence import Confidence
from ontovault.serving.operations import OPERATIONS, Operation
from recall.result import Accuracy, Answer, Freshness, Hit, Undecided

_SCALARS: dict[Any, str] = {str: "String", int: "Int", float: "Float", bool: "Boolean", Confidence: "Confidence"}
_RENAMED = {"Hit": "Node", "Written": "WrittenNode"}


@cache
def schema() -> graphql.GraphQLSchema:
    parts = [Path(__file__).with_name("schema.graphql").read_text(encoding="utf-8"), "type Mutation"]
    models: list[type[BaseModel]] = [Hit, Undecided, Accuracy, Freshness]  # that the file names
    for operation in OPERATIONS:
        if operation.field != "recall":  # which takes and gives plain JSON
            parts.append(_field_of(operation, models))
    for model in models:  # which grows as their members name others
        parts.append(f"type {_name_of(model)} {{ {_members(model, models)} }}")
    return graphql.build_schema("\n".join(parts))


def _field_of(operation: Operation, models: list[type[BaseModel]]) -> str:
    """The declaration of an operation, as a field of Query or Mutation."""
    root = "Query" if operation.is_read_only else "Mutation"
    members = _members(operation.arguments, None)
    arguments = f"({members})" if members else ""
    field = f"{operation.field}{arguments}: {_type(operation.answer, models)}"
    return f"extend type {root} {{ {json.dumps(operation.description)} {field} }}"


def _members(model: type[BaseModel], models: list[type[BaseModel]] | None) -> str:
    """The declarations of a model's fields. Without `models` they are arguments, and optional if they have defaults."""
    members = []
    for field in model.model_fields.values():
        field_type = _type(field.annotation, models)
        if models is None and not field.is_required():
            field_type = field_type.removesuffix("!")
        description = json.dumps(field.description) if field.description else ""
        members.append(f"{description} {field.alias}: {field_type}")
    return " ".join(members)


def _type(annotation: Any, models: list[type[BaseModel]] | None) -> str:
    """The GraphQL type for a Python type. An `Answer` that it names is added to `models`."""
    origin = get_origin(annotation)
    inner = get_args(annotation)
    if origin is Annotated:
        return _type(inner[0], models)
    if origin in (Union, UnionType):
        options = [option for option in inner if option is not NoneType]
        return _type(options[0], models).removesuffix("!") if len(options) == 1 else "JSON"
    if origin is list:
        return f"[{_type(inner[0], models)}]!"
    if models is not None and isinstance(annotation, type) and issubclass(annotation, Answer):
        if annotation not in models:
            models.append(annotation)
        return f"{_name_of(annotation)}!"
    if annotation is Any:
        return "JSON"
    if annotation in _SCALARS:
        return f"{_SCALARS[annotation]}!"
    return "String!" if origin is Literal else "JSON!"


def _name_of(model: type[BaseModel]) -> str:
    return _RENAMED.get(model.__name__, model.__name__)
