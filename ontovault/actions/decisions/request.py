"""A decision as someone asks for it, before it is checked."""

from typing import Any

from pydantic import Field, StrictBool

from ontology_packs.validation import UserInput


class DecisionRequest(UserInput):
    """What a steward asks to have recorded on one field: exactly one of `value`, `reject`, `none` and `undo`."""

    entity_id: str = Field(description="An entity's id, path or name.")
    field: str
    value: Any = Field(None, description="As it would be typed in a note. A list field takes a list too.")
    reject: Any = Field(None, description="A candidate that is wrong.")
    none: StrictBool = Field(False, description="The text states no value.")
    undo: StrictBool = Field(False, description="Takes back the field's last decision.")
    quote: str | None = Field(None, description="Words of the entity's text that bear the value out.")
    why: str | None = Field(None, max_length=10_000)
    basis: str | None = Field(None, description="From a review item. Refuses a field that has changed since.")


class ExportedRequest(DecisionRequest):
    """A request that was read from a row of an export."""

    held: frozenset[str] = Field(description="The digests of the row's mark.")
