"""The class that each index's `dagster.yaml` names. Dagster keeps it in a private module, which may move."""

from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

__all__ = ["NoOpComputeLogManager"]
