"""The values that a field really has: to pick from."""

from ontology_packs.errors import BadUserInput
from ontovault.workbench.desk import Desk


def own_values(desk: Desk, schema: str, name: str) -> dict[str, int]:
    """The texts among them, each with its count, the commonest first. There are none if they are too many to group."""

    def count() -> dict[str, int]:
        typed = {"schema": schema, "confidenceMinimum": "INFERRED"} if schema else {}
        try:
            groups = desk.memory.query(typed | {"aggregate": {"groupBy": [name]}, "limit": 1}).groups
        except BadUserInput:
            return {}
        return {group.key[name]: group.count for group in groups or () if isinstance(group.key[name], str)}

    return desk.kept(f"values of {schema} {name}", count)
