"""How a path into a note's properties is written in the `properties` table."""

from functools import lru_cache

from ontology_packs.names import fold_key


@lru_cache(maxsize=4096)
def path_text(keys: tuple[str, ...]) -> str:
    return ".".join([key.replace("\\", "\\\\").replace(".", "\\.") for key in keys])


@lru_cache(maxsize=4096)
def path_fold(keys: tuple[str, ...]) -> str:
    return path_text(tuple(map(fold_key, keys)))
