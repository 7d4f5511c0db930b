"""Which type a note belongs to, and under which id."""

import re
from collections.abc import Sequence

from msgspec import Struct

from extractors.evidence import Evidence
from extractors.note import Lines, Note, Property, texts_of
from extractors.templates import folder_named_for_templates, is_declared_template, is_placeholder, is_unfilled_template
from ontology_packs.catalog import Catalog, EntityType
from ontology_packs.confidence import DECLARED
from ontology_packs.format import MemberRule
from ontology_packs.names import fold, fold_key, in_folder, note_name, unlinked

DISCRIMINATORS = ("objecttype", "type")
_WIKILINK = re.compile(r"\[\[[^\[\]\n]+\]\]")


class Membership(Struct, array_like=True, gc=False):
    object_type: str | None = None  # what the note calls itself, declared or not
    undeclared_line: int | None = None  # of an `objectType` that no active pack declares
    type_name: str | None = None
    entity_id: str | None = None
    id_evidence: Evidence | None = None  # for an id that no property gave
    second_id_line: int | None = None
    is_template: bool = False

    @property
    def inferred(self) -> bool:
        """Whether the note is not certainly about this one entity."""
        return bool(self.second_id_line or (self.id_evidence and self.id_evidence.method == "pattern"))


def counted_properties(note: Note, prefixes: tuple[str, ...]) -> list[Property]:
    """The properties that count as data. In code, a `KEY=value` line needs a pack's prefix, unlike a pasted `.env`."""
    return [entry for entry in note.properties if entry.source != "fenced_key_line" or entry.key.startswith(prefixes)]


def classify(path: str, note: Note, catalog: Catalog, template_folders: Sequence[str] = ()) -> Membership:
    """The type and id of a note, or that it is a template. `template_folders` are those of Obsidian's settings."""
    if is_declared_template(path, catalog, template_folders):
        return Membership(is_template=True)
    membership = _by_content(path, note, catalog)
    if _lacks_own_id(membership, path) and (
        is_unfilled_template(path, note) or _has_unread_placeholder_id(note, catalog)
    ):
        return Membership(is_template=True)
    # A folder's name alone costs a note neither its entity nor a finding about its properties.
    if not (membership.type_name or membership.undeclared_line or note.problems) and folder_named_for_templates(path):
        membership.is_template = True
    return membership


def _lacks_own_id(membership: Membership, path: str) -> bool:
    return membership.entity_id in (None, path) or membership.inferred


def _has_unread_placeholder_id(note: Note, catalog: Catalog) -> bool:
    """Whether the note's id is a placeholder in invalid YAML, as an unquoted `{{id}}` is."""
    if not note.unread_keys:
        return False
    identities = [entity_type.spec.identity for entity_type in catalog if entity_type.spec.identity]
    id_keys = {fold_key(key) for identity in identities for key in identity.keys}
    lines = Lines(note.text)
    id_lines = [lines.quote(line) for key, line in note.unread_keys if fold_key(key) in id_keys]
    ids = [line.partition(":")[2].strip() for line in id_lines]
    return bool(ids) and all(map(is_placeholder, ids))


def _by_content(path: str, note: Note, catalog: Catalog) -> Membership:
    """The membership that a note's properties give. Bracketed fields count only where the others give no id."""
    properties = counted_properties(note, catalog.key_prefixes)
    # A bracketed field often describes its line, as in "- the lease [type:: document]", and not the note.
    unbracketed = [entry for entry in properties if entry.source != "bracketed_field"]
    membership = _by_properties(path, note, catalog, unbracketed)
    if len(unbracketed) < len(properties) and _lacks_own_id(membership, path):
        fuller = _by_properties(path, note, catalog, properties)
        return fuller if membership.type_name in (None, fuller.type_name) else membership
    return membership


def _by_properties(path: str, note: Note, catalog: Catalog, properties: list[Property]) -> Membership:
    """A note's type and id, going by these of its properties. A note with no id is known by its path."""
    membership = Membership()
    type_names = _type_names(properties)
    if type_names:
        entry, name = type_names[0]
        membership.object_type = name
        if fold_key(entry.key) == "objecttype" and not catalog.named(name):
            membership.undeclared_line = entry.line
    entity_type = _named_type(type_names, catalog) or _implied_type(path, note, catalog, properties)
    if entity_type is None:
        return membership
    membership.type_name = entity_type.name

    ids = _id_texts(properties, entity_type)
    filled = [(entry, text) for entry, text in ids if not is_placeholder(text)]
    valid = [(known, entry.line) for entry, text in filled if (known := _well_formed(text, entity_type))]
    if valid:
        first_id, _ = valid[0]
        membership.entity_id = first_id
        membership.second_id_line = next((line for known, line in valid if known != first_id), None)
        return membership
    evidence = _id_in_file_name(path, entity_type)
    if not evidence and len(filled) < len(ids):
        return Membership(is_template=True)
    if not evidence and not ids:
        evidence = _id_in_prose(path, note, entity_type)
    membership.id_evidence = evidence
    membership.entity_id = str(evidence.value) if evidence else path
    return membership


