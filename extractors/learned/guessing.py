"""From candidates' scores to values."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from extractors.learned.candidate_table import CandidateTable
from extractors.learned.interface import FieldModel, Guess
from extractors.learned.matrix import COLUMNS, matrix_of
from extractors.learned.spelling import bare_key, is_text, respelled, text_key
from extractors.learned.tokens import Floats
from ontology_packs.fields import Field

BASE_SCORE = -4.0  # every candidate's, before its features. "None of them" has 0
MAX_SCORE = 60  # so that no odds overflow
_MAX_LOG_ODDS = 30
_SUGGESTIONS = 4
_LONGEST_LIST = 50
_HOPELESS = -3  # log odds
_SURE = 8  # log odds. Greater ones say no more, and would skew the calibration
_RULE_BONUS = 2.0  # not learned: the model serves only where no rule matched, so it must not lean on them
_LIST_LENGTHS = (1, 2, 3)  # the calibration learns how much less likely a value is after so many others


class Ranked(NamedTuple):
    """One of the different values that an entity's candidates give."""

    row: int  # of its best candidate
    signs: list[float]  # what speaks for it, for the calibration. The first is its log odds


def predict(field: Field, model: FieldModel, features: bytes) -> list[Guess]:
    table = CandidateTable(features, model.date_order)
    weights = _unfolded(model.columns, model.weights)
    scores = matrix_of(field, table, model.reads_forms).times(weights) + table.prior + BASE_SCORE
    guesses = guesses_from(field, model, table, ranking(field, table, scores))
    return served(field, model, guesses)


@lru_cache(maxsize=32)
def _unfolded(columns: bytes, kept: bytes) -> NDArray[np.float32]:
    """A weight for every column, from the few that a model stores."""
    weights = np.zeros(COLUMNS, np.float32)
    weights[np.frombuffer(columns, np.int32)] = np.frombuffer(kept, np.float32)
    return weights


def ranking(field: Field, table: CandidateTable, scores: Floats) -> list[Ranked]:
    """The likeliest values, best first. A yes-or-no question has one: its best passage, as a yes."""
    if not len(table):
        return []
    scores = np.clip(scores + _RULE_BONUS * table.by_rule, -MAX_SCORE, MAX_SCORE)
    if field.spec.type == "boolean":
        of_all_passages = float(np.log(np.exp(scores).sum()))
        return [Ranked(int(scores.argmax()), [float(scores.max()), of_all_passages])]
    log_odds = _log_odds_of_groups(field, table, scores)
    ranked: list[Ranked] = []
    for group in np.argsort(-log_odds, kind="stable")[:_LONGEST_LIST].tolist():
        if len(ranked) > _SUGGESTIONS and log_odds[group] < _HOPELESS:
            break
        row = int(np.where(table.group == group, scores, -np.inf).argmax())
        signs = [log_odds[group]]
        if field.spec.is_list:
            if any(_is_same_thing(field, table, row, better.row) for better in ranked):
                continue
            signs += [len(ranked) >= length for length in _LIST_LENGTHS]
        ranked.append(Ranked(row, np.clip(signs, -_SURE, _SURE).tolist()))
    return ranked


def _log_odds_of_groups(field: Field, table: CandidateTable, scores: Floats) -> Floats:
    """A value's mentions add up. It stands against "none of them", and unless it is in a list, against the others."""
    odds = np.bincount(table.group, np.exp(scores))
    if field.spec.is_list:
        return np.asarray(np.log(odds))
    others = odds.sum() - odds
    return np.asarray(np.log(odds / (others + 1)))


def _is_same_thing(field: Field, table: CandidateTable, row: int, other: int) -> bool:
    """Whether their words overlap, or one is the other's name without its suffix."""
    if table.document[row] == table.document[other] and max(table.start[[row, other]]) < min(table.end[[row, other]]):
        return True
    one, two = (str(table.values[table.value[each]]) for each in (row, other))
    return is_text(field) and (bare_key(one) == text_key(two) or bare_key(two) == text_key(one))


def chance(calibration: list[float], signs: list[float]) -> float:
    """How likely a value is right, from 0 to 1. A calibration is an intercept, and then a weight for each sign."""
    logit = calibration[0] + np.dot(calibration[1:], signs) if calibration else signs[0]
    return float(1 / (1 + np.exp(-np.clip(logit, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))))


def guesses_from(field: Field, model: FieldModel, table: CandidateTable, ranked: list[Ranked]) -> list[Guess]:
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


def served(field: Field, model: FieldModel, guesses: list[Guess]) -> list[Guess]:
    """The guesses that reach their threshold, marked as served, and then the best few of the others."""
    guesses = sorted(guesses, key=lambda guess: -guess.score)
    has_several_chances = field.spec.is_list or field.spec.type == "boolean"
    contenders = guesses if has_several_chances else guesses[:1]
    kept = [guess for guess in contenders if _reaches_threshold(field, model, guess)]
    if field.spec.type == "boolean":
        kept = kept[:1]
    others = [guess for guess in guesses if guess not in kept][:_SUGGESTIONS]
    return [*(replace(guess, is_served=True) for guess in kept), *others]


def _reaches_threshold(field: Field, model: FieldModel, guess: Guess) -> bool:
    threshold = model.threshold
    if field.spec.type == "boolean":
        for_yes, for_no = model.yes_no_thresholds
        threshold = for_yes if guess.value else for_no
    return threshold is not None and guess.score >= threshold
