"""A vault that the tests of exports and of sheets share."""

import pytest

from tests.support.notes import matter, note
from tests.support.vaults import Vault


@pytest.fixture(scope="package")
def three_matters(tmp_path_factory):
    notes = {
        "Acme.md": note(client_id="CLT-1", client_name="Acme Inc"),
        "One.md": matter(
            1, escrow="12.5%", deal_value="$1,234,000", opened="2025-03-04", client="CLT-1", total_hours=1.234
        ),
        "Two.md": matter(2, "The escrow is 15%.", opened="2025-12-25", jurisdiction="Zürich", counterparty='"=1+1"'),
        "Three.md": matter(3, "escrow:: 9\n", escrow=11, counterparty='"0042"'),
    }
    return Vault(tmp_path_factory.mktemp("deals")).publish(notes)
