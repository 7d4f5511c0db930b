"""From a pack's text to a catalog, or to a list of all that is wrong with it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from ontology_packs.amendments import amendment_problems
from ontology_packs.catalog import Catalog
from ontology_packs.errors import BadUserInput, invalid_pack, suggestion
from ontology_packs.extending import disagreements, laid_over
from ontology_packs.format import FORMAT_VERSION, Amendments, Identity, Pack, TypeSpec
from ontology_packs.formula_text import is_worked_out
from ontology_packs.names import fold_key
from ontology_packs.pack_text import document_of
from ontology_packs.regexes import BadRegex, compile_regex
from ontology_packs.rules import derivation_problems, rule_problems
from ontology_packs.sources import PackSource, base_of, pack_name, with_bases
from ontology_packs.validation import problems_of


def load_catalog(sources: tuple[PackSource, ...]) -> Catalog:
    """The catalog of these packs, and of those that they extend. Raises `BadUserInput`."""
    return _catalog(with_bases(sources))


@lru_cache(maxsize=8)
def _catalog(sources: tuple[PackSource, ...]) -> Catalog:
    """The catalog of packs that are in order, each after its base."""
    packs = merged_packs(sources)
    type_names = list(dict.fromkeys(name for pack in packs.values() for name in pack.object_types))
    inherited: dict[str, Amendments | None] = {}
    any_extends = any(map(base_of, sources))
    # Each pack is checked before those that extend it are laid over it, so that a problem is found in its own file.
    for count, source in enumerate(sources, 1):
        packs_so_far = merged_packs(sources[:count]) if any_extends else packs
        pack = packs_so_far[source.name]
        problems = [
            f"objectTypes.{name}.{problem}"
            for name, spec in pack.object_types.items()
            for problem in _type_problems(spec, type_names)
        ]
        for name, spec in pack.object_types.items():
            if spec.amendments != inherited.get(name):  # a pack may take away a field that its base's amendments name
                problems += [f"objectTypes.{name}.{problem}" for problem in amendment_problems(name, spec)]
            inherited[name] = spec.amendments
        if problems:
            raise invalid_pack(source.location, problems)
    return Catalog(packs)


def merged_packs(sources: tuple[PackSource, ...]) -> dict[str, Pack]:
    """Each pack with the types that it declares or inherits, as all the packs leave them. Bases must come first."""
    families = _PackFamilies()
    for source in sources:
        families.add(source)
    return {source.name: families.pack_named(source.name) for source in sources}


class _PackFamilies:
    """Packs laid over their bases. A family is a first base, with all the packs that descend from it."""

    def __init__(self) -> None:
        self._own_documents: dict[str, Any] = {}  # by pack
        self._lineages: dict[str, list[str]] = {}  # by pack: the names from its first base to itself
        self._merged_documents: dict[str, Any] = {}  # by first base
        self._merged_packs: dict[str, Pack] = {}  # by first base
        self._owners: dict[str, str] = {}  # by folded type: the pack that first declared it

    def add(self, source: PackSource) -> None:
        name = source.name
        base = base_of(source)
        if name in self._own_documents:
            raise BadUserInput(f"Two packs are named {name!r}. Rename one file.")
        self._own_documents[name] = document_of(source.text, source.location)
        ancestors = self._lineages[pack_name(base)] if base else []
        self._lineages[name] = [*ancestors, name]
        self._refuse_disagreements(source)
        self._lay_over_family(source)
        self._claim_types(name)

    def pack_named(self, name: str) -> Pack:
        """The family's merged pack, with only the types that this pack declares or inherits."""
        lineage = self._lineages[name]
        merged = self._merged_packs[lineage[0]]
        types = {key: spec for key, spec in merged.object_types.items() if self._owners[fold_key(key)] in lineage}
        if not types:
            raise BadUserInput(f"No type of the pack {name} is left. Use a pack that does not extend it.")
        base = lineage[-2] if len(lineage) > 1 else None
        description = self._own_documents[name].get("description")
        return merged.model_copy(update={"object_types": types, "extends": base, "description": description})

    def _refuse_disagreements(self, source: PackSource) -> None:
        """Raises if a pack sets a key otherwise than one of its family that it does not extend."""
        lineage = self._lineages[source.name]
        for other, other_lineage in self._lineages.items():
            if other in lineage or other_lineage[0] != lineage[0]:
                continue
            places = list(disagreements(self._own_documents[other], self._own_documents[source.name]))
            if places:
                fix = f"the pack {other} sets it otherwise. Take one out, or let this pack extend that one"
                raise invalid_pack(source.location, [f"{place}: {fix}" for place in places])

    def _lay_over_family(self, source: PackSource) -> None:
        first_base = self._lineages[source.name][0]
        before = self._merged_packs.get(first_base)
        document = laid_over(self._merged_documents.get(first_base), self._own_documents[source.name])
        pack = _validated(source, document, list(before.object_types) if before else [])
        if before and (stranded := _stranded_formulas(before, pack)):
            document = laid_over(document, {"objectTypes": stranded})
            pack = _validated(source, document, list(before.object_types))
        self._merged_packs[first_base] = pack
        self._merged_documents[first_base] = document

    def _claim_types(self, name: str) -> None:
        """Notes the types that a pack is the first to declare.

        Raises if one belongs to a pack that it does not extend.
        """
        own = self._own_documents[name]
        for type_name in own.get("objectTypes") or own.get("object_types") or ():
            owner = self._owners.setdefault(fold_key(type_name), name)
            if owner not in self._lineages[name]:
                raise BadUserInput(
                    f"The packs {owner} and {name} both declare the type {type_name!r}. "
                    "Rename one type, or activate one of the packs."
                )


