"""Pydantic's findings as messages that give the place and the nearest valid name."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from ontology_packs.errors import BadUserInput, shorten, suggestion

Model = TypeVar("Model", bound=BaseModel)

MAX_PROBLEMS = 100


class UserInput(BaseModel):
    """Something a user writes: camelCase keys, none of them ignored."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )


def validated(model: type[Model], given: Mapping[str, Any]) -> Model:
    """The model for what a user gave. A known key that is null counts as left out. Raises `BadUserInput`."""
    known = {key for name, field in model.model_fields.items() for key in (name, field.alias)}
    without_nulls = {key: value for key, value in given.items() if value is not None or key not in known}
    try:
        return model.model_validate(without_nulls)
    except ValidationError as error:
        raise BadUserInput("\n".join(problems_of(error, model))) from None


def problems_of(error: ValidationError, model: type[BaseModel]) -> list[str]:
    """Each of pydantic's findings as `place: message`."""
    problems = []
    for found in error.errors(include_url=False)[:MAX_PROBLEMS]:
        location = [shorten(str(part)) for part in found["loc"] if part != "[key]"]
        message = found["msg"].removeprefix("Value error, ")
        if found["type"] in ("too_long", "too_short"):  # pydantic words these by its own workings
            message = message.replace(" after validation", "").replace("Tuple", "List").removesuffix(", not more")
        elif found["type"] == "extra_forbidden":
            message = f"unknown key. {suggestion(location[-1], _keys_at(model, location[:-1]))}"
        elif found["type"] in ("literal_error", "enum"):
            message = f"{shorten(repr(found['input']))} is not valid. {message}."
        problems.append(f"{'.'.join(location)}: {message}" if location else message)
    return problems


def _keys_at(model: type[BaseModel], location: list[str]) -> list[str]:
    """The keys that are valid at a place within a model."""
    for part in location:
        for name, field in model.model_fields.items():
            if part in (name, field.alias):
                model = next(_models_in(field.annotation), model)
                break
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
