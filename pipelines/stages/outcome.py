"""What a stage tells Dagster."""

from typing import Any, NamedTuple

Metadata = dict[str, Any]  # what changed, mostly in counts


class Outcome(NamedTuple):
    data_version: str  # comes from the content
    metadata: Metadata
