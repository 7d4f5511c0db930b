"""MCP and GraphQL: two thin doors, which validate arguments, call `recall` or `actions`, and give the answer as JSON.

`operations` lists what both offer. `mcp_server` and `graphql_api` turn that list into each protocol, `http` listens and
guards, and `service` holds the open vault and keeps its index fresh.
"""
