"""The code behind each kind of cached result. A change to it, or to one of its libraries, redoes those results alone.

A test holds each list to what its modules really import.
"""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

from ontology_packs.names import digest

_ROOT = Path(__file__).parents[2]
_DERIVING_PACKAGES = ("extractors", "index_store", "ontology_packs", "pipelines")
_NOT_CODE = ("dagster.yaml", "builtin", "__pycache__")  # a built-in pack counts by its content, as any pack does


@dataclass(frozen=True)
class Code:
    """Modules and packages of ours, and the libraries that decide what they give, as pip spells them in lower case."""

    modules: tuple[str, ...]
    libraries: tuple[str, ...] = ()

    def __add__(self, other: "Code") -> "Code":
        return Code(self.modules + other.modules, self.libraries + other.libraries)

    @cached_property
    def version(self) -> str:
        sources = [_source_hash(module) for module in sorted(set(self.modules))]
        libraries = [f"{name} {_installed().get(name)}" for name in sorted(set(self.libraries))]
        return digest(*sources, *libraries)


def _within(package: str, names: str) -> tuple[str, ...]:
    return tuple(f"{package}.{name}" for name in names.split())


_VALUES = Code(
    ("ontology_packs", "extractors.note", "extractors.evidence"),
    ("msgspec", "pydantic", "python_dateutil", "pyyaml", "regex", "text2num"),
)
PARSER = Code(
    _within("extractors", "parsing note") + _within("ontology_packs", "names plain_yaml"),
    ("msgspec", "pyromark", "python_frontmatter", "pyyaml"),
)
_MAIL_LIBRARIES = ("compressed_rtf", "cssselect2", "olefile", "pillow", "python_oxmsg", "tinycss2", "webencodings")
READERS = (
    PARSER
    + Code((), _MAIL_LIBRARIES)
    + Code(("extractors.readers",), ("chardet", "inscriptis", "lxml", "numpy", "pypdfium2", "rapidocr"))
)
MEMBERSHIP = _VALUES + Code(
    _within("extractors", "membership templates") + _within("pipelines.stages.reading", "notes attachment_owners")
)
DECISION_LOG = Code(_within("index_store.stewardship", "decisions decision_files name_answers"), ("msgspec",))

_METHOD = _VALUES + Code(("pipelines.stages.reading.encoding", "index_store.reads.pages"))
MACHINE_READABLE = _METHOD + Code(_within("extractors", "machine_readable membership templates"))
PATTERNS = _METHOD + Code(("extractors.patterns",), ("spacy",))
LEARNER = _METHOD + Code(
    _within("extractors.patterns", "extent lazy_regex spellings")
    + _within("extractors", "learned llm.passages patterns.markup patterns.tick_boxes patterns.mentions")
    + _within("pipelines.stages", "learning")
    + _within("index_store.stewardship", "quotes"),
    ("numpy", "scikit_learn", "scipy"),
)
LLM = PATTERNS + Code(("extractors.llm", "pipelines.stages.llm.endpoint", "pipelines.stages.llm.answers"))
PUBLISHER = (
    PARSER
    + MACHINE_READABLE
    + Code((), ("parsy",))
    + Code(
        ("pipelines.publish", "index_store", "extractors.resolution", "extractors.conformance", "extractors.llm.claims")
    )
)
EMBEDDER = Code(("pipelines.stages.embedding", "index_store.search.embedder"), ("fastembed", "onnxruntime"))


def ocr_is_installed() -> bool:
    return find_spec("rapidocr") is not None


@cache
def release_version() -> str:
    """The version of all that derives facts. It says only whether to ask the stages at all."""
    return (Code(_DERIVING_PACKAGES) + READERS + LEARNER + LLM + PUBLISHER).version


@cache
def _source_hash(module: str) -> str:
    """A hash of a module's file, or of all that a package holds, its rules in YAML included."""
    place = _ROOT.joinpath(*module.split("."))
    if not place.is_dir():
        return digest(place.with_suffix(".py").read_bytes())
    names = [name for name in sorted(os.listdir(place)) if name not in _NOT_CODE]
    data = [(place / name).read_bytes() for name in names if name.endswith((".yaml", ".json"))]
    inner = [name.removesuffix(".py") for name in names if name.endswith(".py") or (place / name).is_dir()]
    return digest(*data, *(_source_hash(f"{module}.{name}") for name in inner if name.isidentifier()))


@cache
def _installed() -> dict[str, str]:
    """Each library's version, from its folder's name: `importlib.metadata` would add a tenth to an idle run."""
    versions = {}
    for folder in reversed(sys.path):
        with suppress(OSError):
            for entry in os.listdir(folder):
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").lower().partition("-")
                    versions[name] = version
    return versions
