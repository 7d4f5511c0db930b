"""`ontovault pack score` and `ontovault pack try`: how well the prose methods read."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ontology_packs.errors import BadUserInput, unknown
from ontovault.cli.common import json_option, location_options, say, show, show_json
from ontovault.cli.reading import opened

if TYPE_CHECKING:
    from extractors.evidence import Extraction
    from ontology_packs.catalog import Catalog, EntityType
    from ontology_packs.fields import Field
    from recall import Recall, Scores

_FIRST_MISSES = 3
MAX_TRIED = 100_000  # characters
_EVIDENCE_KEYS = ("value", "words", "quote", "method", "rule", "problem")
_PASSED_OVER_KEYS = ("words", "quote", "method", "reason")


@click.command("score")
@location_options
@click.option("--schema", metavar="PACK.TYPE", help="Only this type.")
@click.option("--field", metavar="NAME", help="Only this field, with more of its misses.")
@click.option("--llm/--no-llm", default=None, help="Put the examples to the LLM too. [default: if the index uses one]")
@json_option
def score_pack(
    vault: str | None, index: str | None, schema: str | None, field: str | None, llm: bool | None, as_json: bool
) -> None:
    """Measure the rules, the learned models and the LLM on the values that the vault declares or has decided."""
    with opened(vault, index) as memory:
        found = memory.scores(schema, field)
        _add_llm_scores(memory, found, schema, field, llm)
    if as_json:
        show_json(found)
    else:
        from ontovault.cli.scores import show_scores

        show_scores(found, None if field else _FIRST_MISSES)


def _add_llm_scores(memory: "Recall", found: "Scores", schema: str | None, name: str | None, llm: bool | None) -> None:
    """Puts the examples to the LLM, if one is to be used, and adds its scores to `found`."""
    from index_store.disk.settings import load_settings
    from pipelines.runtime.progress import Progress
    from pipelines.runtime.runner import Runner
    from pipelines.stages.recipe import Recipe
    from recall.inspect.method_scores import MethodScore
    from steward_reports.scores import FieldScore, fields_named

    with memory.snapshot() as snapshot:
        recipe = Recipe(load_settings(snapshot.locations), llm)
        runner = Runner(Progress(say))
        if not recipe.llm:
            return
        from pipelines.trials import score_llm

        by_name = {(entry.schema, entry.field): entry for entry in found.fields}
        for owner, field, score in score_llm(recipe, runner, snapshot, fields_named(snapshot, schema, name)):
            blank = FieldScore(schema=owner.schema, field=field.name, field_type=field.type_label, methods=[])
            methods = by_name.setdefault((owner.schema, field.name), blank).methods
            asked = MethodScore.of(score)
            if published := next((method for method in methods if method.method == asked.method), None):
                methods.remove(published)  # the endpoint was asked about every example, and so has a recall too
                asked.spot_check = published.spot_check
                asked.rejected = published.rejected
            methods.append(asked)
    found.fields = list(by_name.values())
    found.notes = [*found.notes, *runner.progress.warnings]


@click.command("try")
@click.argument("field")
@click.argument("sentence")
@location_options
@click.option("--schema", metavar="PACK.TYPE", help="The type, where several have this field.")
@click.option("--pack", "packs", multiple=True, metavar="NAME|FILE", help="Try these packs. [default: the active ones]")
@json_option
def try_pack(
    field: str,
    sentence: str,
    vault: str | None,
    index: str | None,
    schema: str | None,
    packs: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show what a field reads from one sentence, and what it passes over and why."""
    from index_store.disk.locations import locate
    from ontology_packs.loading import load_catalog
    from ontovault.cli.pack_sources import with_active
    from pipelines.trials import try_sentence

    if len(sentence) > MAX_TRIED:
        raise BadUserInput(f"The text is over the limit of {MAX_TRIED:,} characters. Index it as a note instead.")
    owner, tried = _field_to_try(load_catalog(with_active(packs, vault, index)), field, schema)
    locations = None
    with suppress(BadUserInput):  # outside a vault there is no model
        locations = locate(vault, index)
    found = try_sentence(locations, owner, tried, sentence)
    if as_json:
        evidence = [{key: getattr(item, key) for key in _EVIDENCE_KEYS} for item in found.evidence]
        passed_over = [{key: getattr(item, key) for key in _PASSED_OVER_KEYS} for item in found.passed_over]
        print(
            json.dumps({"schema": owner.schema, "field": tried.name, "evidence": evidence, "passedOver": passed_over})
        )
    else:
        _show_trial(owner, tried, found)


def _field_to_try(catalog: "Catalog", given: str, schema: str | None) -> tuple["EntityType", "Field"]:
    """The one field that `field` or `Type.field` names. One that is read from prose is preferred."""
    type_name, _, name = given.rpartition(".")
    owners = [catalog.type_for_schema(schema or type_name)] if schema or type_name else list(catalog)
    fitting = [(owner, field) for owner in owners if (field := owner.field_for_key(name))]
    if from_prose := [(owner, field) for owner, field in fitting if field.spec.prose or field.spec.learn]:
        fitting = from_prose
    if not fitting:
        raise unknown("field", "field", name, (known for owner in owners for known in owner.fields))
    if len(fitting) > 1:
        schemas = ", ".join(owner.schema for owner, _ in fitting)
        raise BadUserInput(f"Several types have {name}. Pass --schema: {schemas}.")
    return fitting[0]


def _show_trial(owner: "EntityType", field: "Field", found: "Extraction") -> None:
    from ontovault.cli.tables import cell

    for item in found.evidence:
        show(f"{field.name} = {cell(item.value)}  from {item.words!r}  ({item.method}, {item.problem or item.rule})")
    for mention in found.passed_over:
        show(f"Passed over {mention.words!r}: {mention.reason}  ({mention.method})")
    if not (found.evidence or found.passed_over):
        why = "Nothing in it was tied to" if field.spec.prose or field.spec.learn else "No prose rule or model reads"
        show(f"{why} {owner.name}.{field.name}.")
