"""From a pack's text to a catalog, or to a list of all that is wrong with it."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml
from pydantic import ValidationError

from ontology_packs.catalog import Catalog
from ontology_packs.errors import BadUserInput, suggestion
from ontology_packs.format import FORMAT_VERSION, Pack, TypeSpec
from ontology_packs.names import fold_key
from ontology_packs.plain_yaml import AsTypedLoader, YamlProblem
from ontology_packs.regexes import BadRegex, compile_regex
from ontology_packs.rules import rule_problems
from ontology_packs.sources import PackSource
from ontology_packs.validation import problems_of, without_repeats


class _PackLoader(AsTypedLoader):
    """Numbers stay text, for the models to convert: `values: [1, no]` are two enum values."""

    def scalar(self, text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), super().scalar(text))

    def repeated(self, key: str, first: Any, second: Any, line: int) -> Any:
        raise YamlProblem(f"the key {key!r} is written twice", line)


@lru_cache(maxsize=8)
def load_catalog(sources: tuple[PackSource, ...]) -> Catalog:
    packs: dict[str, Pack] = {}
    owners: dict[str, str] = {}
    for source in sources:
        if source.name in packs:
            raise BadUserInput(f"Two packs are named {source.name!r}. Rename one file.")
        packs[source.name] = parse_pack(source)
        for name in packs[source.name].object_types:
            if owners.setdefault(fold_key(name), source.name) != source.name:
                raise BadUserInput(
                    f"The packs {owners[fold_key(name)]} and {source.name} both declare the type {name!r}. "
                    "Rename one type, or activate one of the packs."
                )
    type_names = [name for pack in packs.values() for name in pack.object_types]
    for source in sources:
        problems = [
            f"objectTypes.{name}.{problem}"
            for name, spec in packs[source.name].object_types.items()
            for problem in _type_problems(spec, type_names)
        ]
        if problems:
            raise _refusal(source, problems)
    return Catalog(packs)


def parse_pack(source: PackSource) -> Pack:
    try:
        document = _document(source)
    except YamlProblem as problem:
        raise _refusal(source, [f"line {problem.line + 1}: {problem}"]) from None
    except json.JSONDecodeError as error:
        raise _refusal(source, [f"line {error.lineno}: {error.msg}"]) from None
    except (ValueError, RecursionError) as error:
        raise _refusal(source, [str(error)]) from None
    version = str(document.get("formatVersion")) if isinstance(document, dict) else ""
    if re.fullmatch(r"[0-9]{1,9}", version) and int(version) > FORMAT_VERSION:
        raise _refusal(source, [f"formatVersion: {version} is from a newer release. Upgrade ontovault."])
    try:
        return Pack.model_validate(document)
    except ValidationError as error:
        raise _refusal(source, problems_of(error, Pack)) from None


def _document(source: PackSource) -> Any:
    if source.location.lower().endswith(".json"):
        return json.loads(source.text, object_pairs_hook=without_repeats)
    return without_repeats([entry[:2] for entry in yaml.load(source.text, Loader=_PackLoader)])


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
    for name, field in spec.fields.items():
        if field.to and field.to not in type_names:
            yield f"fields.{name}.to: unknown type {field.to!r}. {suggestion(field.to, type_names)}"
        if field.prose:
            yield from (f"fields.{name}.prose.{problem}" for problem in rule_problems(field.prose, field.type))


def _refusal(source: PackSource, problems: list[str]) -> BadUserInput:
    return BadUserInput(f"The pack {source.location} is not valid:" + "".join(f"\n- {line}" for line in problems))
