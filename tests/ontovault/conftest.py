"""Servers of the example firm, which the tests of MCP and GraphQL share."""

import shutil

import pytest

from tests.support.agents import server_of
from tests.support.examples import EXAMPLES
from tests.support.servers import serving
from tests.support.vaults import Vault


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A copy of the example firm, and the address of a server that may write to it."""
    folder = tmp_path_factory.mktemp("served")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "vault")).publish(embed=False)
    with serving(vault, "--allow-writes") as address:
        yield vault, address


@pytest.fixture
def server(firm):
    """The MCP server of the example firm, in this process."""
    return server_of(firm)
