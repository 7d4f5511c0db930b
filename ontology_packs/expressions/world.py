"""What an expression can reach beside its own values. A view has a whole vault, and a field's formula only a day."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, ClassVar

from ontology_packs.expressions.limits import Failure
from ontology_packs.expressions.links import Link


class Vault:
    """A vault without files."""

    def __init__(self, now: datetime) -> None:
        self.now = now

    def file(self, path: str) -> "File":
        raise Failure("there are no files here")

    def resolve(self, path: str, source: str) -> str | None:
        """The path of the file that a link in the note `source` leads to, if there is one."""
        return None

    def tagged(self, tag: str) -> Collection[str]:
        return ()

    def linking_to(self, path: str) -> Collection[str]:
        return ()


class File:
    """What the evaluator itself asks of a file. The members of `file` ask for more."""

    type: ClassVar[str] = "file"
    vault: Vault
    path: str = ""
    stem: str
    extension: str
    full_name: str

    @property
    def frontmatter(self) -> dict[str, Any]:
        return {}

    @property
    def links(self) -> list[Link]:
        return []

    def corrected(self, key: str, written: Any) -> Any:
        """The value to use for a property in place of the one that is `written`, where a decision has changed it."""
        return written

    def from_entity(self, key: str) -> Any:
        """The value that the file's entity has for a key that the file itself lacks."""
        return None
