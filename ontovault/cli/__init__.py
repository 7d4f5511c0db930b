"""The `ontovault` command: a thin door, which parses options, calls `recall`, `pipelines` or `actions`, and prints.

The commands are in `indexing`, `reading`, `views`, `stewarding`, `packs` (with `measuring` and `new_field`) and
`serving`. The other modules print answers, or take a steward's keys. Each command imports what it needs when it runs,
so that a query starts quickly.
"""

import errno
import gc
import json
import os
import signal
import sys

import click

from ontology_packs.errors import BadUserInput, OntovaultError
from ontovault.cli import indexing, packs, reading, serving, stewarding, views
from ontovault.cli.common import StrictGroup, say

_INTERRUPTED = 130


@click.group(cls=StrictGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ontovault")
def cli() -> None:
    """Turn an Obsidian vault into typed facts, and answer questions about them exactly."""


for _command in (indexing.index, *reading.COMMANDS, views.view, *stewarding.COMMANDS, packs.pack, *serving.COMMANDS):
    cli.add_command(_command)


def main() -> None:
    """Runs the command, and exits with 0 when done, 1 on a failure, and 2 on bad input."""
    gc.set_threshold(100_000)  # importing and indexing make many objects and few cycles
    sys.setswitchinterval(0.001)  # or the threads that feed the workers would wait on each import
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them is a twentieth of a query
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        # On Windows click would expand the `*` and `?` of a glob, a regex or a question into file names.
        status = cli(standalone_mode=False, prog_name="ontovault", windows_expand_args=False)
        sys.stdout.flush()
    except click.UsageError as error:
        error.show()
        status = _fail(BadUserInput(error.format_message()), shown=True)
    except OntovaultError as error:
        status = _fail(error)
    except (click.Abort, KeyboardInterrupt):
        say("Stopped. The index is whole, and the next run goes on from here.")
        status = _INTERRUPTED
    except OSError as error:
        is_closed_pipe = isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)
        if not is_closed_pipe:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # or the interpreter would walk every object of Dagster on its way out
    sys.exit(status or 0)


def _fail(error: OntovaultError, *, shown: bool = False) -> int:
    """Reports an error, unless click has `shown` it, and returns the status to exit with."""
    if "--json" in sys.argv:
        print(json.dumps({"error": {"code": error.code, "message": str(error)}}))
    elif not shown:
        say(f"Error: {error}")
    return 2 if isinstance(error, BadUserInput) else 1
