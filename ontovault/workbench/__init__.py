"""The workbench: a thin door of pages rendered on the server, which ask `recall` and decide through `actions`.

`app` has the routes, and `screens` a function for each. A screen takes a `PageRequest`, and reaches the vault through
its `SharedState`. The other modules shape answers for the templates in `ontovault/templates`.
"""
