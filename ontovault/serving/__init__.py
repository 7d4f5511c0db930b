"""The MCP and GraphQL doors."""
