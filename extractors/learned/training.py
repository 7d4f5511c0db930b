"""A field's model from its examples, by cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from extractors.learned.fitting import Corpus
from extractors.learned.folds import families, folds
from extractors.learned.guessing import guesses_from, ranking, served
from extractors.learned.interface import Example, FieldModel, Guess
from extractors.learned.lessons import Lesson, lesson_from, proven_date_order
from extractors.learned.spelling import suffixes_in, text_key
from extractors.learned.tokens import Floats, Ints
from extractors.learned.trust import Trials, too_few
from ontology_packs.fields import Field
from ontology_packs.names import digest

_FOLDS = 5
_USUAL_ABSENCE = 0.2  # the share of examples of absence from which they are taken to be all there
_LEAST_DOUBT = 0.1
_ABSENCE_WEIGHT = 0.5  # at most
_ABSENCE_WEIGHT_OF_LIST = 0.25
_LEAST_WEIGHT = 1e-3  # that is stored
_FEWEST_REWORDINGS = 2
_USUAL_FORM = 0.9  # the share of the examples with a suffix that must write it alike
_WORTH_MORE = 0.01  # of average precision, gained between half of the examples and four fifths


def train(field: Field, examples: Sequence[Example]) -> FieldModel:
    if not examples:
        return FieldModel(0, too_few(field, [], np.zeros(0)) or "", more_would_help=True)
    date_order = proven_date_order(field, examples)
    given = [lesson_from(field, example, date_order) for example in examples]
    order = sorted(range(len(given)), key=lambda at: _content(given[at]))
    with threadpool_limits(1):  # sums in another order would give another model
        model = _trained(field, [given[at] for at in order])
    return replace(model, date_order=date_order, held_out=[model.held_out[at] for at in np.argsort(order)])


def _content(lesson: Lesson) -> str:
    """A hash to sort the lessons by, so that the order in which they come does not matter."""
    example = lesson.example
    table = lesson.table
    answer = repr((sorted(map(str, example.values)), example.has_rule_value, example.marks_absence, table.values))
    return digest(table.stems.tobytes(), table.by_rule.tobytes(), lesson.shown.tobytes(), answer)


def _trained(field: Field, lessons: list[Lesson]) -> FieldModel:
    family = families(field, lessons)
    shares = 1 / np.bincount(family)[family]  # near copies count as one together
    absence = _missing_absences(field, lessons, shares)
    corpus = Corpus(field, lessons, shares, absence)
    weights, scores = _cross_validated(corpus, folds(lessons, family, _FOLDS))
    model = _unmeasured(field, lessons, corpus, weights)
    if lack := too_few(field, lessons, shares):
        model = replace(model, status=lack, more_would_help=True)
    else:
        trials = Trials(field, lessons, shares, scores, absence)
        model = trials.judged(model)
        if model.threshold is not None and absence and not any(map(_shows_absence, lessons)):
            model.status += " Each example has a value. If many texts state none, it needs examples of those too."
        _, scores_by_half = _cross_validated(corpus, folds(lessons, family, 2))
        by_half = Trials(field, lessons, shares, scores_by_half, absence)
        model.more_would_help = trials.average_precision() - by_half.average_precision() > _WORTH_MORE
    model.held_out = [_held_out(field, model, lesson, own) for lesson, own in zip(lessons, scores, strict=True)]
    return model


def _unmeasured(field: Field, lessons: list[Lesson], corpus: Corpus, weights: Floats) -> FieldModel:
    """A model that can guess, but has no threshold yet."""
    kept = np.abs(weights) > _LEAST_WEIGHT
    return FieldModel(
        examples=len(lessons),
        status="",
        columns=corpus.columns[kept].tobytes(),
        weights=weights[kept].astype(np.float32).tobytes(),
        spellings=_spellings(lessons) if field.is_free_text else {},
        suffixes=_suffixes(lessons) if field.is_free_text else {},
        reads_forms=corpus.reads_forms,
    )


def _cross_validated(corpus: Corpus, fold: Ints) -> tuple[Floats, list[Floats]]:
    """The folds' mean weights, which score on the scale that was measured, and each lesson's held-out scores."""
    count = fold.max() + 1
    total = np.zeros(len(corpus.columns))
    scores = np.zeros(corpus.edges[-1])
    for number in range(count):
        weights = corpus.fit(fold != number)
        total += weights
        is_held_out = np.repeat(fold == number, np.diff(corpus.edges))
        scores = np.where(is_held_out, corpus.scores(weights), scores)
    # With one fold, all was held out and nothing was learned.
    weights = total / count if count > 1 else corpus.fit(fold == 0)
    return weights, np.split(scores, corpus.edges[1:-1])


def _missing_absences(field: Field, lessons: list[Lesson], shares: Floats) -> float:
    """The weight with which each example also stands for a text that lacks its value.

    People fill in what a text states, and leave out the key where it states nothing. So the rarer the examples of
    absence are, the more of them are made up.
    """
    if field.spec.type == "boolean":
        return 0
    absent = np.average([not lesson.states_a_value for lesson in lessons], weights=shares)
    # Whoever marks absence in other fields would have done so in this one.
    marked = np.average([lesson.example.marks_absence for lesson in lessons], weights=shares)
    doubt = max(0, 1 - absent / _USUAL_ABSENCE) * max(_LEAST_DOUBT, 1 - marked / _USUAL_ABSENCE)
    return float(doubt * (_ABSENCE_WEIGHT_OF_LIST if field.spec.is_list else _ABSENCE_WEIGHT))


def _shows_absence(lesson: Lesson) -> bool:
    return lesson.example.marks_absence or not lesson.states_a_value


def _held_out(field: Field, model: FieldModel, lesson: Lesson, scores: Floats) -> list[Guess]:
    """What the model would have guessed for an example that it had not seen, each marked right or wrong."""
    ranked = ranking(field, lesson.table, scores)
    guesses = guesses_from(field, model, lesson.table, ranked)
    rights = [bool(lesson.right[value.row]) for value in ranked]
    rights.append(not lesson.states_a_value)  # for a yes-or-no question's no, which comes last
    return served(field, model, [replace(guess, is_right=right) for guess, right in zip(guesses, rights, strict=False)])


def _spellings(lessons: list[Lesson]) -> dict[str, str]:
    """By a text's key, the way that most examples write it."""
    counts = Counter(str(value) for lesson in lessons for value in lesson.example.values)
    return {text_key(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}


def _suffixes(lessons: list[Lesson]) -> dict[str, str]:
    """How the examples write a suffix: `Corp.`, if they keep to it even where their texts have `Corporation`."""
    forms = defaultdict[str, Counter[str]](Counter)
    reworded = Counter[str]()
    for lesson in lessons:
        texts = {str(lesson.table.values[at]) for at in lesson.table.value[lesson.right]}
        stated = {form.lower().rstrip(".") for text in texts for form in suffixes_in(text).values()}
        for value in lesson.example.values:
            for short, form in suffixes_in(str(value)).items():
                forms[short][form] += 1
                reworded[short] += bool(stated) and form.lower().rstrip(".") not in stated
    usual = {
        short: counts.most_common(1)[0] for short, counts in forms.items() if reworded[short] >= _FEWEST_REWORDINGS
    }
    return {short: form for short, (form, count) in usual.items() if count >= _USUAL_FORM * forms[short].total()}
