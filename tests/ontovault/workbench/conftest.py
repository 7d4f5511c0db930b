"""One browser and two servers, which the workbench's tests share."""

import shutil

import pytest

from tests.support.browser import chromium, sign_in, watched
from tests.support.examples import EXAMPLES
from tests.support.made_files import lines, pdf
from tests.support.notes import note
from tests.support.office import CONTRACT, HOSTILE, TOKEN
from tests.support.servers import started
from tests.support.vaults import Vault


@pytest.fixture(scope="package")
def office(tmp_path_factory):
    """The example firm with a contract, a base and a hostile note, under `ontovault open`. Each test has its own entities."""
    folder = tmp_path_factory.mktemp("office")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "firm"))
    files = {
        "contracts/Supply.pdf": CONTRACT,
        f"{HOSTILE}.md": note(
            f"<script>alert(2)</script>\nindustry:: {HOSTILE}\n", client_id="CLT-9", client_name="X", industry="b"
        ),
        "Closed.base": 'filters: status == "Closed"\nviews: [{type: table, name: Done, order: [file.name, escrow]}]',
        ".obsidian/secret.md": "hidden words",
    }
    files |= {f"Log/{day:02}.md": note("x", day=day) for day in range(60)}
    vault.publish(files, packs=["legal", "contracts"])
    with started(vault, "open", "--no-browser", "--by", "ada") as vault.address:
        yield vault


SHOP = {
    "members": [{"folder": "Shops"}],
    "fields": {
        "owner": {"type": "text"},
        "city": {"type": "text"},
        "groE": {"type": "number", "aliases": ["Größe"]},
        "stage": {"type": "enum", "values": ["Open", "OnHold"]},
    },
}


@pytest.fixture(scope="package")
def showroom(tmp_path_factory):
    """The example firm with shops and views, under `ontovault open` with a token. No test changes it."""
    folder = tmp_path_factory.mktemp("showroom")
    vault = Vault(folder, shutil.copytree(EXAMPLES / "firm", folder / "firm"))
    files = {
        "Shops/A.md": note(owner="Acme, Inc.", city="New York", stage="on hold", **{"Größe": 3, "size, net": 4}),
        "Shops/B.md": note(owner="Acme", city="Leeds", stage="open", **{"v1.2": "yes please"}),
        "Shops/C.md": note(owner="Bolt", city="Leeds", maker='"[[Ada]]"'),
        "Ada.md": "![[Made.base]]",
        "Bo.md": '[[Nowhere]]\n\n```dataview\nLIST WITHOUT ID n FROM "Rows" FLATTEN n\n```\n',
        "Rows.md": note(n=list(range(1, 621))),
        "Made.base": "filters: maker == this",
        "Leaflet.pdf": pdf(lines("A leaflet about kites.")),
    }
    vault.publish(files, packs=["legal", vault.pack({"objectTypes": {"Shop": SHOP}})])
    with started(vault, "open", "--no-browser", "--no-embed", "--token", TOKEN) as vault.address:
        yield vault


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with watched(browser.new_page(), "http://127.0.0.1:") as page:
        yield page


@pytest.fixture(scope="package")
def signed_in(browser, showroom):
    """A browser context that has signed in to the showroom."""
    context = browser.new_context(base_url=showroom.address)
    with watched(context.new_page(), showroom.address) as page:
        sign_in(page, TOKEN)
    return context


@pytest.fixture
def reader(signed_in, showroom):
    """A page that has signed in to the showroom, and takes addresses without their host."""
    with watched(signed_in.new_page(), showroom.address, "file:") as page:
        yield page
