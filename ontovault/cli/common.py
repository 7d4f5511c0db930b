"""What the commands share: their options, and printing that keeps a note's text from driving the terminal."""

import copy
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ontovault.printable import harmless

if TYPE_CHECKING:
    from pydantic import BaseModel

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
decisions_option = click.option(
    "--decisions",
    metavar="DIR",
    envvar="ONTOVAULT_DECISIONS",
    help="Keep decisions here, not in the vault. Remembered.",
)


class StrictGroup(click.Group):
    """A group that refuses an option given two different values, of which click would keep the last."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        resolved = super().resolve_command(ctx, args)
        _, command, rest = resolved
        while isinstance(command, click.Group) and rest:
            command = command.get_command(ctx, rest[0])
            rest = rest[1:]
        if command:
            _refuse_repeats(ctx, command, rest)
        return resolved


def _refuse_repeats(ctx: click.Context, command: click.Command, args: list[str]) -> None:
    """Parses the arguments as if every option could be repeated, and refuses those that may not be."""
    options = [option for option in command.params if isinstance(option, click.Option)]
    collecting = [copy.copy(option) for option in options]
    for option in collecting:
        option.multiple = True
    given: dict[str, Any] = {}
    with suppress(click.UsageError):  # the real parse reports it
        parser = click.Command(None, params=[*collecting]).make_parser(ctx)
        given, _, _ = parser.parse_args(list(args))
    for option in options:
        takes_one = not (option.multiple or option.count)
        if takes_one and len(set(given.get(option.name or "", ()))) > 1:
            flags = "/".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{flags} takes one value, and was given different ones. Keep one of them.")


def location_options(command: Command) -> Command:
    index = click.option(
        "--index", metavar="DIR", help="The index folder. [default: one per vault in your data folder]"
    )
    vault = click.option("--vault", metavar="DIR", help="The vault. [default: ONTOVAULT_VAULT, or the one you are in]")
    return vault(index(command))


def show(text: str = "") -> None:
    """Prints part of the answer, on standard output."""
    print(harmless(text))


def say(message: str) -> None:
    """Prints what is not the answer, on standard error."""
    print(harmless(message), file=sys.stderr, flush=True)


def show_json(answer: "BaseModel") -> None:
    print(answer.model_dump_json(indent=2 if sys.stdout.isatty() else None))
