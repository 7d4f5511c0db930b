"""What the commands share: their options, and printing that keeps a note's text from driving the terminal."""

import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from pydantic import BaseModel

Command = TypeVar("Command", bound=Callable[..., Any])

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")


def place_options(command: Command) -> Command:
    index = click.option(
        "--index", metavar="DIR", help="The index folder. [default: one per vault in your data folder]"
    )
    vault = click.option("--vault", metavar="DIR", help="The vault. [default: ONTOVAULT_VAULT, or the one you are in]")
    return vault(index(command))


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: " " if found[0] == "\t" else "\ufffd", text)


def show(text: str = "") -> None:
    print(harmless(text))


def say(message: str) -> None:
    """For what is not the answer."""
    print(harmless(message), file=sys.stderr, flush=True)


def show_json(answer: "BaseModel") -> None:
    print(answer.model_dump_json(indent=2 if sys.stdout.isatty() else None))


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
