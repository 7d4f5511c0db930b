"""The draft as YAML, with comments that say what each choice rests on."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from extractors.inference.field_types import infer_field
from extractors.inference.grouping import Group, Sample, find_groups, likely_template_folders, pack_name
from extractors.machine_readable import OBSIDIAN_KEYS
from extractors.note import texts_of
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.format import MAX_ITEMS
from ontology_packs.names import fold_key

_HEADER = """\
# Drafted from the vault's own notes. Rename, retype and delete freely; the file's name is the pack's name.
# Check it with `ontovault pack check FILE`, and use it with `ontovault index --pack FILE`.
# A note belongs to the type that its `type` property names, or else to the first whose `members` rule it meets.
"""


def draft(samples: Sequence[Sample], obsidian_types: Mapping[str, Any], template_folders: Sequence[str]) -> str:
    templates = sorted({*template_folders, *likely_template_folders(samples)})
    samples = [sample for sample in samples if not sample.path.startswith(tuple(f"{name}/" for name in templates))]
    groups = find_groups(samples)
    if not groups:
        raise BadUserInput(
            "No types were found: no notes with properties share a `type`, a category, a tag or a folder. "
            "`ontovault recall --filter` works on properties without a pack."
        )
    type_by_name = {name: group.name for group in groups for sample in group.samples for name in sample.names}
    property_types = {fold_key(key): kind for key, kind in obsidian_types.items()}
    lines = [f"templateFolders: {_flow(templates)}  # notes here belong to no type"] if templates else []
    lines.append("objectTypes:")
    for group in groups:
        lines.append(
            f"  {_flow(group.name)}:  # notes: {len(group.samples)}, such as {_example(group.samples[0].path)}"
        )
        lines += [f"    members: {_flow(group.rules)}"] if group.rules else []
        lines += [
            "    fields:",
            *(list(_fields(group, property_types, type_by_name)) or ["      title: {type: text}"]),
            "",
        ]
    return _HEADER + "\n".join(lines)


def _fields(group: Group, property_types: Mapping[str, Any], type_by_name: Mapping[str, str]) -> Iterator[str]:
    values: defaultdict[str, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))  # by key and note
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    own_keys = (*OBSIDIAN_KEYS, "objecttype", *([] if group.rules else ["type"]))
    for sample in group.samples:
        for key, value in sample.properties:
            is_flat = not any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value]))
            if fold_key(key) not in own_keys and is_flat and texts_of(value):
                values[fold_key(key)][sample.path].append(value)
                spellings[fold_key(key)][key] += 1
    taken: set[str] = set()
    for key in sorted(values, key=lambda key: -len(values[key]))[:MAX_ITEMS]:
        by_note = [found[0] if len(found) == 1 else found for found in values[key].values()]
        [(spelling, _)] = spellings[key].most_common(1)
        name = pack_name(spelling, taken, "field")
        spec = infer_field(by_note, property_types.get(key), type_by_name)
        spec |= {} if fold_key(name) == key else {"aliases": [spelling]}
        usage = f"in {len(by_note)} of {len(group.samples)}, such as {_example(texts_of(by_note)[0])}"
        yield f"      {_flow(name)}: {_flow(spec)}  # {usage}"


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=sys.maxsize)[
        1:-2
    ]


def _example(text: str) -> str:
    text = shorten(text, 40)
    return json.dumps(text, ensure_ascii=not text.isprintable())
