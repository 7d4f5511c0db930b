"""Finding a pack's text. Light to import: an index that is up to date needs no more than this."""

from pathlib import Path
from typing import NamedTuple

from ontology_packs.errors import BadUserInput, suggestion

DEFAULT_PACK = "legal"
MAX_PACK_BYTES = 10_000_000
_BUILTIN = Path(__file__).with_name("builtin")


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
