"""The thin doors: command line, MCP, GraphQL and reports; and the opt-in note editor."""
