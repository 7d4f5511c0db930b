import json

import pytest

from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack


@pytest.fixture(scope="package")
def contract(tmp_path_factory):
    """The built-in type Contract, with a field `fee`."""
    fields = {"fee": {"type": "money", "prose": {"anchors": ["fee"]}}}
    pack = tmp_path_factory.mktemp("pack") / "fees.json"
    pack.write_text(json.dumps({"extends": "contracts", "objectTypes": {"Contract": {"fields": fields}}}))
    return load_catalog((read_pack(str(pack)),)).types["Contract"]
