"""A program that was written against a released version keeps working."""

import pytest
from graphql import build_schema, find_breaking_changes

from ontovault.serving import graphql_schema
from tests.support.paths import ROOT
from tests.support.surface import surface

FIXTURES = ROOT / "tests" / "fixtures"
# The first release listed its three methods in these types. Each is text, and there are more methods now.
WIDENED = (
    "Evidence.method as method is Literal[",
    "FieldExplanation.extraction_method as extractionMethod is Optional[Literal[",
    "Hit.extraction_method as extractionMethod is Optional[Literal[",
)


def recorded(pattern):
    return sorted(file.name for file in FIXTURES.glob(pattern))


@pytest.fixture(scope="module")
def today():
    return set(surface())


@pytest.mark.parametrize("name", recorded("surface-*.txt"))
def test_released_commands_exports_tools_routes_and_assets_are_kept(today, name):
    released = (FIXTURES / name).read_text(encoding="utf-8").splitlines()
    assert "recall exports Recall" in released
    assert [line for line in released if line not in today and not line.startswith(WIDENED)] == []


@pytest.mark.parametrize("name", recorded("schema-*.graphql"))
def test_a_released_graphql_schema_is_kept(name):
    released = build_schema((FIXTURES / name).read_text(encoding="utf-8"))
    changes = {change.description for change in find_breaking_changes(released, graphql_schema.schema())}
    assert changes <= {"NodeFilter.folder changed type from String to [String!]."}  # one folder is still taken
