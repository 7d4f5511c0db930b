"""The GraphQL door."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import graphql
from graphql import GraphQLError

from ontology_packs.errors import BadUserInput, OntovaultError
from ontology_packs.repeated_keys import without_repeats
from ontology_packs.validation import validated
from ontovault.serving.graphql_schema import schema
from ontovault.serving.operations import OPERATIONS, Operation
from ontovault.serving.service import Service

MAX_TOKENS = 10_000
MAX_NESTING = 32  # of brackets, in the query or its variables
MAX_CALLS = 20  # top-level fields in one request
# GraphQL takes one literal for a list, but not one variable. `folder` must take either.
_ONE_FOR_MANY = re.compile(r"type 'String!?' used in position expecting type '\[String!\]'")


def run_graphql(service: Service, body: bytes) -> dict[str, Any]:
    """The answer to a request's body. It has no `data` if the request was refused as a whole."""
    try:
        source, variables, operation = _parts_of(body)
        if max(_nesting(source), _nesting(json.dumps(variables))) > MAX_NESTING:
            raise RecursionError
        document = graphql.parse(source, max_tokens=MAX_TOKENS)
        errors = [error for error in graphql.validate(schema(), document) if not _ONE_FOR_MANY.search(error.message)]
        if errors:
            return _refusal(errors)
        result = graphql.execute_sync(schema(), document, _resolvers(service), None, variables, operation)
    except RecursionError:
        return _refusal([GraphQLError(f"The request is nested more than {MAX_NESTING} levels deep.")])
    except GraphQLError as error:
        return _refusal([error])
    answer: dict[str, Any] = {"data": result.data}
    if result.errors:
        answer |= _refusal(result.errors)
    return answer


def _parts_of(body: bytes) -> tuple[str, dict[str, Any] | None, str | None]:
    """A request's query, variables and operation name. Raises `GraphQLError`."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        request = json.loads(body, object_pairs_hook=without_repeats)
        source = request["query"]
        variables = request.get("variables")
        operation = request.get("operationName")
        if isinstance(source, str) and isinstance(variables, dict | None) and isinstance(operation, str | None):
            return source, variables, operation
    raise GraphQLError('The body must be JSON such as {"query": "{ memory { schemas } }"}, with no key twice.')


def _nesting(source: str) -> int:
    """How deep the brackets of a text go."""
    lexer = graphql.Lexer(graphql.Source(source))
    depth = 0
    deepest = 0
    while (kind := lexer.advance().kind) != graphql.TokenKind.EOF:
        if kind.value in ("{", "["):
            depth += 1
            deepest = max(deepest, depth)
        elif kind.value in ("}", "]"):
            depth -= 1
    return deepest


def _refusal(errors: list[GraphQLError]) -> dict[str, Any]:
    return {"errors": [{**error.formatted, "extensions": {"code": _code_of(error)}} for error in errors]}


def _code_of(error: GraphQLError) -> str:
    if isinstance(error.original_error, OntovaultError):
        return error.original_error.code
    return "FAILED" if error.path else BadUserInput.code  # only an error in running a field has a path


def _resolvers(service: Service) -> dict[str, Callable[..., Any]]:
    """A function for each top-level field, by name, which graphql-core calls with the field's arguments."""
    calls = count(1)

    def resolve(answer: Callable[[dict[str, Any]], Any], _: Any, /, **given: Any) -> Any:
        if next(calls) > MAX_CALLS:
            raise BadUserInput(f"A request may have at most {MAX_CALLS} top-level fields.")
        return answer(given)

    answers: dict[str, Any] = {operation.field: partial(_answer, service, operation) for operation in OPERATIONS}
    answers["recall"] = lambda given: service.memory.query(given["request"]).model_dump(mode="json")
    answers["findNodes"] = partial(_find_nodes, service)
    return {name: partial(resolve, answer) for name, answer in answers.items()}


def _answer(service: Service, operation: Operation, given: dict[str, Any]) -> Any:
    """Runs an operation. An optional argument that is given as null counts as set, since null may remove something."""
    nulls: dict[str, Any] = {}
    for name, field in operation.arguments.model_fields.items():
        key = field.alias or name
        if key in given and given[key] is None and field.default is None:
            nulls[name] = None
    arguments = validated(operation.arguments, given).model_copy(update=nulls)
    return operation.call(service, arguments).model_dump(mode="json")


def _find_nodes(service: Service, given: dict[str, Any]) -> dict[str, Any]:
    """A recall whose hits are also given as `nodes`."""
    narrowing = given.pop("filter", None) or {}
    page = service.memory.query(given | narrowing, with_notes=True).model_dump(mode="json")
    page["nodes"] = [hit | {"objectType": hit.get("entityType"), "data": hit["fields"]} for hit in page["hits"]]
    return page
