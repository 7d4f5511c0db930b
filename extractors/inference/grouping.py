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
_MISFILED = 0.05  # of a folder's notes, which may be of other kinds
_MAX_KEY_RULES = 3
_MAX_NAME = 60  # characters
_ACCENT = re.compile("[\u0300-\u036f]")
_LETTER = re.compile(r"[^\W\d_]")
_LEADING_NUMBER = re.compile(r"^[\W\d_]+(?=[^\W\d_])")  # as in "02 - Projects"


@dataclass
class NoteGroup:
    """The notes of one drafted type, and the member rules that select them."""

    name: str
    rules: list[MemberRule] = field(default_factory=list)  # empty if `type` names it
    samples: list[Sample] = field(default_factory=list)


def pack_name(text: str, taken: set[str], fallback: str) -> str:
    """A name that the pack format allows, and that differs from those `taken` in more than spelling.

    It is added to them.
    """
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    first, *rest = re.findall(r"[A-Za-z0-9_-]+", plain) or [fallback]
    camel_case = first + "".join(word[0].upper() + word[1:] for word in rest)
    stem: str = camel_case[:_MAX_NAME]
    name = stem
    number = 1
    while fold_key(name) in taken:
        number += 1
        name = f"{stem}{number}"
    taken.add(fold_key(name))
    return name


def find_groups(samples: Sequence[Sample]) -> list[NoteGroup]:
    """The vault's types, each with the notes that indexing will give it.

    Each way of grouping gets the notes that the ways before it left.
    """
    grouping = _Grouping(samples)
    uses = Counter(key for sample in samples for key in ("type", *_CATEGORY_KEYS) if sample.texts(key))
    # Where categories are the wider habit, `type` is only a field within them.
    for key in ("objecttype", *sorted(uses, key=lambda key: (-uses[key], key != "type"))):
        grouping.by_property(key)
    grouping.by_folder()
    grouping.by_shape()
    return grouping.settled()


