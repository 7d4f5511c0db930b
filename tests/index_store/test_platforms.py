"""What differs between the machines that users have."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from index_store.disk.sql import connect, uri_of
from recall import OntovaultError, Recall


def test_an_old_sqlite_is_named_as_the_cause(firm, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    with pytest.raises(OntovaultError, match=r"needs SQLite 3\.38 or later, and this Python has 3\.37\.2"):
        Recall.open(firm.root, index=firm.locations.index)


@pytest.mark.parametrize(
    ("path", "uri"),
    [(r"\\files\team\a b.db", "file:////files/team/a%20b.db"), (r"C:\index\a.db", "file:///C:/index/a.db")],
)
def test_a_windows_path_has_no_host_in_its_address(path, uri):
    assert uri_of(PureWindowsPath(path)) == uri


def test_sqlite_opens_a_path_with_two_leading_slashes_and_the_signs_of_an_address(tmp_path):
    file = tmp_path / "50% ?#é.db"
    with closing(connect(type(file)(f"/{file}"))) as connection:
        connection.execute("CREATE TABLE kept (value)")
    assert file.exists()
