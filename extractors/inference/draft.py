"""The draft as YAML, with comments that say what each choice rests on."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from extractors.inference.documents import ROOT, DocumentType
from extractors.inference.field_types import infer_field, proven_date_order
from extractors.inference.grouping import NoteGroup, find_groups, pack_name
from extractors.inference.samples import Sample
from extractors.machine_readable import OBSIDIAN_KEYS
from extractors.note import texts_of
from extractors.templates import folder_named_for_templates
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.format import MAX_ITEMS
from ontology_packs.names import fold_key, in_folder

LEFT_OUT = "# Left out"
_MAX_LISTED = 50
_EXAMPLE_LENGTH = 40  # characters
_PATH_LENGTH = 200
_HEADER = """\
# Drafted from the vault's own files. Rename, retype and delete freely; the file's name is the pack's name.
# Check it with `ontovault pack check FILE`, and use it with `ontovault index --pack FILE`.
# A note belongs to the type that its `type` property names, or else to the first whose `members` rule it meets.
"""


def draft(
    samples: Sequence[Sample],
    documents: Sequence[DocumentType],
    obsidian_types: Mapping[str, Any],
    template_folders: Sequence[str],
) -> str:
    """The text of a pack for these notes and documents. `obsidian_types` are the property types set in Obsidian."""
    templates = sorted({*template_folders, *_likely_template_folders(samples)})
    notes = [sample for sample in samples if not _is_template(sample, templates)]
    ready = {fold_key(drafted.ready.name) for drafted in documents if drafted.ready}
    groups = [group for group in find_groups(notes) if fold_key(group.name) not in ready]
    if not (groups or documents):
        raise BadUserInput(
            "No types were found: no notes with properties share a `type`, a category, a tag, a folder or their keys, "
            "and no folder of documents shares its labels. "
            "`ontovault recall --filter` works on properties without a pack."
        )
    type_by_name = {name: group.name for group in groups for sample in group.samples for name in sample.names}
    property_types = {fold_key(key): kind for key, kind in obsidian_types.items()}
    lines = [f"templateFolders: {_flow(templates)}  # notes here belong to no type"] if templates else []
    lines += _document_options(documents)
    lines.append("objectTypes:")
    lines += _document_types(documents, {fold_key(group.name) for group in groups})
    for group in groups:
        lines += _note_type(group, property_types, type_by_name)
    typed = {sample for group in groups for sample in group.samples}
    lines += _left_out([sample for sample in samples if sample not in typed], not_templates=set(notes))
    return _HEADER + "\n".join(lines).rstrip() + "\n"


def _is_template(sample: Sample, template_folders: Sequence[str]) -> bool:
    return sample.is_template or any(in_folder(sample.path, folder) for folder in template_folders)


def _note_type(group: NoteGroup, property_types: Mapping[str, Any], type_by_name: Mapping[str, str]) -> Iterator[str]:
    """The lines that declare a type of notes."""
    yield f"  {_flow(group.name)}:  # notes: {len(group.samples)}, such as {_example(group.samples[0].path)}"
    if group.rules:
        rules = [rule.model_dump(mode="json", exclude_defaults=True) for rule in group.rules]
        yield f"    members: {_flow(rules)}"
    yield "    fields:"
    field_lines = list(_fields(group, property_types, type_by_name))
    yield from field_lines or ["      title: {type: text}"]
    yield ""


def _document_options(documents: Sequence[DocumentType]) -> Iterator[str]:
    """The pack's `extends` and `dateOrder` lines, where the documents call for them."""
    if ready := next((drafted.ready for drafted in documents if drafted.ready), None):
        yield f"extends: {ready.pack_name}  # a built-in pack, whose rules find values in most of these documents"
    dates = [field.label.values for drafted in documents for field in drafted.fields if field.spec["type"] == "date"]
    if order := proven_date_order([text for texts in dates for text in texts]):
        yield f"dateOrder: {order}  # as the days over 12 in the documents show. Take it out if they mix both orders"


