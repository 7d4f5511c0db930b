"""The doors (`cli`, `serving` and `workbench`), which are thin, and in `actions` the work that they share."""
