"""The GraphQL schema: `schema.graphql`, a field for each operation, and a type for each model of their answers."""

import json
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import graphql
from pydantic import BaseModel

from ontology_packs.confidence import Confidence
from ontovault.serving.operations import OPERATIONS
from recall.result import Accuracy, Answer, Freshness, Hit, Undecided

_SCALARS: dict[Any, str] = {str: "String", int: "Int", float: "Float", bool: "Boolean", Confidence: "Confidence"}
_RENAMED = {"Hit": "Node", "Written": "WrittenNode"}


@cache
def schema() -> graphql.GraphQLSchema:
    parts = [Path(__file__).with_name("schema.graphql").read_text(encoding="utf-8"), "type Mutation"]
    models: list[type[BaseModel]] = [Hit, Undecided, Accuracy, Freshness]
    for operation in OPERATIONS:
        if operation.field != "recall":  # which takes and gives plain JSON
            root = "Query" if operation.effect in ("reads", "prepares") else "Mutation"
            arguments = f"({members})" if (members := _members(operation.arguments, None)) else ""
            field = f"{operation.field}{arguments}: {_type(operation.answer, models)}"
            parts.append(f"extend type {root} {{ {json.dumps(operation.description)} {field} }}")
    for model in models:  # which grows as their members name others
        parts.append(f"type {_RENAMED.get(model.__name__, model.__name__)} {{ {_members(model, models)} }}")
    return graphql.build_schema("\n".join(parts))


def _members(model: type[BaseModel], models: list[type[BaseModel]] | None) -> str:
    """Without `models` they are arguments, of which one with a default may be left out."""
    members = []
    for field in model.model_fields.values():
        written = _type(field.annotation, models)
        written = written.removesuffix("!") if models is None and not field.is_required() else written
        members.append(f"{json.dumps(field.description) if field.description else ''} {field.alias}: {written}")
    return " ".join(members)


def _type(annotation: Any, models: list[type[BaseModel]] | None) -> str:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(inner[0], models)
    if origin in (Union, UnionType):
        options = [option for option in inner if option is not NoneType]
        return _type(options[0], models).removesuffix("!") if len(options) == 1 else "JSON"
    if origin is list:
        return f"[{_type(inner[0], models)}]!"
    if models is not None and isinstance(annotation, type) and issubclass(annotation, Answer):
        models += [annotation] * (annotation not in models)
        return f"{_RENAMED.get(annotation.__name__, annotation.__name__)}!"
    return _SCALARS.get(annotation, "String" if origin is Literal else "JSON") + "!" * (annotation is not Any)
