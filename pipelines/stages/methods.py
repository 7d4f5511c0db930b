"""The extraction methods. Each one's asset, cache, lineage and place in resolution follow from its entry here."""

from extractors import learned
from extractors.llm import claims
from extractors.llm.question import askable
from extractors.machine_readable import extract_machine_readable
from extractors.patterns import extract_patterns, independent_parts
from ontology_packs.confidence import DECLARED, STEWARD, State
from ontology_packs.formula_text import FORMULA
from pipelines.stages import versions
from pipelines.stages.extracting.declaration import Method, QuickMethod, SlowMethod, quick_among
from pipelines.stages.learning.features import learned_fields, learned_types
from pipelines.stages.learning.guessing import guess_values
from pipelines.stages.learning.models import MODELS, are_no_examples, models_version
from pipelines.stages.llm.endpoint import ask_llm
from pipelines.stages.reading.decisions import DECISIONS
from pipelines.stages.recipe import Recipe

DECIDED = Method(
    name=STEWARD,
    asset=DECISIONS.name,
    rank=0,
    confidence=State.EXTRACTED,
    version=DECISIONS.version,
    phrase="decided by a steward",
    description="What stewards have decided, from `.ontovault/decisions` in the vault.",
    kinds=("json",),
)
LLM = SlowMethod(
    name=claims.METHOD,
    rank=40,
    confidence=State.INFERRED,
    guesses=True,
    version=versions.LLM.version,
    phrase="read by a language model",
    description="Values for fields that are still empty, each with a quote. The endpoint is off unless asked for.",
    pending_note="The LLM has yet to read {count:,} notes, which may state values that are missing.",
    kinds=("openai",),
    reads=lambda entity_type, field: field in askable(entity_type),
    fill=ask_llm,
    is_on=lambda recipe: bool(recipe.llm),
    is_costly=True,
    variant=lambda recipe, cache: recipe.llm.variant if recipe.llm else None,
)
METHODS: list[Method] = [
    DECIDED,
    QuickMethod(
        name=DECLARED,
        rank=10,
        confidence=State.EXTRACTED,
        version=versions.MACHINE_READABLE.version,
        phrase="declared",
        description="Values from frontmatter, KEY=value lines and Dataview fields.",
        kinds=("python", "yaml"),
        extract=extract_machine_readable,
        reads_attachments=lambda entity_type: bool(entity_type.link_fields),  # a key in their text is prose
    ),
    QuickMethod(
        name="pattern",
        rank=20,
        confidence=State.INFERRED,
        feeds_learner=True,
        version=versions.PATTERNS.version,
        phrase="read from prose by a rule",
        description="Values from prose, lists and tables, by the packs' rules.",
        kinds=("python", "spacy"),
        reads=lambda entity_type, field: bool(field.spec.prose),
        extract=extract_patterns,
        parts=independent_parts,
    ),
    SlowMethod(
        name=learned.METHOD,
        rank=30,
        confidence=State.INFERRED,
        guesses=True,
        version=versions.LEARNER.version,
        phrase="read from prose by a model of the vault's own examples",
        description="Values for fields that are still empty, where a field's model meets the precision asked of it.",
        pending_note="Learning is behind the latest examples or notes. `ontovault index` brings it up to date.",
        kinds=("scikitlearn",),
        reads=lambda entity_type, field: field in learned_fields(entity_type),
        needs=(MODELS.name,),
        fill=guess_values,
        can_fill_early=are_no_examples,
        is_on=lambda recipe: bool(learned_types(recipe.catalog)),
        variant=lambda recipe, cache: models_version(recipe.catalog, cache, quick_methods()),
    ),
    LLM,
]


def ranked_methods() -> list[Method]:
    return sorted(METHODS, key=lambda method: method.rank)


def method_phrases() -> dict[str, str]:
    """Strongest first. Formulas come last, and have no stage: they read what publishing has resolved."""
    return {method.name: method.phrase for method in ranked_methods()} | {FORMULA: "worked out from other fields"}


def quick_methods() -> list[QuickMethod]:
    return quick_among(ranked_methods())


def active_methods(recipe: Recipe) -> list[Method]:
    return [method for method in ranked_methods() if method.is_on(recipe)]


def guessing_methods() -> frozenset[str]:
    return frozenset(method.name for method in METHODS if method.guesses)


def confidences() -> dict[str, State]:
    """Strongest first, as resolution takes them."""
    return {method.name: method.confidence for method in ranked_methods()}
