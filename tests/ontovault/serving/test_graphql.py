"""The GraphQL schema, its filters and its errors."""

import pytest

from tests.support.agents import in_graphql
from tests.support.notes import matter
from tests.support.servers import graphql


def test_every_note_of_an_entity_counts_and_is_cited(vault):
    vault.publish({"A/a.md": matter(1, "#open", escrow=12), "B/b.md": matter(1, "A zebra. #call"), "C/c.md": matter(2)})
    assert vault.ids(objectType="Matter", folder="B", tags=["open", "call"]) == ["MAT-0001"]
    query = """query($one: String) {
        found: findNodes(filter: {objectType: "Matter", folder: $one}, query: "zebra") { nodes { path snippetPath } }
        either: findNodes(filter: {folder: ["A", "C"], where: {path: ["matter_id"], textStartsWith: "mat"}}) { filteredEntities } }"""
    answer = in_graphql(vault, query, one="B")
    assert answer["found"] == {"nodes": [{"path": "A/a.md", "snippetPath": "B/b.md"}]}
    assert answer["either"] == {"filteredEntities": 2}


@pytest.mark.parametrize(
    "query",
    [
        '{ findNodes(filter: {where: {path: ["a"], gt: "1", lt: "2"}}) { truncated } }',
        "{ findNodes(limt: 1) { truncated } }",
        "{ findNodes(filter: {where: " + "{not: " * 400 + "{}" + "}" * 401 + ") { truncated } }",
        "mutation { updateMemory(schema: {objectTypes: {}}) { schemas } }",
        "{" + " ".join(f"a{number}: memory {{ schemas }}" for number in range(21)) + "}",
        "{",
    ],
)
def test_graphql_errors_carry_their_code(served, query):
    _, address = served
    error = graphql(address, query)["errors"][0]
    assert error["extensions"]["code"] == "BAD_USER_INPUT"
