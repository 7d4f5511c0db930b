"""A pack that was written for a released version still loads."""

import pytest

from tests.support.notes import note


@pytest.mark.parametrize("field", ["expirationDate", "autoRenews", "renewalTermMonths", "renewalNoticeDays"])
def test_a_pack_may_take_away_a_field_that_a_formula_of_its_base_uses(vault, field):
    pack = vault.pack({"extends": "contracts", "objectTypes": {"Contract": {"fields": {field: None}}}})
    vault.publish({"Contracts/Lease.md": note(governingLaw="Ohio")}, packs=[pack])
    [hit] = vault.query(schema="contracts.Contract").hits
    assert hit.fields == {"governingLaw": "Ohio"}