def _document_types(documents: Sequence[DocumentType], taken: set[str]) -> Iterator[str]:
    """The lines that declare the types of documents: first the ready ones, and then the drafted."""
    for ready in dict.fromkeys(drafted.ready for drafted in documents if drafted.ready):
        folders = [drafted.folder for drafted in documents if drafted.ready is ready]
        taken.add(fold_key(ready.name))
        yield f"  {ready.name}:  # documents: {sum(len(folder.paths) for folder in folders)}"
        yield f"    members: {_flow([{'folder': folder.name} for folder in folders])}"
        yield ""
    for folder, _, fields in (drafted for drafted in documents if not drafted.ready):
        name = pack_name("Document" if folder.name == ROOT else folder.name, taken, "Document")
        yield f"  {_flow(name)}:  # documents: {len(folder.paths)}, such as {_example(folder.paths[0])}"
        yield f"    members: {_flow([{'folder': folder.name}])}"
        yield "    attachments: true"
        yield "    fields:  # one with `prose` is read beside its label. All are learned from what you decide"
        for field in fields:
            values = field.label.values
            usage = f"in {len(values)} of {len(folder.samples)} read, such as {_example(values[0])}"
            yield f"      {_flow(field.name)}: {_flow(field.spec)}  # {usage}"
        yield ""


def _likely_template_folders(samples: Sequence[Sample]) -> set[str]:
    """The folders that are named for templates, and hold a note that waits to be filled in."""
    folders = set()
    for sample in samples:
        is_unfilled = sample.is_template or not all(entry.value for entry in sample.note.properties)
        if is_unfilled and (folder := folder_named_for_templates(sample.path)):
            folders.add(folder)
    return folders


def _left_out(samples: Sequence[Sample], not_templates: set[Sample]) -> Iterator[str]:
    """The comments that list the notes without a type, by the reason for it."""
    by_reason = defaultdict(list)
    for sample in samples:
        if sample not in not_templates:
            reason = "as templates"
        elif sample.note.problems:
            reason = "for frontmatter that `ontovault audit` reports"
        elif sample.keys:
            reason = "for sharing too few keys with other notes"
        else:
            reason = "for having no properties"
        by_reason[reason].append(sample.path)
    for reason, paths in sorted(by_reason.items(), reverse=True):
        yield f"{LEFT_OUT} {reason}: {len(paths)}, such as {_example(paths[0], _PATH_LENGTH)}"
        yield from (f"#   {_example(path, _PATH_LENGTH)}" for path in paths[:_MAX_LISTED])
        for folder, count in Counter(path.rpartition("/")[0] for path in paths[_MAX_LISTED:]).items():
            yield f"#   and {count} more in {_example(folder + '/', _PATH_LENGTH)}"


def _fields(group: NoteGroup, property_types: Mapping[str, Any], type_by_name: Mapping[str, str]) -> Iterator[str]:
    """A line for each field of a type of notes, the most used first."""
    values, spellings = _values_and_spellings(group)
    # A key that holds a mapping in some notes is read by its nested keys alone.
    outer = {key.rpartition(".")[0] for key in values}
    keys = sorted((key for key in values if key not in outer), key=lambda key: -len(values[key]))[:MAX_ITEMS]
    taken = {key for key in keys if re.fullmatch("[a-z0-9]+", key)}  # a key that is a valid name keeps it
    for key in keys:
        taken.discard(key)
        by_note = [found[0] if len(found) == 1 else found for found in values[key].values()]
        [(spelling, _)] = spellings[key].most_common(1)
        name = pack_name(spelling, taken, "field")
        spec = infer_field(by_note, property_types.get(key), type_by_name)
        if fold_key(name) != key:
            spec = spec | {"aliases": [spelling]}
        usage = f"in {len(by_note)} of {len(group.samples)}, such as {_example(texts_of(by_note)[0])}"
        yield f"      {_flow(name)}: {_flow(spec)}  # {usage}"


def _values_and_spellings(group: NoteGroup) -> tuple[dict[str, dict[str, list[Any]]], dict[str, Counter[str]]]:
    """For each folded key that could be a field: its values by note, and how often it is spelled in each way."""
    not_fields = {*OBSIDIAN_KEYS, "objecttype"}
    if not group.rules:  # `type` names the group
        not_fields.add("type")
    values: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in group.samples:
        for spelling, value in sample.values():
            key = fold_key(spelling)
            items = value if isinstance(value, list) else [value]
            is_flat = not any(isinstance(item, dict | list) for item in items)
            if key not in not_fields and is_flat and texts_of(value):
                values[key][sample.path].append(value)
                spellings[key][spelling] += 1
    return values, spellings


def _flow(value: Any) -> str:
    """A value as YAML on one line. It is dumped in a list, since a bare scalar would get a document's end mark."""
    in_list = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=sys.maxsize)
    return in_list.removeprefix("[").removesuffix("]\n")


def _example(text: str, length: int = _EXAMPLE_LENGTH) -> str:
    """Some text, shortened and quoted so that it fits in a comment."""
    text = shorten(text, length)
    return json.dumps(text, ensure_ascii=not text.isprintable())
