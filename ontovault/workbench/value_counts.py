"""The values that a field or property really has, to pick from."""

from ontology_packs.errors import BadUserInput
from ontovault.workbench.shared_state import SharedState


def value_counts(shared: SharedState, schema: str, name: str) -> dict[str, int]:
    """Its text values, each with its count, the commonest first. There are none if they are too many to group."""

    def count() -> dict[str, int]:
        typed = {"schema": schema, "confidenceMinimum": "INFERRED"} if schema else {}
        try:
            groups = shared.memory.query(typed | {"aggregate": {"groupBy": [name]}, "limit": 1}).groups
        except BadUserInput:
            return {}
        return {group.key[name]: group.count for group in groups or () if isinstance(group.key[name], str)}

    return shared.cached(f"values of {schema} {name}", count)