def _type_names(properties: list[Property]) -> list[tuple[Property, str]]:
    """What a note calls itself, each with its property: first by `objectType`, and then by `type`."""
    names = []
    for key in DISCRIMINATORS:
        for entry in properties:
            if fold_key(entry.key) == key:
                names += [(entry, unlinked(text.strip())) for text in texts_of(entry.value)]
    return names


def _named_type(type_names: list[tuple[Property, str]], catalog: Catalog) -> EntityType | None:
    for _, name in type_names:
        if entity_type := catalog.named(name):
            return entity_type
    return None


def _implied_type(path: str, note: Note, catalog: Catalog, properties: list[Property]) -> EntityType | None:
    """The type of a note that names none: by its id, or else by a member rule, or else by an id in its prose."""
    for entity_type in catalog:
        if _has_identity(path, properties, entity_type):
            return entity_type
    for entity_type in catalog:
        if any(meets(rule, path, note) for rule in entity_type.spec.members):
            return entity_type
    for entity_type in catalog:
        if _id_in_prose(path, note, entity_type):
            return entity_type
    return None


def _id_texts(properties: list[Property], entity_type: EntityType) -> list[tuple[Property, str]]:
    """Each text that the properties give for the type's id field, with its property."""
    if entity_type.id_field is None:
        return []
    return [
        (entry, text)
        for entry in properties
        if entity_type.field_for_key(entry.key) is entity_type.id_field
        for text in texts_of(entry.value)
    ]


def _well_formed(text: str, entity_type: EntityType) -> str | None:
    """The id as it is stored, or None if the text is no id of this type."""
    assert entity_type.id_field
    value = entity_type.id_field.coerce_or_none(text)
    return None if value is None else str(value)


def _has_identity(path: str, properties: list[Property], entity_type: EntityType) -> bool:
    """Whether a note is of a type by its id alone: under one of the type's own keys, in its format, or as the file's
    name.
    """
    identity = entity_type.spec.identity
    if identity is None:
        return False
    for given, text in _id_texts(properties, entity_type):
        if entity_type.bare_key(given.key) in map(fold_key, identity.keys):
            present = {entity_type.bare_key(entry.key) for entry in properties if entry.value}
            if present.issuperset(map(fold_key, identity.along_with)):
                return True
        elif identity.format and _well_formed(text, entity_type):
            return True
    return _id_in_file_name(path, entity_type) is not None


def meets(rule: MemberRule, path: str, note: Note) -> bool:
    """Whether a note meets every condition of a member rule."""
    if rule.folder and not in_folder(path, rule.folder):
        return False
    if rule.tag:
        wanted = fold(rule.tag).strip("#/") + "/"  # so that a tag's subtags match too
        if not any(f"{tag}/".startswith(wanted) for tag in note.tags):
            return False
    if rule.properties:
        keys = {fold_key(entry.key) for entry in note.properties}
        if not keys.issuperset(map(fold_key, rule.properties)):
            return False
    if rule.property:
        texts = texts_of([entry.value for entry in note.properties if fold_key(entry.key) == fold_key(rule.property)])
        values = {fold_key(unlinked(text.strip())) for text in texts}
        return fold_key(unlinked(rule.value)) in values if rule.value else bool(values)
    return True


def _id_in_file_name(path: str, entity_type: EntityType) -> Evidence | None:
    """The id with which the file's name starts, if it does."""
    field = entity_type.id_field
    name = note_name(path)
    if field and field.id_format and (found := field.id_format.leading(name)):
        return Evidence(field.name, found, 1, name, name[: len(found)], DECLARED, "file_name")
    return None


def _id_in_prose(path: str, note: Note, entity_type: EntityType) -> Evidence | None:
    """The only id that the prose mentions, for a note in one of the type's `proseFolders`."""
    field = entity_type.id_field
    identity = entity_type.spec.identity
    if not (field and field.id_format and identity and any(in_folder(path, name) for name in identity.prose_folders)):
        return None
    # A link names another note, and so does not say which entity this one is.
    prose = _WIKILINK.sub(lambda link: " " * len(link[0]), note.prose())
    mentions = field.id_format.mentions(prose)
    if len(mentions) != 1:
        return None
    [(found, offset)] = mentions.items()
    words = note.text[offset : offset + len(found)]
    lines = Lines(note.text)
    line = lines.number(offset)
    return Evidence(field.name, found, line, lines.quote(line, words), words, "pattern", "only_id_in_prose")
