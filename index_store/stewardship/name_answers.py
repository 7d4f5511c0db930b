"""What stewards have said of two names that are alike. The answers are lines of the decisions' files."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

import msgspec

FORMAT_VERSION = 2  # of a line of the decisions. An earlier release says that it is from a newer one

NameAction = Literal["same", "different", "undo"]


class NameAnswer(msgspec.Struct, rename="camel", omit_defaults=True, kw_only=True):
    format_version: int
    id: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    by: str
    names: tuple[str, str]  # as they are spelled, since a later release may work out their keys otherwise
    action: NameAction
    why: str | None = None
    undoes: str | None = None


def answers_in_force(answers: Sequence[NameAnswer]) -> list[NameAnswer]:
    undone = {answer.undoes for answer in answers}
    return [answer for answer in answers if answer.action != "undo" and answer.id not in undone]
