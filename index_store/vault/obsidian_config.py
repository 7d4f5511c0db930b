"""What a vault's own Obsidian settings say about its notes."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ontology_packs.errors import BadUserInput
from ontology_packs.names import fold

MAX_CONFIG_BYTES = 5_000_000
_FILTER_SECONDS = 0.2
_APP = ".obsidian/app.json"
_TEMPLATE_SETTINGS = {
    ".obsidian/templates.json": "folder",
    ".obsidian/plugins/templater-obsidian/data.json": "templates_folder",
}
CONFIG_FILES = (_APP, *_TEMPLATE_SETTINGS)


@dataclass
class VaultConfig:
    vault: Path
    problems: dict[str, str] = field(default_factory=dict)  # by settings file

    def setting(self, file: str, key: str, kind: type) -> Any:
        """A value from one of the settings files, or else the empty value of its `kind`."""
        path = self.vault / file
        try:
            if not path.is_file():
                return kind()
            if not path.resolve().is_relative_to(self.vault):
                raise ValueError("it is a link out of the vault")
            if path.stat().st_size > MAX_CONFIG_BYTES:
                raise ValueError("it is too large")
            document = json.loads(path.read_bytes() or b"{}")
        except (OSError, ValueError, RecursionError) as error:
            self.problems[file] = f"Its setting {key} was not applied: {error}. Mend or remove the file."
            return kind()
        value = document.get(key) if isinstance(document, dict) else None
        return value if isinstance(value, kind) else kind()

    def template_folders(self) -> list[str]:
        folders = (self.setting(file, key, str).strip("/ ") for file, key in _TEMPLATE_SETTINGS.items())
        return [folder for folder in folders if folder]

    def exclusion(self, include: Sequence[str], exclude: Sequence[str]) -> Callable[[str], bool] | None:
        """A test for the paths that Obsidian's excluded files or the user's globs leave out."""
        tests = [self._filter(text) for text in self.setting(_APP, "userIgnoreFilters", list) if isinstance(text, str)]
        if exclude:
            tests.append(_globs(exclude))
        if include:
            included = _globs(include)
            tests.append(lambda path: not included(path))
        return (lambda path: any(test(path) for test in tests)) if tests else None

    def _filter(self, text: str) -> Callable[[str], bool]:
        """The test for one of Obsidian's excluded files: the start of a path, or a regex between slashes."""
        is_regex = len(text) > len("//") and text.startswith("/") and text.endswith("/")
        if not is_regex:
            prefix = fold(text.strip())
            return lambda path: bool(prefix) and fold(path).startswith(prefix)
        from ontology_packs.regexes import BadRegex, compile_regex

        usable = True

        def matches(path: str) -> bool:
            nonlocal usable
            try:
                return usable and bool(
                    compile_regex(text[1:-1], ignore_case=True).search(path, timeout=_FILTER_SECONDS)
                )
            except (BadRegex, TimeoutError) as error:
                usable = False
                self.problems[_APP] = f"The excluded-files pattern {text[:80]} was not applied: {error}. Mend it."
                return False

        return matches


def _globs(patterns: Sequence[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(fold(pattern).replace(os.sep, "/").removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise BadUserInput(f"--include and --exclude take patterns as in .gitignore: {error}") from None
    return lambda path: spec.match_file(fold(path))
