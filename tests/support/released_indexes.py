"""The indexes that earlier releases wrote, from tests/fixtures."""

import tarfile

from tests.support.paths import ROOT
from tests.support.vaults import Vault


def unpacked(folder, name):
    """The vault and index of the fixture with this name, unpacked into the folder."""
    with tarfile.open(ROOT / "tests" / "fixtures" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Vault(folder)


def released(folder, version):
    """The vault and index of this format version, unpacked into the folder."""
    return unpacked(folder, f"format-{version}")
