"""What a model sees of each candidate: a row of hashed features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.learned.candidate_table import CandidateTable
from extractors.learned.form_features import FormFeatures
from extractors.learned.prose_features import ProseFeatures
from extractors.learned.tokens import (
    GRAMMAR,
    JOINER,
    MEANINGFUL,
    TITLE_GRAMMAR,
    FeatureBlock,
    Hashes,
    Ints,
    mixed,
    shaped,
)
from ontology_packs.fields import Field

COLUMNS = 1 << 20
_PAGE_IN_FORM = 1.5
_PROSE_IN_FORM = 0.6  # in a form, the order of the text says less than the page does
_RULE_SALT = 1  # keeps the feature of another field's rule apart from those of words
_PASSAGE_SCALE = 4
_PASSAGE_PADDING = 30  # features that are counted in, so that a short passage's few do not weigh too much


class FeatureMatrix(NamedTuple):
    """A sparse matrix, in the three arrays of SciPy's CSR format. Guessing needs no SciPy, which is slow to load."""

    scales: NDArray[np.float32]  # of each feature, row after row
    columns: NDArray[np.int32]  # of each feature
    row_starts: NDArray[np.int32]  # each row's first feature, and then the number of features

    def times(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """The weighted sum of each row."""
        sizes = np.diff(self.row_starts)
        sums = np.zeros(len(sizes), np.float32)
        np.add.at(sums, np.repeat(np.arange(len(sizes)), sizes), self.scales * weights[self.columns])
        return sums


def matrix_of(field: Field, table: CandidateTable, reads_forms: bool) -> FeatureMatrix:
    """A row for each candidate. A model that does not read forms takes every document as prose."""
    if not len(table):
        return FeatureMatrix(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(1, np.int32))
    if field.spec.type == "boolean":
        return _passages(table)
    prose = ProseFeatures(table)
    if not (reads_forms and table.is_form):
        return _spans(len(table), [*prose.near_blocks(field), *prose.far_blocks(field)])
    near = [FeatureBlock(hashes, scale * _PROSE_IN_FORM) for hashes, scale in prose.near_blocks(field)]
    page = [FeatureBlock(hashes, scale * _PAGE_IN_FORM) for hashes, scale in FormFeatures(table).blocks(field)]
    return _spans(len(table), [*near, *page])


def _spans(count: int, blocks: list[FeatureBlock]) -> FeatureMatrix:
    """The blocks side by side. Each candidate has as many features as any other."""
    hashes = [each.hashes.reshape(count, -1) for each in blocks]
    columns = (np.hstack(hashes) & (COLUMNS - 1)).view(np.int32)
    scales = np.repeat(np.array([each.scale for each in blocks], np.float32), [each.shape[1] for each in hashes])
    row_starts = np.arange(count + 1, dtype=np.int32) * len(scales)
    return FeatureMatrix(np.tile(scales, count), columns.ravel(), row_starts)


def _passages(table: CandidateTable) -> FeatureMatrix:
    """For a yes-or-no question: each passage's words and pairs of words, and any other field's rule that read it."""
    tokens = np.flatnonzero(shaped(table.shapes, MEANINGFUL, GRAMMAR, TITLE_GRAMMAR, JOINER))
    words = table.stems[tokens]
    row = np.bincount(table.first, minlength=len(table.stems)).cumsum()[tokens] - 1  # the passage of each word
    is_meaningful = shaped(table.shapes[tokens], MEANINGFUL)
    meaningful = words[is_meaningful]
    single_words = (row, mixed(words))
    pairs = (row[1:], mixed(words[:-1], words[1:]))
    meaningful_pairs = (row[is_meaningful][1:], mixed(meaningful[:-1], meaningful[1:]))
    other_rules = (np.arange(len(table)), mixed(_RULE_SALT, table.other_rule))
    kinds: list[tuple[Ints, Hashes]] = [single_words, pairs, meaningful_pairs, other_rules]
    all_rows = np.concatenate([rows for rows, _ in kinds])
    all_hashes = np.concatenate([hashes for _, hashes in kinds])
    return _once_each(len(table), all_rows, all_hashes)


def _once_each(count: int, rows: Ints, hashes: Hashes) -> FeatureMatrix:
    """A matrix in which a row has each of its features once. The more it has, the less each weighs."""
    cells = rows * COLUMNS + (hashes & (COLUMNS - 1))  # a row and a column as one number, which sorts faster
    cells = np.sort(cells.astype(np.min_scalar_type(count * COLUMNS)))
    cells = cells[np.append(True, cells[1:] != cells[:-1])]
    row_starts = np.searchsorted(cells, np.arange(count + 1, dtype=cells.dtype) * COLUMNS).astype(np.int32)
    sizes = np.diff(row_starts)
    scales = (_PASSAGE_SCALE * (sizes + _PASSAGE_PADDING) ** -0.5).astype(np.float32)
    columns = (cells & (COLUMNS - 1)).astype(np.int32)
    return FeatureMatrix(np.repeat(scales, sizes), columns, row_starts)
