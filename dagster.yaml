# Copied into `dagster/` in each index folder, which is Dagster's home for that vault.
telemetry:
  enabled: false

nux:
  enabled: false

# Or each run prints its every event in the terminal of `ontovault ui`. The UI shows the events all the same.
python_logs:
  python_log_level: WARNING

run_monitoring:
  enabled: true
  start_timeout_seconds: 180

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30
      success: 30

# Capturing output would take over the terminal of the command line, and the protocol of the MCP server.
compute_logs:
  module: pipelines.defs.compute_logs
  class: NoOpComputeLogManager