def _stranded_formulas(base: Pack, pack: Pack) -> dict[str, Any]:
    """The types of a pack that would take away each inherited formula whose input `pack` has taken away.

    A base may gain a formula after a pack was written to extend it, and that pack must still load.
    """
    changes: dict[str, Any] = {}
    for type_name in base.object_types.keys() & pack.object_types.keys():
        inherited = base.object_types[type_name].fields
        fields = pack.object_types[type_name].fields
        gone = inherited.keys() - fields.keys()
        if not gone:
            continue
        from ontology_packs.formulas.trees import inputs_of  # which other packs need not wait for

        for name in inherited.keys() & fields.keys():
            formula = fields[name].formula
            if formula and formula == inherited[name].formula and gone.intersection(inputs_of(fields[name])):
                changes.setdefault(type_name, {"fields": {}})["fields"][name] = {"formula": None}
    return changes


def _validated(source: PackSource, document: Any, inherited_types: list[str]) -> Pack:
    """The document as a `Pack`. Raises `BadUserInput` with all that does not fit the format."""
    version = str(document.get("formatVersion")) if isinstance(document, dict) else ""
    if re.fullmatch(r"[0-9]{1,9}", version) and int(version) > FORMAT_VERSION:
        raise invalid_pack(source.location, [f"formatVersion: {version} is from a newer release. Upgrade ontovault."])
    try:
        return Pack.model_validate(document)
    except ValidationError as error:
        problems = problems_of(error, Pack)
    if inherited_types:
        problems = [_with_hint_about_base(problem, inherited_types) for problem in problems]
    raise invalid_pack(source.location, problems)


def _with_hint_about_base(problem: str, inherited_types: list[str]) -> str:
    """A problem of a pack that extends another.

    A missing key most often means that a name of the base is misspelled.
    """
    if new_type := re.fullmatch(r"objectTypes\.([\w-]+)\.fields: Field required", problem):
        return f"{problem}, since the base has no such type. {suggestion(new_type[1], inherited_types)}"
    if re.fullmatch(r"objectTypes\.[\w-]+\.fields\.[\w-]+\.type: Field required", problem):
        return f"{problem}, since the base has no such field."
    return problem


def _type_problems(spec: TypeSpec, type_names: list[str]) -> Iterator[str]:
    """What is wrong with a type that fits the format, each as `place: message`."""
    for name in spec.name_fields or ():
        if name not in spec.fields:
            yield f"nameFields: unknown field {name!r}. {suggestion(name, spec.fields)}"
    if spec.identity:
        yield from _identity_problems(spec.identity, spec)
    if any(map(is_worked_out, spec.fields.values())):
        from ontology_packs.formulas.trees import formula_problems  # which other packs need not wait for

        yield from formula_problems(spec)
    in_prose = {name: field.type for name, field in spec.fields.items() if field.prose}
    for name, field in spec.fields.items():
        if field.to and field.to not in type_names:
            yield f"fields.{name}.to: unknown type {field.to!r}. {suggestion(field.to, type_names)}"
        if field.prose:
            problems = [*rule_problems(field.prose, field.type), *derivation_problems(field.prose, in_prose)]
            yield from (f"fields.{name}.prose.{problem}" for problem in problems)


def _identity_problems(identity: Identity, spec: TypeSpec) -> Iterator[str]:
    field = spec.fields.get(identity.field)
    if field is None or field.type != "text" or field.is_list:
        yield f"identity.field: {identity.field!r} must be a declared text field"
    if identity.prose_folders and not identity.format:
        yield "identity.proseFolders: needs `format`"
    try:
        compile_regex(identity.format or "")
    except BadRegex as error:
        yield f"identity.format: not a usable regular expression: {error}"
