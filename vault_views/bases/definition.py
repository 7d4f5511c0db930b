"""A base as its YAML defines it. Keys that only concern drawing are passed over."""

from typing import Any, ClassVar

import yaml
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from ontology_packs.errors import BadUserInput, unknown
from ontology_packs.expressions.limits import MAX_SOURCE
from ontology_packs.plain_yaml import AsTypedLoader, YamlProblem
from ontology_packs.validation import problems_of


class _Part(BaseModel):
    model_config: ClassVar[ConfigDict] = ConfigDict(alias_generator=to_camel, defer_build=True, extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given

    @classmethod
    def keys_read(cls) -> list[str]:
        return [to_camel(name) for name in cls.model_fields]


class Ordering(_Part):
    property: str = Field(validation_alias=AliasChoices("property", "column"))
    direction: str = Field("ASC", pattern="(?i)^(ASC|DESC)$")

    def descends(self) -> bool:
        return self.direction.upper() == "DESC"


class View(_Part):
    type: str = "table"
    name: str = ""
    filters: Any = None
    order: list[str] = []
    sort: list[Ordering] = []
    group_by: Ordering | None = None
    group_order: list[Any] | None = None
    limit: int = Field(0, ge=0)
    summaries: dict[str, str] = {}


class Column(_Part):
    display_name: str | None = None


class Base(_Part):
    filters: Any = None
    formulas: dict[str, str | None] = {}
    properties: dict[str, Column | None] = {}
    summaries: dict[str, str] = {}
    views: list[View] = []

    def view(self, name: str | None) -> View:
        """The view of this name, in another letter case if need be. Without a name, the first."""
        if name is None:
            return self.views[0] if self.views else View()
        found = [view for view in self.views if view.name == name]
        found = found or [view for view in self.views if view.name.casefold() == name.casefold()]
        if not found:
            raise unknown("view", "view", name, (view.name for view in self.views))
        return found[0]


def read_base(text: str) -> Base:
    if len(text) > MAX_SOURCE:
        raise BadUserInput(f"The base is over {MAX_SOURCE:,} characters long.")
    try:
        return Base.model_validate({entry.key: entry.value for entry in yaml.load(text, AsTypedLoader)})
    except YamlProblem as problem:
        raise BadUserInput(
            f"The base is not valid YAML at line {problem.line + 1}: {problem}. "
            "An expression needs quotes if it starts with `!` or a quote, or holds `: `."
        ) from None
    except ValidationError as error:
        raise BadUserInput(f"The base is not valid: {'; '.join(problems_of(error, Base))}.") from None
