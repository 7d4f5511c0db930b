"""Finding a vault's types: by `type`, by category, by folder, by tag, and by the keys that notes share."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from extractors.inference.samples import Sample
from extractors.inference.shapes import KeyShapes, core_keys
from extractors.membership import DISCRIMINATORS
from ontology_packs.format import MAX_ITEMS, MemberRule
from ontology_packs.names import fold_key

_CATEGORY_KEYS = ("categories", "category", "kind", "class", "fileclass")
_MIN_NOTES = 2  # a folder, a tag or shared keys say less than a property does
_MOSTLY = 0.8
_MISFILED = 0.05
_MAX_KEY_RULES = 3


@dataclass
class NoteGroup:
    name: str
    rules: list[MemberRule] = field(default_factory=list)  # empty if `type` names it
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


def find_groups(samples: Sequence[Sample]) -> list[NoteGroup]:
    """Each convention gets the notes that the ones before it left. A group has the notes that indexing will give it."""
    grouping = _Grouping(samples)
    uses = Counter(key for sample in samples for key in ("type", *_CATEGORY_KEYS) if sample.texts(key))
    # Where categories are the wider habit, `type` is only a field within them.
    for key in ("objecttype", *sorted(uses, key=lambda key: (-uses[key], key != "type"))):
        grouping.by_property(key)
    grouping.by_folder()
    grouping.by_shape()
    return grouping.settled()


class _Grouping:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples, self._left, self._shapes = samples, list(samples), KeyShapes(samples)
        self._groups: dict[str, NoteGroup] = {}
        self._taken: set[str] = set()
        self._spellings = {fold_key(entry.key): entry.key for s in reversed(samples) for entry in s.note.properties}

    def by_property(self, key: str) -> None:
        notes = [sample for sample in self._left if sample.texts(key)]
        labels = [text for sample in notes for text in sample.texts(key) if "{{" not in text and "<%" not in text]
        counts, spellings = Counter(map(fold_key, labels)), {fold_key(label): label for label in reversed(labels)}
        # Among notes that are all alike, a category is a field, as a book's genre is.
        is_field = len(counts) > 1 and len(core_keys(notes)) > 2 and len(self._shapes.clusters(notes)) == 1
        if key in DISCRIMINATORS or not is_field:
            for label in sorted(counts, key=lambda label: (-counts[label], label)):
                rule = MemberRule(property=self._spellings[key], value=spellings[label])
                self._add(spellings[label].rpartition("/")[2], [rule])

    def by_folder(self) -> None:
        # A rule holds at any depth, so `Work/Notes` must come before `Notes`.
        kinds = [cluster for cluster in self._shapes.clusters(self._left) if len(cluster) >= _MIN_NOTES]
        of_a_kind = {sample for kind in kinds for sample in kind}
        for folder in sorted(
            self._folders_of_one_kind(self._left, "", of_a_kind), key=lambda folder: -folder.count("/")
        ):
            words = [part for part in folder.split("/") if re.search(r"[^\W\d_]", part)] or [folder]
            self._add(re.sub(r"^[\W\d_]+(?=[^\W\d_])", "", words[-1]), [MemberRule(folder=folder)])

    def _folders_of_one_kind(self, samples: Sequence[Sample], parent: str, of_a_kind: set[Sample]) -> Iterator[str]:
        by_folder = defaultdict(list)
        for sample in samples:
            name, is_folder, _ = sample.path.removeprefix(parent).partition("/")
            if is_folder:
                by_folder[parent + name].append(sample)
        for folder, notes in sorted(by_folder.items()):
            if self._is_one_kind(notes, of_a_kind):
                yield folder
            else:
                yield from self._folders_of_one_kind(notes, f"{folder}/", of_a_kind)

    def _is_one_kind(self, notes: list[Sample], of_a_kind: set[Sample]) -> bool:
        """`of_a_kind` are the notes that have their like somewhere in the vault."""
        main, *rest = self._shapes.clusters(notes) or [[]]
        keys = core_keys(main)
        others = [cluster for cluster in rest if not self._shapes.is_variant(core_keys(cluster), keys)]
        misfiled = sum(sample in of_a_kind for cluster in others for sample in cluster)
        alike = sum(map(len, (main, *rest))) - sum(map(len, others))
        has_second_kind = any(len(cluster) >= _MIN_NOTES for cluster in others) or misfiled > _MISFILED * len(notes)
        return len(main) >= _MIN_NOTES and 2 * alike >= len(notes) and not has_second_kind

    def by_shape(self) -> None:
        # Notes with more keys go first, since a rule for fewer keys would take them too.
        for cluster in sorted(self._shapes.clusters(self._left), key=lambda c: -self._shapes.weight(core_keys(c))):
            left = set(self._left)
            if len(notes := [sample for sample in cluster if sample in left]) < _MIN_NOTES:
                continue
            tag = self._own_tag(notes)
            rules = [MemberRule(tag=tag)] if tag else []
            for _ in range(_MAX_KEY_RULES):
                unclaimed = [sample for sample in notes if not any(map(sample.meets, rules))]
                if unclaimed and (rule := self._key_rule(unclaimed, notes)):
                    rules.append(rule)
            if rules:
                own_name = tag.rpartition("/")[2] if tag else self._folder_type_like(notes)
                self._add(own_name or self._name_for(notes, rules[0]), rules)

    def _folder_type_like(self, notes: list[Sample]) -> str | None:
        """The one folder's type that these notes would have if they were filed there."""
        keys, groups = core_keys(notes), (g for g in self._groups.values() if any(rule.folder for rule in g.rules))
        alike = [group.name for group in groups if self._shapes.likeness(keys, core_keys(group.samples)) >= 1]
        return alike[0] if len(alike) == 1 else None

    def _own_tag(self, notes: list[Sample]) -> str | None:
        """A tag that most of these notes have, and hardly any other. The rest are stray."""
        uses = Counter(tag for sample in notes for tag in _with_parents(sample.note.tags))
        for tag in sorted(uses, key=lambda tag: (-uses[tag], -tag.count("/"), tag)):
            if uses[tag] > len(notes) / 2 and self._is_telling(MemberRule(tag=tag), notes):
                return tag
        return None

    def _key_rule(self, unclaimed: list[Sample], notes: list[Sample]) -> MemberRule | None:
        """The fewest keys, but two if there are, that most of `unclaimed` have and other notes lack."""
        uses, own = Counter(key for sample in unclaimed for key in sample.keys), set(notes)
        strangers = [sample for sample in self._samples if sample not in own]
        choice, keys = sorted(core_keys(unclaimed) & core_keys(notes)), list[str]()
        while choice and (strangers or len(keys) < 2):
            strange = Counter(key for sample in strangers for key in sample.keys)
            best = max(
                choice, key=lambda key: (uses[key] ** 3 / (uses[key] + strange[key]), self._shapes.weight([key]))
            )
            if len(keys) >= 2 and strange[best] == len(strangers):
                break
            choice.remove(best)
            keys.append(best)
            strangers = [sample for sample in strangers if best in sample.keys]
        rule = MemberRule(properties=tuple(self._spellings[key] for key in keys)) if keys else None
        return rule if rule and self._is_telling(rule, notes) else None

    def _is_telling(self, rule: MemberRule, notes: list[Sample]) -> bool:
        own = sum(sample.meets(rule) for sample in notes)
        met, met_anywhere = (sum(sample.meets(rule) for sample in among) for among in (self._left, self._samples))
        return own >= max(_MIN_NOTES, _MOSTLY * met, (1 - _MOSTLY) * met_anywhere)

    def _name_for(self, notes: list[Sample], rule: MemberRule) -> str:
        """A word that mostly these notes have in their paths, or else the rule's keys."""
        own, everywhere = (Counter(w for sample in among for w in _words(sample)) for among in (notes, self._samples))
        telling = [word for word, count in own.items() if count >= _MOSTLY * max(len(notes), everywhere[word])]
        return telling[0] if telling else " ".join(["with", *rule.properties[:2]])

    def _add(self, label: str, rules: list[MemberRule]) -> None:
        claimed = {sample for sample in self._left if any(map(sample.meets, rules))}
        if not claimed or len(self._groups) >= MAX_ITEMS:
            return
        group = self._groups.get(fold_key(label))
        others = (sample for other in self._groups.values() if other is not group for sample in other.samples)
        # Rules that join an earlier group are tried earlier, and must not take a later group's notes.
        if group is None or (not rules[0].property and any(s.meets(rule) for s in others for rule in rules)):
            name = pack_name(label, self._taken, "type")
            group = self._groups[fold_key(name)] = NoteGroup(name)
        is_named = fold_key(rules[0].property or "") in DISCRIMINATORS and fold_key(group.name) == fold_key(
            rules[0].value or ""
        )
        group.rules += [] if is_named else rules
        group.samples += claimed
        self._left = [sample for sample in self._left if sample not in claimed]

    def settled(self) -> list[NoteGroup]:
        groups = self._groups
        for group in groups.values():
            group.samples = []
        for sample in self._samples:
            named = (groups.get(fold_key(text)) for key in DISCRIMINATORS for text in sample.texts(key))
            by_rule = (group for group in groups.values() if any(map(sample.meets, group.rules)))
            if found := next(filter(None, named), None) or next(by_rule, None):
                found.samples.append(sample)
        return [group for group in groups.values() if group.samples]


def _with_parents(tags: list[str]) -> set[str]:
    return {tag[: end.start()] for tag in tags for end in re.finditer("/|$", tag)}


def _words(sample: Sample) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[A-Za-z]{3,}", sample.path[:-3])))
