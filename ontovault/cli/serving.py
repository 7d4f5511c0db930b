"""The commands that keep running: open, serve and ui."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ontovault.cli.common import decisions_option, location_options, say

if TYPE_CHECKING:
    from index_store.disk.locations import Locations
TOKEN_VARIABLE = "ONTOVAULT_TOKEN"
_PORT = click.IntRange(1, 65535)
_token_option = click.option(
    "--token", envvar=TOKEN_VARIABLE, help=f"The bearer token to require. [default: {TOKEN_VARIABLE}]"
)
_pack_option = click.option(
    "--pack", "packs", multiple=True, metavar="NAME|FILE", help="Replace the active packs. Remembered."
)


def _checked_packs(locations: "Locations", packs: tuple[str, ...]) -> list[str]:
    """The packs, once they are known to load. A bad pack is refused here, and not on a page or in a tool."""
    from index_store.disk.settings import load_settings
    from ontology_packs.loading import load_catalog
    from pipelines.options import with_options
    from pipelines.stored_pack import with_added_fields

    if packs:
        load_catalog(with_options(load_settings(locations), with_added_fields(locations, packs)).pack_sources())
    return list(packs)


@click.command("open")
@location_options
@click.option("--port", type=_PORT, help="[default: 8766, or any free one if that is taken]")
@click.option("--browser/--no-browser", default=True, help="Open the page in your browser. [default: on]")
@_pack_option
@click.option("--embed/--no-embed", default=None, help="Embed the text for search by meaning. Remembered.")
@decisions_option
@click.option("--by", metavar="NAME", help="Who decides. [default: ONTOVAULT_STEWARD, or your login]")
@_token_option
def open_workbench(
    vault: str | None,
    index: str | None,
    port: int | None,
    browser: bool,
    packs: tuple[str, ...],
    by: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Ask, check and decide in a browser. It keeps the index fresh, and never changes a note."""
    from index_store.disk.locations import locate
    from ontovault.serving.http import serve_workbench
    from ontovault.serving.service import Service
    from ontovault.workbench.app import build_workbench
    from ontovault.workbench.shared_state import SharedState

    locations = locate(vault, index)
    service = Service(locations, say, options=options | {"packs": _checked_packs(locations, packs)})
    with suppress(KeyboardInterrupt):
        serve_workbench(
            service, build_workbench(SharedState(service, may_decide=True, by=by), token), port, in_browser=browser
        )


@click.command()
@location_options
@click.option("--http", is_flag=True, help="Serve /mcp, /graphql and the workbench, in place of MCP on stdio.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option("--port", type=_PORT, default=8765, show_default=True)
@_token_option
@_pack_option
@click.option("--allow-proposals", is_flag=True, help="Let agents add fields and fill them. No note is changed.")
@click.option("--allow-writes", is_flag=True, help="Let clients write notes, and the workbench decide.")
def serve(
    vault: str | None,
    index: str | None,
    http: bool,
    host: str,
    port: int,
    token: str | None,
    allow_proposals: bool,
    allow_writes: bool,
    packs: tuple[str, ...],
) -> None:
    """Serve the vault to agents, and keep its index fresh."""
    from index_store.disk.locations import locate
    from ontovault.serving.service import Service

    locations = locate(vault, index)
    options = {"packs": _checked_packs(locations, packs)}
    service = Service(
        locations, say, allow_writes=allow_writes, allow_proposals=allow_proposals, over_http=http, options=options
    )
    with suppress(KeyboardInterrupt):
        if http:
            from ontovault.serving.http import serve_http
            from ontovault.workbench.app import build_workbench
            from ontovault.workbench.shared_state import SharedState

            serve_http(
                service, build_workbench(SharedState(service, may_decide=allow_writes), token), host, port, token
            )
        else:
            from ontovault.serving.mcp_server import serve_stdio

            serve_stdio(service)


@click.command()
@location_options
@click.option("--port", type=_PORT, default=3000, show_default=True)
@click.option("--cron", envvar="ONTOVAULT_CRON", help="When to hash every note, in UTC. [default: 0 3 * * *]")
@click.option("--sensor-seconds", type=click.IntRange(1), help="How often to look for changes. [default: 10]")
@click.option(
    "--digest",
    envvar="ONTOVAULT_DIGEST",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    help="Write a digest of the changes to this file.",
)
@click.option("--digest-cron", envvar="ONTOVAULT_DIGEST_CRON", help="When, in UTC. [default: 0 5 * * 1, on Mondays]")
def ui(vault: str | None, index: str | None, port: int, **options: Any) -> None:
    """Start Dagster's web server and daemon on loopback. They keep the index fresh."""
    from index_store.disk.locations import locate
    from pipelines.defs.deployment import prepare_ui
    from pipelines.runtime.ui import Automation, serve_ui

    automation = Automation(**{name: value for name, value in options.items() if value})
    with suppress(KeyboardInterrupt):
        locations = locate(vault, index)
        prepare_ui(locations, automation)
        serve_ui(locations, port, automation, say)


COMMANDS = (open_workbench, serve, ui)
