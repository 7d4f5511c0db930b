"""Which packs a `pack` command is about."""

from pathlib import Path

from ontology_packs.errors import BadUserInput
from ontology_packs.sources import PackSource, base_of, builtin_names, read_pack, with_bases


def active_packs(vault: str | None, index: str | None) -> tuple[PackSource, ...]:
    from index_store.disk.locations import locate
    from index_store.disk.settings import Settings, load_settings

    try:
        locations = locate(vault, index)
    except BadUserInput:  # outside any vault, the default is what would be active
        return Settings().pack_sources()
    return load_settings(locations).pack_sources()


def with_active(names: tuple[str, ...], vault: str | None, index: str | None) -> tuple[PackSource, ...]:
    """The packs named, which may be active ones, after their bases. Without names, the active packs."""
    if names and all(name in builtin_names() or Path(name).suffix for name in names):
        named = tuple(map(read_pack, names))
        return with_bases(named, active_packs(vault, index)) if any(map(base_of, named)) else named
    active = {source.name: source for source in active_packs(vault, index)}
    wanted = names or tuple(active)
    return with_bases([active.get(name) or read_pack(name) for name in wanted], active.values())
