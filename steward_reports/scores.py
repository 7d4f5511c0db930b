"""How far each field's prose methods can be trusted, measured on the vault's own values."""

from index_store.accuracy import scores as stored
from index_store.accuracy import spot_figures
from index_store.generation.snapshot import Snapshot
from ontology_packs.catalog import EntityType
from ontology_packs.errors import unknown
from ontology_packs.fields import Field
from recall.inspect.method_scores import SHARE_DECIMALS, MethodScore, Share, SpotScore
from recall.result import Answer

_IF_IT_SERVED = "Those figures are what it would reach if it served."
_ESTIMATED = (
    "Those figures are estimates for unseen documents in which the rules find nothing. "
    "The misses are counted on all examples, each held out in turn."
)
_BY_ELEMENTS = "Precision and recall count the items of the lists. A miss is a list with any item wrong or lacking."


class FieldScore(Answer):
    schema: str  # type: ignore[assignment]
    field: str
    field_type: str
    asked_precision: float | None = None
    methods: list[MethodScore]


class Scores(Answer):
    fields: list[FieldScore]
    notes: list[str]


def scores(snapshot: Snapshot, schema: str | None, field_name: str | None) -> Scores:
    """The scores of the named field, or else of each field that some method reads from prose."""
    found = [
        FieldScore(
            schema=owner.schema,
            field=field.name,
            field_type=field.type_label,
            asked_precision=field.spec.asked_precision,
            methods=_methods(snapshot, owner, field),
        )
        for owner, field in fields_named(snapshot, schema, field_name)
    ]
    return Scores(notes=[], fields=[entry for entry in found if field_name or entry.methods])


def _methods(snapshot: Snapshot, owner: EntityType, field: Field) -> list[MethodScore]:
    """A field's scores by method: on the values that are known, and by spot check."""
    on_examples = [*stored.published_scores(snapshot, owner, field), stored.llm_score(snapshot, owner, field)]
    methods = {score.method: _labelled(MethodScore.of(score), field) for score in on_examples if score}
    for name, spot in _spot_scores(snapshot, owner, field).items():
        blank = MethodScore(method=name, examples=0, precision=None, recall=None, serves=True)
        methods.setdefault(name, blank).spot_check = spot
    return list(methods.values())


def _labelled(score: MethodScore, field: Field) -> MethodScore:
    """The score, with a status that says where its figures and its misses measure different things."""
    remark = None
    if not score.serves:
        score.misses = []  # every example would be one, only because nothing is served
        remark = _IF_IT_SERVED if score.recall is not None else None
    elif score.misses and score.threshold is not None:
        remark = _ESTIMATED
    elif score.misses and field.spec.is_list:
        remark = _BY_ELEMENTS
    if remark:
        score.status = f"{score.status or ''} {remark}".strip()
    return score


def fields_named(snapshot: Snapshot, schema: str | None, name: str | None) -> list[tuple[EntityType, Field]]:
    """Each field of this name, with its type. Without a name, all fields; without a schema, of all types."""
    owners = [snapshot.catalog.type_for_schema(schema)] if schema else list(snapshot.catalog)
    if name is None:
        return [(owner, field) for owner in owners for field in owner.fields.values()]
    if found := [(owner, field) for owner in owners if (field := owner.field_for_key(name))]:
        return found
    raise unknown("field", "field", name, (known for owner in owners for known in owner.fields))


def _spot_scores(snapshot: Snapshot, owner: EntityType, field: Field) -> dict[str, SpotScore]:
    """What the spot checks say of each method, by its name."""
    figures = spot_figures.spot_figures(snapshot, owner, field)
    if figures is None:
        return {}
    return {
        found.method: SpotScore(
            precision=_rounded(found.precision),
            recall=_rounded(found.recall),
            level=spot_figures.LEVEL,
            checked=found.checked,
            checked_without_value=found.checked_without_value,
            skipped=found.skipped,
            newer=found.newer,
            drawn_at=figures.drawn_at,
        )
        for found in figures.methods
    }


def _rounded(share: spot_figures.StoredShare | None) -> Share | None:
    if share is None:
        return None
    estimate = None if share.estimate is None else round(share.estimate, SHARE_DECIMALS)
    return Share(estimate=estimate, low=round(share.low, SHARE_DECIMALS), high=round(share.high, SHARE_DECIMALS))
