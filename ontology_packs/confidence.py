"""How far a value can be trusted, and where it came from."""

from enum import IntEnum
from typing import Literal, get_args

Confidence = Literal["EXTRACTED", "INFERRED", "AMBIGUOUS"]
Method = Literal["machine_readable", "pattern", "llm"]
Value = str | int | float | bool

METHODS: tuple[Method, ...] = get_args(Method)  # strongest first


class State(IntEnum):
    """What is known of one field of one entity. A value counts when its state reaches the minimum."""

    MISSING = 0
    INVALID = 1
    AMBIGUOUS = 2
    INFERRED = 3
    EXTRACTED = 4
