"""The ways into ontovault, and the work that they share.

The doors are thin: `cli` is the command line, `serving` is MCP and GraphQL, and `workbench` is the pages in a browser.
Each reads a request, calls `recall`, `vault_views` or `actions`, and words the answer. `actions` has the work.
"""
