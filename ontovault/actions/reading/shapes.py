"""What an agent that reads documents sends, and what it gets."""

from typing import Any

from pydantic import Field, StrictBool, StrictInt

from ontology_packs.coercion.quantities import DurationUnit
from ontology_packs.format import FieldType, Name
from ontology_packs.validation import UserInput
from recall.request import Names
from recall.result import Answer, Passage

MAX_DOCUMENTS = 100
MAX_PROPOSALS = 1000
MAX_DESCRIPTION = 2000


class NewField(UserInput):
    schema_name: str = Field(alias="schema")
    name: Name
    type: FieldType
    description: str = Field(
        min_length=1, max_length=MAX_DESCRIPTION, description="The question, in the documents' words."
    )
    values: list[str] | None = Field(None, description="An enum's choices.")
    is_list: StrictBool = Field(False, alias="list")
    unit: DurationUnit | None = Field(None, description="Of a duration. By default days.")
    currency: str | None = Field(None, description="Of money: a code such as EUR, or any. By default USD.")
    to: str | None = Field(None, description="The type that a reference leads to.")

    def spec(self) -> dict[str, Any]:
        """The field as a pack declares it."""
        spec = self.model_dump(by_alias=True, exclude={"schema_name", "name"}, exclude_defaults=True)
        return {"unit": "days"} | spec if self.type == "duration" else spec


class AddedField(Answer):
    field: str
    field_type: str
    remaining: int  # documents to read for it
    notes: list[str]


class ReadingRequest(UserInput):
    schema_name: str = Field(alias="schema")
    fields: Names = Field([], description="By default all that are empty.")
    filters: dict[str, Any] | None = Field(None, description="Only entities that match, as in memory_recall.")
    limit: StrictInt = Field(5, ge=1, le=MAX_DOCUMENTS, description="Documents. Fewer come if they are long.")
    whole: StrictBool = Field(False, description="Go on through the rest of documents in which nothing was found.")


class DocumentToRead(Answer):
    entity_id: str
    fields: list[str]
    share_shown: float  # of its text
    passages: list[Passage]


class Reading(Answer):
    remaining: int  # documents, these included
    questions: dict[str, str]  # by field
    documents: list[DocumentToRead]
    notes: list[str]


class ProposedValue(UserInput):
    entity_id: str
    field: str
    value: Any = Field(description="If you found none: false for a boolean, else null.")
    quote: str | None = None


class ProposalRequest(UserInput):
    schema_name: str = Field(alias="schema")
    proposals: list[ProposedValue] = Field(max_length=MAX_PROPOSALS)
    reader: Name | None = Field(None, description="A name of your own. Under it, you can correct what you proposed.")


class Refusal(Answer):
    entity_id: str
    field: str
    reason: str


class ProposalOutcome(Answer):
    accepted: int
    refused: list[Refusal]
    notes: list[str]  # on those that were accepted, and are not what is served
