"""Finding a pack's text. Light to import: an index that is up to date needs no more than this."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ontology_packs.errors import BadUserInput, invalid_pack, suggestion

DEFAULT_PACK = "legal"
MAX_PACK_BYTES = 10_000_000
_BUILTIN = Path(__file__).with_name("builtin")
_SUFFIXES = (".yaml", ".yml", ".json")
_MAY_EXTEND = re.compile(r"""\bextends["']?\s*:""")


class PackSource(NamedTuple):
    location: str  # a built-in pack's name, or a file's absolute path
    text: str

    @property
    def name(self) -> str:
        return Path(self.location).stem


def builtin_names() -> list[str]:
    return sorted(file.stem for file in _BUILTIN.glob("*.yaml"))


def read_pack(name_or_file: str) -> PackSource:
    if name_or_file in builtin_names():
        return PackSource(name_or_file, (_BUILTIN / f"{name_or_file}.yaml").read_text(encoding="utf-8"))
    file = Path(name_or_file).expanduser().absolute()
    try:
        if file.stat().st_size > MAX_PACK_BYTES:
            raise BadUserInput(f"The pack {file} is over the limit of {MAX_PACK_BYTES // 10**6} MB.")
        return PackSource(str(file), file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        hint = suggestion(name_or_file, builtin_names())
        raise BadUserInput(f"{name_or_file!r} is neither a pack file nor a built-in pack. {hint}") from None
    except UnicodeDecodeError:
        raise BadUserInput(f"The pack {file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadUserInput(f"The pack {file} cannot be read: {error.strerror}.") from None


def base_of(source: PackSource) -> str | None:
    """What the pack gives as `extends`."""
    if not _MAY_EXTEND.search(source.text):
        return None
    from ontology_packs.pack_text import document_of

    document = document_of(source.text, source.location)
    base = document.get("extends") if isinstance(document, dict) else None
    if base is not None and not (isinstance(base, str) and re.fullmatch(r"[^/\\\0]{1,200}", base)):
        raise invalid_pack(source.location, ["extends: give the name of one pack, or of a file in this pack's folder"])
    return base


def pack_name(base: str) -> str:
    """The name of the pack that an `extends` gives, which may be a file's name."""
    return Path(base).stem if base.lower().endswith(_SUFFIXES) else base


def with_bases(
    sources: Iterable[PackSource], others: Iterable[PackSource] = (), copies: Mapping[str, str] | None = None
) -> tuple[PackSource, ...]:
    """The packs, each after the one that it extends, which may be among `others`. `copies` stand in for lost files."""
    given = list(sources)
    known = {source.name: source for source in (*others, *given)}
    ordered: dict[PackSource, None] = {}
    for source in given:
        chain = [source]
        while base := base_of(chain[-1]):
            _refuse_a_circle(chain, pack_name(base))
            chain.append(known.get(pack_name(base)) or _find_base(base, chain[-1], copies or {}, known))
        ordered |= dict.fromkeys(reversed(chain))
    return tuple(ordered)


def _refuse_a_circle(chain: list[PackSource], base_name: str) -> None:
    """Raises if the base of the last pack in the chain is in the chain already."""
    names = [source.name for source in chain]
    if base_name in names:
        circle = " extends ".join([*names, base_name])
        fix = "Give this file another name than its base." if len(chain) == 1 else "Take one `extends` out."
        raise invalid_pack(chain[-1].location, [f"extends: {circle}, which is a circle. {fix}"])


def _find_base(base: str, source: PackSource, copies: Mapping[str, str], active: Iterable[str]) -> PackSource:
    """The pack that `source` extends: a built-in one, a file beside it, or the copy of such a file."""
    if base in builtin_names():
        return read_pack(base)
    has_suffix = base != pack_name(base)
    names = [base] if has_suffix else [base + suffix for suffix in _SUFFIXES]
    files = [Path(source.location).with_name(name) for name in names]
    for file in files:
        if file.exists():
            return read_pack(str(file))
    for location in map(str, files):
        if location in copies:
            return PackSource(location, copies[location])
    hint = suggestion(base, sorted({*builtin_names(), *active} - {source.name}))
    raise invalid_pack(
        source.location, [f"extends: {base!r} is not a built-in pack, an active one or a file beside this. {hint}"]
    )
