"""The LLM method: an endpoint's reading, and the text that an agent is shown."""
