"""Finding a vault's types: by `type`, by category, by tag, and by folder."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extractors.machine_readable import OBSIDIAN_KEYS
from extractors.membership import DISCRIMINATORS, counted_properties
from extractors.note import Note, texts_of
from ontology_packs.format import MAX_ITEMS
from ontology_packs.names import fold, fold_key, name_key, unlinked

_CATEGORY_KEYS = ("categories", "category", "kind", "class", "fileclass")
_MIN_NOTES_BY_PLACE = 2  # a tag or a folder says less than a property does


class Sample(NamedTuple):
    """What drafting needs of a note."""

    path: str
    properties: list[tuple[str, Any]]
    tags: list[str]
    names: list[str]

    @classmethod
    def of(cls, path: str, note: Note) -> "Sample":
        properties = [(entry.key, entry.value) for entry in counted_properties(note, ())]
        return cls(path, properties, note.tags, [name_key(path), *map(fold, note.aliases)])

    def texts(self, key: str) -> list[str]:
        return [unlinked(text.strip()) for text in texts_of([v for k, v in self.properties if fold_key(k) == key])]

    @property
    def has_fields(self) -> bool:
        return any(value and fold_key(key) not in OBSIDIAN_KEYS for key, value in self.properties)


@dataclass
class Group:
    name: str
    rules: list[dict[str, str]]  # empty if `type` names it
    samples: list[Sample] = field(default_factory=list)


def pack_name(text: str, taken: set[str], fallback: str) -> str:
    """A name that the pack format allows, and that differs from those taken in more than spelling."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    first, *rest = re.findall(r"[A-Za-z0-9_-]+", plain) or [fallback]
    name = stem = "".join([first, *(word[0].upper() + word[1:] for word in rest)])[:60]
    number = 1
    while fold_key(name) in taken:
        number += 1
        name = f"{stem}{number}"
    taken.add(fold_key(name))
    return name


def likely_template_folders(samples: Sequence[Sample]) -> list[str]:
    folders = {
        match[0] for sample in samples if (match := re.match(r"(?i)(?:.*/)?[\W\d_]*templates?(?=/)", sample.path))
    }
    return sorted(folders)


def find_groups(samples: Sequence[Sample]) -> list[Group]:
    """Each convention gets the notes that the ones before it left."""
    groups: list[Group] = []
    taken: set[str] = set()
    left = list(samples)
    for convention in _conventions(samples):
        by_label: defaultdict[str, list[tuple[str, dict[str, str]]]] = defaultdict(list)
        members = defaultdict(list)
        for sample in left:
            for label, rule in _labels(sample, convention):
                by_label[fold_key(label)].append((label, rule))
                members[fold_key(label)].append(sample)
        claimed: set[str] = set()
        for key in sorted(members, key=lambda key: (-len(members[key]), key)):
            own = list({sample.path: sample for sample in members[key] if sample.path not in claimed}.values())
            with_fields = sum(sample.has_fields for sample in own)
            enough = with_fields >= max(_MIN_NOTES_BY_PLACE, len(own) / 2) if convention in ("tag", "folder") else own
            if enough and len(groups) < MAX_ITEMS:
                label, rule = by_label[key][0]
                group = next((group for group in groups if fold_key(group.name) == key), None)
                if group is None:
                    groups.append(group := Group(pack_name(label.rpartition("/")[2], taken, "type"), []))
                if convention not in DISCRIMINATORS or fold_key(group.name) != key:
                    group.rules.append(rule)
                group.samples += own
                claimed.update(sample.path for sample in own)
        left = [sample for sample in left if sample.path not in claimed]
    return groups


def _conventions(samples: Sequence[Sample]) -> list[str]:
    """Where categories are the wider habit, `type` is only a field within them."""
    uses = Counter(key for sample in samples for key in ("type", *_CATEGORY_KEYS) if sample.texts(key))
    return ["objecttype", *sorted(uses, key=lambda key: (-uses[key], key != "type")), "tag", "folder"]


def _labels(sample: Sample, convention: str) -> Iterator[tuple[str, dict[str, str]]]:
    if convention == "tag":
        yield from ((tag, {"tag": tag}) for tag in sample.tags)
    elif convention == "folder":
        folder = sample.path.rpartition("/")[0].partition("/")[0]
        if folder:
            yield folder, {"folder": folder}
    else:
        key = next((key for key, _ in sample.properties if fold_key(key) == convention), "")
        yield from ((text, {"property": key, "value": text}) for text in sample.texts(convention) if "{{" not in text)
