"""Reading by a model: an agent over MCP, or an endpoint that a person has asked to read a new field."""
