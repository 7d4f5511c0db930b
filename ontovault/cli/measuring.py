"""`ontovault pack score` and `ontovault pack try`: how well the prose methods read."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ontology_packs.errors import BadUserInput, unknown
from ontovault.cli.common import json_option, location_options, say, show, show_json
from ontovault.cli.reading import opened

if TYPE_CHECKING:
    from recall import Recall, Scores
    from recall.inspect.method_scores import MethodScore

_FIRST_MISSES = 3
MAX_TRIED = 100_000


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
        _add_llm(memory, found, schema, field, llm)
    return show_json(found) if as_json else _show_scores(found, None if field else _FIRST_MISSES)


def _add_llm(memory: "Recall", found: "Scores", schema: str | None, name: str | None, llm: bool | None) -> None:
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
    found.fields, found.notes = list(by_name.values()), [*found.notes, *runner.progress.warnings]


def _show_scores(found: "Scores", misses: int | None) -> None:
    from ontovault.cli.reports import place_of
    from ontovault.cli.spot_scores import show_spot_scores
    from ontovault.cli.tables import cell, show_table

    measured = [(f"{f.schema.rpartition('.')[2]}.{f.field}", m) for f in found.fields for m in f.methods]
    if not measured:
        return show("No field here has prose rules or `learn: true`, so there is nothing to measure.")
    helps = {True: "yes", False: "no", None: ""}
    rows = [
        [
            name,
            m.method,
            m.examples,
            m.rejected or 0,
            _precision(m),
            None if m.recall is None else f"{m.recall:.2f}",
            helps[m.more_would_help],
        ]
        for name, m in measured
    ]
    show_table(["field", "method", "examples", "rejected", "precision", "recall", "would more examples help?"], rows)
    show_spot_scores(measured)
    for name, method in measured:
        if method.status or method.misses:
            show(f"\n{name}, {method.method}. {method.status or ''}".rstrip())
        for miss in (method.misses or [])[:misses]:
            given = "nothing" if miss.given is None else cell(miss.given)
            expected = "none" if miss.expected is None else cell(miss.expected)
            fault = f"gave {given}, which was rejected" if miss.rejected else f"gave {given} for {expected}"
            show(f"  {place_of(miss.path, miss.line, miss.page)}  {fault}")
            if miss.quote:
                show(f"    > {' '.join(miss.quote.split())}")
    if not any(method.examples for _, method in measured):
        show("\nThere are no examples yet. Declare a value in some notes, or answer in `ontovault review`.")
    return show("\n".join(found.notes)) if found.notes else None


def _precision(method: "MethodScore") -> str | None:
    if method.precision is None:
        return None
    if method.precision_range is None:
        return f"{method.precision:.2f}"
    low, high = method.precision_range
    return f"{method.precision:.2f} ({low:.2f} to {high:.2f})"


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
    from ontovault.cli.tables import cell
    from pipelines.trials import try_sentence

    if len(sentence) > MAX_TRIED:
        raise BadUserInput(f"The text is over the limit of {MAX_TRIED:,} characters. Index it as a note instead.")
    catalog, (type_name, _, field) = load_catalog(with_active(packs, vault, index)), field.rpartition(".")
    owners = [catalog.type_for_schema(schema or type_name)] if schema or type_name else list(catalog)
    fitting = [(owner, known) for owner in owners if (known := owner.field_for_key(field))]
    fitting = [entry for entry in fitting if entry[1].spec.prose or entry[1].spec.learn] or fitting
    if not fitting:
        raise unknown("field", "field", field, (name for owner in owners for name in owner.fields))
    if len(fitting) > 1:
        raise BadUserInput(f"Several types have {field}. Pass --schema: {', '.join(o.schema for o, _ in fitting)}.")
    owner, spec = fitting[0]
    locations = None
    with suppress(BadUserInput):  # outside a vault there is no model
        locations = locate(vault, index)
    found = try_sentence(locations, owner, spec, sentence)
    if as_json:
        values = [
            {name: getattr(e, name) for name in ("value", "words", "quote", "method", "rule", "problem")}
            for e in found.evidence
        ]
        passed = [
            {name: getattr(p, name) for name in ("words", "quote", "method", "reason")} for p in found.passed_over
        ]
        return print(json.dumps({"schema": owner.schema, "field": spec.name, "evidence": values, "passedOver": passed}))
    for item in found.evidence:
        show(f"{spec.name} = {cell(item.value)}  from {item.words!r}  ({item.method}, {item.problem or item.rule})")
    for mention in found.passed_over:
        show(f"Passed over {mention.words!r}: {mention.reason}  ({mention.method})")
    if not (found.evidence or found.passed_over):
        why = "Nothing in it was tied to" if spec.spec.prose or spec.spec.learn else "No prose rule or model reads"
        show(f"{why} {owner.name}.{spec.name}.")
    return None
