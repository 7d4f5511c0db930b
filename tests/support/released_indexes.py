"""The indexes that earlier releases wrote, from tests/fixtures."""

import tarfile

from tests.support.paths import ROOT
from tests.support.vaults import Vault


def released(folder, version):
    """The vault and index of this format version, unpacked into the folder."""
    with tarfile.open(ROOT / "tests" / "fixtures" / f"format-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Vault(folder)
