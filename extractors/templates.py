"""The signs that a note is a template for other notes."""

import re
from collections.abc import Sequence

from extractors.note import Note, texts_of
from ontology_packs.catalog import Catalog
from ontology_packs.names import fold, folder_key, in_folder, note_name

_ID_PLACEHOLDER = re.compile(
    r"\{\{|<%|\$\{"  # a template's command
    r"|^<.*>$|^\[[^\[]*\]$"  # <id> or [id]
    r"|(?:^|[\W_])(?:[xX]{3,}|N{3,}|#{3,}|_{3,}|\?{3,})$"  # MAT-XXXX
)
_LONGEST_ID = 200  # characters that are searched for a placeholder
# What Obsidian, Templater and QuickAdd fill in. A precedent's `{{party}}` is its own text.
_COMMAND = re.compile(r"\{\{\s*(?:v?date|time|title|name|value|yesterday|tomorrow)\b|<%", re.IGNORECASE)
_WORD = r"(?:templates?|templater|vorlagen?|mod[eè]les?|plantillas?|modelli|шаблоны?|模板|模版|テンプレート|템플릿)"
_FOLDER = re.compile(rf"(?:.*/)?(?:[^/]*[\W\d_])?{_WORD}[\W\d_]*?(?=/)", re.IGNORECASE)
_NAME = re.compile(rf"(?<![^\W_])(?:{_WORD}|tpl)(?![^\W_])", re.IGNORECASE)


def is_declared_template(path: str, catalog: Catalog, obsidian_folders: Sequence[str]) -> bool:
    """Whether a note is in a template folder: one of Obsidian's, from the vault's root, or a pack's, at any depth."""
    if any(fold(path).startswith(f"{folder_key(folder)}/") for folder in obsidian_folders):
        return True
    return any(in_folder(path, folder) for pack in catalog.packs.values() for folder in pack.template_folders)


def folder_named_for_templates(path: str) -> str | None:
    """The folder above a note whose name ends in a word for templates, if there is one."""
    found = _FOLDER.match(path)
    return found[0] if found else None


def is_unfilled_template(path: str, note: Note) -> bool:
    """Whether a note has a template's command, and a name or folder that says "template".

    Neither sign is enough alone: real notes keep a stray `{{time}}`, and a firm files precedents as templates.
    """
    if not _COMMAND.search(note.text):
        return False
    if not (folder_named_for_templates(path) or _NAME.search(note_name(path))):
        return False
    # Code is left out, because a note on how to write templates quotes their commands.
    fields = texts_of([entry.value for entry in note.properties if entry.source != "fenced_key_line"])
    return any(map(_COMMAND.search, [note.text[: note.body_start], note.prose(), *fields]))


def is_placeholder(id_text: str) -> bool:
    return bool(_ID_PLACEHOLDER.search(id_text[:_LONGEST_ID]))
