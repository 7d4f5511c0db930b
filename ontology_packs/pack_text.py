"""A pack's YAML or JSON as plain data."""

import json
from typing import Any

import yaml

from ontology_packs.errors import invalid_pack
from ontology_packs.plain_yaml import AsTypedLoader, YamlProblem
from ontology_packs.repeated_keys import without_repeats


class _PackLoader(AsTypedLoader):
    """Numbers stay text, for the models to convert: `values: [1, no]` are two enum values."""

    def scalar(self, text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), super().scalar(text))

    def repeated(self, key: str, first: Any, second: Any, line: int) -> Any:
        raise YamlProblem(f"the key {key!r} is written twice", line)


def document_of(text: str, location: str) -> Any:
    try:
        if location.lower().endswith(".json"):
            return json.loads(text, object_pairs_hook=without_repeats)
        entries = yaml.load(text, Loader=_PackLoader)
        return without_repeats([(entry.key, entry.value) for entry in entries])
    except YamlProblem as problem:
        raise invalid_pack(location, [f"line {problem.line + 1}: {problem}"]) from None
    except json.JSONDecodeError as error:
        raise invalid_pack(location, [f"line {error.lineno}: {error.msg}"]) from None
    except (ValueError, RecursionError) as error:
        raise invalid_pack(location, [str(error)]) from None
