"""What a model sees of each candidate: a row of hashed features."""

import numpy as np
from scipy.sparse import csr_array

from extractors.learned.form_features import FormFeatures
from extractors.learned.prose_features import ProseFeatures
from extractors.learned.table import Table
from extractors.learned.tokens import GRAMMAR, JOINER, MEANINGFUL, TITLE_GRAMMAR, Block, mixed, shaped
from ontology_packs.fields import Field

COLUMNS = 1 << 20
_PAGE_IN_FORM = 1.5
_PROSE_IN_FORM = 0.6  # in a form, the order of the text says less than the page does


def matrix_of(field: Field, table: Table, reads_forms: bool) -> csr_array:
    """A model that does not read forms takes every document as prose."""
    if not len(table):
        return csr_array((0, COLUMNS), dtype=np.float32)
    if field.spec.type == "boolean":
        return _passages(table)
    prose = ProseFeatures(table)
    if not (reads_forms and table.is_form):
        return _spans(len(table), [*prose.near_blocks(field), *prose.far_blocks(field)])
    near = [Block(hashes, scale * _PROSE_IN_FORM) for hashes, scale in prose.near_blocks(field)]
    page = [Block(hashes, scale * _PAGE_IN_FORM) for hashes, scale in FormFeatures(table).blocks(field)]
    return _spans(len(table), [*near, *page])


def _spans(count: int, blocks: list[Block]) -> csr_array:
    """Each candidate has as many features as any other."""
    hashes = [each.hashes.reshape(count, -1) for each in blocks]
    columns = (np.hstack(hashes) & (COLUMNS - 1)).view(np.int32)
    scales = np.repeat(np.array([each.scale for each in blocks], np.float32), [each.shape[1] for each in hashes])
    row_starts = np.arange(count + 1, dtype=np.int32) * len(scales)
    return csr_array((np.tile(scales, count), columns.ravel(), row_starts), (count, COLUMNS))


def _passages(table: Table) -> csr_array:
    """Each passage's words and pairs of words, once each."""
    at = np.flatnonzero(shaped(table.shapes, MEANINGFUL, GRAMMAR, TITLE_GRAMMAR, JOINER))
    stems, row = table.stems[at], np.bincount(table.first, minlength=len(table.stems)).cumsum()[at] - 1
    meaningful = shaped(table.shapes[at], MEANINGFUL)
    words = stems[meaningful]
    rows = [row, row[1:], row[meaningful][1:], np.arange(len(table))]
    hashes = [mixed(stems), mixed(stems[:-1], stems[1:]), mixed(words[:-1], words[1:]), mixed(1, table.other_rule)]
    cells = np.concatenate(rows) * COLUMNS + (np.concatenate(hashes) & (COLUMNS - 1))
    cells = np.sort(cells.astype(np.min_scalar_type(len(table) * COLUMNS)))
    cells = cells[np.append(True, cells[1:] != cells[:-1])]
    row_starts = np.searchsorted(cells, np.arange(len(table) + 1, dtype=cells.dtype) * COLUMNS).astype(np.int32)
    counts = np.diff(row_starts)
    scales = np.repeat((4 * (counts + 30) ** -0.5).astype(np.float32), counts)
    return csr_array((scales, (cells & (COLUMNS - 1)).astype(np.int32), row_starts), (len(table), COLUMNS))
