"""The only writer of the index: the stages, and the Dagster assets, checks and automation over them."""