class _Grouping:
    """The groups that have been found so far, and the notes that are left."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._left = list(samples)
        self._shapes = KeyShapes(samples)
        self._groups: dict[str, NoteGroup] = {}
        self._taken: set[str] = set()
        self._spellings = {
            fold_key(entry.key): entry.key for sample in reversed(samples) for entry in sample.note.properties
        }

    def by_property(self, key: str) -> None:
        """Adds a group for each value of a property, such as `type`."""
        notes = [sample for sample in self._left if sample.texts(key)]
        labels = [text for sample in notes for text in sample.texts(key) if "{{" not in text and "<%" not in text]
        counts = Counter(map(fold_key, labels))
        spellings = {fold_key(label): label for label in reversed(labels)}
        # Among notes that are all alike, a category is a field, as a book's genre is.
        is_field = len(counts) > 1 and len(core_keys(notes)) > 2 and len(self._shapes.clusters(notes)) == 1
        if key in DISCRIMINATORS or not is_field:
            for label in sorted(counts, key=lambda label: (-counts[label], label)):
                rule = MemberRule(property=self._spellings[key], value=spellings[label])
                self._add(_last_part(spellings[label]), [rule])

    def by_folder(self) -> None:
        """Adds a group for each folder whose notes are of one kind."""
        kinds = [cluster for cluster in self._shapes.clusters(self._left) if len(cluster) >= _MIN_NOTES]
        of_a_kind = {sample for kind in kinds for sample in kind}
        folders = self._folders_of_one_kind(self._left, "", of_a_kind)
        # A rule holds at any depth, so `Work/Notes` must come before `Notes`.
        for folder in sorted(folders, key=lambda folder: -folder.count("/")):
            self._add(_folder_label(folder), [MemberRule(folder=folder)])

    def _folders_of_one_kind(self, samples: Sequence[Sample], parent: str, of_a_kind: set[Sample]) -> Iterator[str]:
        """The outermost folders under `parent` whose notes are of one kind."""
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
        """Whether at least half of the notes are alike, and the rest are no second kind.

        `of_a_kind` are the notes that resemble some other note in the vault.
        """
        clusters = self._shapes.clusters(notes)
        if not clusters:
            return False
        main, *rest = clusters
        main_keys = core_keys(main)
        others = [cluster for cluster in rest if not self._shapes.is_variant(core_keys(cluster), main_keys)]
        misfiled = sum(sample in of_a_kind for cluster in others for sample in cluster)
        alike = sum(map(len, clusters)) - sum(map(len, others))
        has_second_kind = any(len(cluster) >= _MIN_NOTES for cluster in others) or misfiled > _MISFILED * len(notes)
        return len(main) >= _MIN_NOTES and 2 * alike >= len(notes) and not has_second_kind

    def by_shape(self) -> None:
        """Adds a group for each cluster of notes with like keys, if a tag or some keys can select it."""
        clusters = self._shapes.clusters(self._left)
        # Notes with more keys go first, since a rule for fewer keys would take them too.
        for cluster in sorted(clusters, key=lambda cluster: -self._shapes.weight(core_keys(cluster))):
            left = set(self._left)
            notes = [sample for sample in cluster if sample in left]
            if len(notes) < _MIN_NOTES:
                continue
            tag = self._own_tag(notes)
            rules = [MemberRule(tag=tag)] if tag else []
            for _ in range(_MAX_KEY_RULES):
                unclaimed = [sample for sample in notes if not _meets_any(sample, rules)]
                if unclaimed and (rule := self._key_rule(unclaimed, notes)):
                    rules.append(rule)
            if rules:
                own_name = _last_part(tag) if tag else self._folder_type_like(notes)
                self._add(own_name or self._name_for(notes, rules[0]), rules)

    def _folder_type_like(self, notes: list[Sample]) -> str | None:
        """The name of the folder's type whose notes are like these, if just one is."""
        keys = core_keys(notes)
        by_folder = [group for group in self._groups.values() if any(rule.folder for rule in group.rules)]
        alike = [group.name for group in by_folder if self._shapes.likeness(keys, core_keys(group.samples)) >= 1]
        return alike[0] if len(alike) == 1 else None

    def _own_tag(self, notes: list[Sample]) -> str | None:
        """A tag that most of these notes have, and hardly any other."""
        uses = Counter(tag for sample in notes for tag in _with_parents(sample.note.tags))
        for tag in sorted(uses, key=lambda tag: (-uses[tag], -tag.count("/"), tag)):
            if uses[tag] > len(notes) / 2 and self._is_telling(MemberRule(tag=tag), notes):
                return tag
        return None

    def _key_rule(self, unclaimed: list[Sample], notes: list[Sample]) -> MemberRule | None:
        """A rule of the fewest keys that most of `unclaimed` have and other notes lack. It has two if there are two."""
        uses = Counter(key for sample in unclaimed for key in sample.keys)
        own = set(notes)
        strangers = [sample for sample in self._samples if sample not in own]  # that the keys so far would take too
        choices = sorted(core_keys(unclaimed) & core_keys(notes))
        keys: list[str] = []
        while choices and (strangers or len(keys) < 2):
            uses_by_strangers = Counter(key for sample in strangers for key in sample.keys)
            best = self._most_telling_key(choices, uses, uses_by_strangers)
            if len(keys) >= 2 and uses_by_strangers[best] == len(strangers):
                break
            choices.remove(best)
            keys.append(best)
            strangers = [sample for sample in strangers if best in sample.keys]
        if not keys:
            return None
        rule = MemberRule(properties=tuple(self._spellings[key] for key in keys))
        return rule if self._is_telling(rule, notes) else None

    def _most_telling_key(self, keys: list[str], uses: Counter[str], uses_by_strangers: Counter[str]) -> str:
        """The key that most of a kind's notes have and few others do. The first counts for more than the second."""

        def merit(key: str) -> tuple[float, float]:
            return uses[key] ** 3 / (uses[key] + uses_by_strangers[key]), self._shapes.weight([key])

        return max(keys, key=merit)

    def _is_telling(self, rule: MemberRule, notes: list[Sample]) -> bool:
        """Whether these notes are most of the ungrouped ones that meet a rule, and a fair part of all that do."""
        own = sum(sample.meets(rule) for sample in notes)
        met = sum(sample.meets(rule) for sample in self._left)
        met_anywhere = sum(sample.meets(rule) for sample in self._samples)
        return own >= max(_MIN_NOTES, _MOSTLY * met, (1 - _MOSTLY) * met_anywhere)

    def _name_for(self, notes: list[Sample], rule: MemberRule) -> str:
        """A word that is in the paths of most of these notes and of few others, or else the rule's keys."""
        own = Counter(word for sample in notes for word in _path_words(sample))
        everywhere = Counter(word for sample in self._samples for word in _path_words(sample))
        for word, count in own.items():
            if count >= _MOSTLY * max(len(notes), everywhere[word]):
                return word
        return " ".join(["with", *rule.properties[:2]])

    def _add(self, label: str, rules: list[MemberRule]) -> None:
        """Gives the ungrouped notes that meet any of the rules to the group with this label, or to a new one."""
        claimed = {sample for sample in self._left if _meets_any(sample, rules)}
        if not claimed or len(self._groups) >= MAX_ITEMS:
            return
        first = rules[0]
        group = self._groups.get(fold_key(label))
        # Rules that join an earlier group are tried earlier, and must not take a later group's notes.
        if group is None or (not first.property and self._takes_from_others(rules, group)):
            name = pack_name(label, self._taken, "type")
            group = NoteGroup(name)
            self._groups[fold_key(name)] = group
        is_by_type = fold_key(first.property or "") in DISCRIMINATORS
        needs_no_rule = is_by_type and fold_key(first.value or "") == fold_key(group.name)
        if not needs_no_rule:
            group.rules += rules
        group.samples += claimed
        self._left = [sample for sample in self._left if sample not in claimed]

    def _takes_from_others(self, rules: list[MemberRule], group: NoteGroup) -> bool:
        others = [other for other in self._groups.values() if other is not group]
        return any(_meets_any(sample, rules) for other in others for sample in other.samples)

    def settled(self) -> list[NoteGroup]:
        """The groups, with every note assigned again as indexing will assign it. Empty groups are left out."""
        for group in self._groups.values():
            group.samples = []
        for sample in self._samples:
            if found := self._group_of(sample):
                found.samples.append(sample)
        return [group for group in self._groups.values() if group.samples]

    def _group_of(self, sample: Sample) -> NoteGroup | None:
        for key in DISCRIMINATORS:
            for text in sample.texts(key):
                if named := self._groups.get(fold_key(text)):
                    return named
        return next((group for group in self._groups.values() if _meets_any(sample, group.rules)), None)


def _meets_any(sample: Sample, rules: list[MemberRule]) -> bool:
    return any(map(sample.meets, rules))


def _last_part(name: str) -> str:
    return name.rpartition("/")[2]


def _folder_label(folder: str) -> str:
    """The last name in a folder's path that has a letter, without a number before it."""
    names = [name for name in folder.split("/") if _LETTER.search(name)]
    return _LEADING_NUMBER.sub("", names[-1] if names else folder)


def _with_parents(tags: list[str]) -> set[str]:
    """The tags and those above them: `a/b` gives `a` too."""
    return {tag[: end.start()] for tag in tags for end in re.finditer("/|$", tag)}


def _path_words(sample: Sample) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[A-Za-z]{3,}", sample.path[: -len(".md")])))
