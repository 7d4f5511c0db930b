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
from ontology_packs.format import FORMAT_VERSION, Amendments, Pack, TypeSpec
from ontology_packs.formula_text import is_worked_out
from ontology_packs.names import fold_key
from ontology_packs.pack_text import document_of
from ontology_packs.regexes import BadRegex, compile_regex
from ontology_packs.rules import derivation_problems, rule_problems
from ontology_packs.sources import PackSource, base_of, pack_name, with_bases
from ontology_packs.validation import problems_of


def load_catalog(sources: tuple[PackSource, ...]) -> Catalog:
    """Of these packs, and of those that they extend."""
    return _catalog(with_bases(sources))


@lru_cache(maxsize=8)
def _catalog(sources: tuple[PackSource, ...]) -> Catalog:
    packs = merged_packs(sources)
    type_names = list(dict.fromkeys(name for pack in packs.values() for name in pack.object_types))
    inherited: dict[str, Amendments | None] = {}
    # Each pack is checked before those that extend it are laid over it, so that a problem is found in its own file.
    for count, source in enumerate(sources, 1):
        pack = packs[source.name] if not any(map(base_of, sources)) else merged_packs(sources[:count])[source.name]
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
    own: dict[str, Any] = {}
    lineages: dict[str, list[str]] = {}  # from the first base to the pack itself
    families: dict[str, tuple[Any, Pack]] = {}  # by the first base
    owners: dict[str, str] = {}
    for source in sources:
        name, base = source.name, base_of(source)
        if name in own:
            raise BadUserInput(f"Two packs are named {name!r}. Rename one file.")
        own[name] = document_of(source.text, source.location)
        lineage = lineages[name] = [*(lineages[pack_name(base)] if base else ()), name]
        for other in own:
            is_sibling = other not in lineage and lineages[other][0] == lineage[0]
            if is_sibling and (places := list(disagreements(own[other], own[name]))):
                fix = f"the pack {other} sets it otherwise. Take one out, or let this pack extend that one"
                raise invalid_pack(source.location, [f"{place}: {fix}" for place in places])
        inherited, before = families.get(lineage[0], (None, None))
        document = laid_over(inherited, own[name])
        pack = _validated(source, document, list(before.object_types) if before else [])
        families[lineage[0]] = document, pack
        declared = own[name].get("objectTypes") or own[name].get("object_types") or ()
        for type_name in declared:
            if (owner := owners.setdefault(fold_key(type_name), name)) not in lineage:
                raise BadUserInput(
                    f"The packs {owner} and {name} both declare the type {type_name!r}. "
                    "Rename one type, or activate one of the packs."
                )
    packs = {}
    for name, lineage in lineages.items():
        pack = families[lineage[0]][1]
        types = {key: spec for key, spec in pack.object_types.items() if owners[fold_key(key)] in lineage}
        if not types:
            raise BadUserInput(f"No type of the pack {name} is left. Use a pack that does not extend it.")
        base = lineage[-2] if len(lineage) > 1 else None
        changes = {"object_types": types, "extends": base, "description": own[name].get("description")}
        packs[name] = pack.model_copy(update=changes)
    return packs


def _validated(source: PackSource, document: Any, inherited_types: list[str]) -> Pack:
    version = str(document.get("formatVersion")) if isinstance(document, dict) else ""
    if re.fullmatch(r"[0-9]{1,9}", version) and int(version) > FORMAT_VERSION:
        raise invalid_pack(source.location, [f"formatVersion: {version} is from a newer release. Upgrade ontovault."])
    try:
        return Pack.model_validate(document)
    except ValidationError as error:
        problems = problems_of(error, Pack)
    for at, problem in enumerate(problems if inherited_types else ()):
        if new := re.fullmatch(r"objectTypes\.([\w-]+)\.fields: Field required", problem):
            problems[at] += f", since the base has no such type. {suggestion(new[1], inherited_types)}"
        elif re.fullmatch(r"objectTypes\.[\w-]+\.fields\.[\w-]+\.type: Field required", problem):
            problems[at] += ", since the base has no such field."
    raise invalid_pack(source.location, problems)


def _type_problems(spec: TypeSpec, type_names: list[str]) -> Iterator[str]:
    for name in spec.name_fields or ():
        if name not in spec.fields:
            yield f"nameFields: unknown field {name!r}. {suggestion(name, spec.fields)}"
    if identity := spec.identity:
        field = spec.fields.get(identity.field)
        if field is None or field.type != "text" or field.is_list:
            yield f"identity.field: {identity.field!r} must be a declared text field"
        if identity.prose_folders and not identity.format:
            yield "identity.proseFolders: needs `format`"
        try:
            compile_regex(identity.format or "")
        except BadRegex as error:
            yield f"identity.format: not a usable regular expression: {error}"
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
