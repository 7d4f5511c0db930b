# Copied into `dagster/` in each index folder, which is Dagster's home for that vault.
telemetry:
  enabled: false
