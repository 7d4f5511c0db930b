"""The part of a pack that says how one entity of a type amends another."""

from collections.abc import Iterator

from ontology_packs.errors import suggestion
from ontology_packs.format import Amendments, TypeSpec
from ontology_packs.regexes import BadRegex, compile_regex
from ontology_packs.rules import VALUE_MARK

AMENDMENT = "amendment"  # the method of a value that an amendment has passed on
VALUE_SIGN = "\ufffc"  # stands for the value in the text that `unless` is tried on


def usable_amendments(type_name: str, spec: TypeSpec) -> Amendments | None:
    """A type's `amendments`. None if it has none, or if a pack that extends it took away a field that they need."""
    if spec.amendments and not any(_link_problems(type_name, spec, spec.amendments)):
        return spec.amendments
    return None


def change_mark(field_name: str, new_value_as_json: str) -> str:
    """How a decision records a change that its maker saw."""
    return f"{field_name}={new_value_as_json}"


def amendment_problems(type_name: str, spec: TypeSpec) -> Iterator[str]:
    """What is wrong with a type's `amendments`, each as `place: message`."""
    if spec.amendments:
        yield from _link_problems(type_name, spec, spec.amendments)
        yield from _unknown_fields(spec, spec.amendments)
        yield from _unknown_rules(spec, spec.amendments)
        yield from _regex_problems(spec.amendments)


def _unknown_fields(spec: TypeSpec, amendments: Amendments) -> Iterator[str]:
    named = [("own", name) for name in amendments.own]
    named += [("mentions", name) for name in amendments.mentions]
    if amendments.ends:
        named.append(("ends", amendments.ends))
    for clue, compared in amendments.named_by.items():
        named += [("namedBy", name) for name in (clue, *compared)]
    for key, name in named:
        if name not in spec.fields:
            yield f"amendments.{key}: unknown field {name!r}. {suggestion(name, spec.fields)}"


def _unknown_rules(spec: TypeSpec, amendments: Amendments) -> Iterator[str]:
    rules = [rule.name for field in spec.fields.values() if field.prose for rule in field.prose.regex_rules]
    for key, names in (("changeRules", amendments.change_rules), ("swapRules", amendments.swap_rules)):
        for name in names:
            if name not in rules:
                yield f"amendments.{key}: unknown regex rule {name!r}. {suggestion(name, rules)}"


def _regex_problems(amendments: Amendments) -> Iterator[str]:
    regexes = {f"mentions.{name}": source for name, source in amendments.mentions.items()}
    regexes["section"] = (amendments.section or "").replace(VALUE_MARK, VALUE_SIGN)
    regexes["unless"] = (amendments.unless or "").replace(VALUE_MARK, VALUE_SIGN)
    for key, source in regexes.items():
        try:
            compile_regex(source)
        except BadRegex as error:
            yield f"amendments.{key}: not a usable regular expression: {error}"


def _link_problems(type_name: str, spec: TypeSpec, amendments: Amendments) -> Iterator[str]:
    """What is wrong with the two fields that say what is amended, and from when."""
    link = spec.fields.get(amendments.of)
    if link is None or link.to != type_name or link.is_list:
        yield f"amendments.of: {amendments.of!r} must be a declared reference to one {type_name}"
    day = spec.fields.get(amendments.start)
    if day is None or day.type != "date" or day.is_list:
        yield f"amendments.from: {amendments.start!r} must be a declared date field"
