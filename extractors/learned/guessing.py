"""From candidates' scores to values."""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from extractors.learned.matrix import COLUMNS, matrix_of
from extractors.learned.shapes import FieldModel, Guess
from extractors.learned.spelling import bare_key, is_text, respelled, text_key
from extractors.learned.table import Table
from extractors.learned.tokens import Floats
from ontology_packs.fields import Field

START = -4.0  # every candidate's score, before its features
_SUGGESTIONS = 4
_LONGEST_LIST = 50
_SURE = 8  # log odds. Greater ones say no more, and would skew the calibration
_RULE_BONUS = 2.0  # not learned: the model serves only where no rule matched, so it must not lean on them

Ranked = list[tuple[int, list[float]]]  # for each value, its best row and what speaks for it; the first is its log odds


def predict(field: Field, model: FieldModel, features: bytes) -> list[Guess]:
    table = Table(features, model.date_order)
    weights = _unfolded(model.columns, model.weights)
    ranked = ranking(field, table, matrix_of(field, table, model.reads_forms) @ weights + table.prior + START)
    return served(field, model, guesses_from(field, model, table, ranked))


@lru_cache(maxsize=32)
def _unfolded(columns: bytes, kept: bytes) -> NDArray[np.float32]:
    weights = np.zeros(COLUMNS, np.float32)
    weights[np.frombuffer(columns, np.int32)] = np.frombuffer(kept, np.float32)
    return weights


def ranking(field: Field, table: Table, scores: Floats) -> Ranked:
    scores = np.clip(scores + _RULE_BONUS * table.by_rule, -60, 60)
    if not len(table):
        return []
    if field.spec.type == "boolean":
        return [(int(scores.argmax()), [float(scores.max()), float(np.log(np.exp(scores).sum()))])]
    odds = np.bincount(table.group, np.exp(scores))
    logits = np.log(odds if field.spec.is_list else odds / (odds.sum() - odds + 1))
    ranked: Ranked = []
    for group in np.argsort(-logits, kind="stable")[:_LONGEST_LIST].tolist():
        if len(ranked) >= _SUGGESTIONS + 1 and logits[group] < -3:
            break
        row = int(np.where(table.group == group, scores, -np.inf).argmax())
        if not (field.spec.is_list and any(_is_same_thing(field, table, row, other) for other, _ in ranked)):
            signs = [logits[group]]
            if field.spec.is_list:  # the examples show how long a list tends to be
                signs += [len(ranked) >= place for place in (1, 2, 3)]
            ranked.append((row, np.clip(signs, -_SURE, _SURE).tolist()))
    return ranked


def _is_same_thing(field: Field, table: Table, row: int, other: int) -> bool:
    """Whether their words overlap, or one is the other's name without its suffix."""
    if table.document[row] == table.document[other] and max(table.start[[row, other]]) < min(table.end[[row, other]]):
        return True
    one, two = (str(table.values[table.value[each]]) for each in (row, other))
    return is_text(field) and (bare_key(one) == text_key(two) or bare_key(two) == text_key(one))


def chance(calibration: list[float], signs: list[float]) -> float:
    logit = calibration[0] + np.dot(calibration[1:], signs) if calibration else signs[0]
    return float(1 / (1 + np.exp(-np.clip(logit, -30, 30))))


def guesses_from(field: Field, model: FieldModel, table: Table, ranked: Ranked) -> list[Guess]:
    """In the order of `ranked`, and for a boolean then its false."""
    guesses = []
    for row, signs in ranked:
        value = table.values[table.value[row]]
        if field.is_free_text:
            value = respelled(str(value), model.spellings, model.suffixes)
        place = (int(table.document[row]), int(table.start[row]), int(table.end[row]))
        guesses.append(Guess(value, chance(model.calibration, signs), False, *place))
    if field.spec.type == "boolean" and guesses:  # without any prose, nothing says no either
        guesses.append(Guess(False, 1 - guesses[0].score))
    return guesses


def contenders(field: Field, guesses: list[Guess]) -> list[Guess]:
    """Those that a threshold may let through."""
    return guesses if field.spec.is_list or field.spec.type == "boolean" else guesses[:1]


def served(field: Field, model: FieldModel, guesses: list[Guess]) -> list[Guess]:
    guesses, kept = sorted(guesses, key=lambda guess: -guess.score), list[Guess]()
    for guess in contenders(field, guesses):
        threshold = model.yes_no_thresholds[not guess.value] if field.spec.type == "boolean" else model.threshold
        if threshold is not None and guess.score >= threshold and not (kept and field.spec.type == "boolean"):
            kept.append(guess)
    others = [guess for guess in guesses if guess not in kept][:_SUGGESTIONS]
    return [*(replace(guess, is_served=True) for guess in kept), *others]
