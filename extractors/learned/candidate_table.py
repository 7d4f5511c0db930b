"""StoredDocument features, unfolded into arrays with an element for each token or each candidate."""

import zlib

import numpy as np
from msgspec import msgpack

from extractors.learned.features import MARKS, OTHER_RULE, OWN_RULE, WORDING, StoredDocument
from extractors.learned.layout import Layout
from extractors.learned.tokens import Floats, Hashes, Ints, mixed
from ontology_packs.coercion.conventions import DateOrder
from ontology_packs.confidence import Value
from ontology_packs.fields import Field

_HINT_WEIGHT = 2.0
_OTHER_CURRENCY = 12.0  # against a bare amount in a form that names another currency. Only examples can outweigh it
_SKETCH = 256  # runs of words
_RUN = 4  # words
_STEM_BYTES = 4
_TOKEN_BYTES = _STEM_BYTES + 2  # with its shape and its spacing
_PLACES = 5  # the rows of `StoredDocument.places`


class CandidateTable:
    """The candidates in all of an entity's documents, a row each. Candidates with one value are in one group.

    Tokens are numbered on from one document to the next.
    """

    def __init__(self, features: bytes, date_order: DateOrder | None = None) -> None:
        nothing = StoredDocument(zlib.compress(b""), b"", [], [], b"", b"", b"")
        stored = msgpack.decode(features, type=list[StoredDocument]) or [nothing]
        # Whether the day or the month comes first, as each document's unmistakable dates show it.
        self.shown_orders = {document.shown_order for document in stored if document.shown_order}
        self.has_two_way_dates = any(document.by_order for document in stored)
        documents = [document.read_in(date_order) for document in stored]
        lengths = self._unfold_tokens(documents)
        self._unfold_places(documents, lengths)
        self._unfold_values(documents)
        self._unfold_marks(documents)
        self.layout = _joined([Layout.unpacked(document.layout) for document in documents], lengths)
        self.is_form = len(self.layout.token) > 0

    def _unfold_tokens(self, documents: list[StoredDocument]) -> Ints:
        """Returns the number of tokens in each document."""
        unpacked = [np.frombuffer(zlib.decompress(document.tokens), np.uint8) for document in documents]
        tokens = [each.reshape(_TOKEN_BYTES, -1) for each in unpacked]
        self.stems = np.concatenate([each[:_STEM_BYTES].ravel().view(np.uint32) for each in tokens])
        self.shapes, self.spacing = np.hstack([each[_STEM_BYTES:] for each in tokens])
        return np.array([each.shape[1] for each in tokens])

    def _unfold_places(self, documents: list[StoredDocument], lengths: Ints) -> None:
        """Where each candidate stands: its document, its offsets in that, and its tokens."""
        places = [np.frombuffer(document.places, np.int32).reshape(_PLACES, -1) for document in documents]
        self.document = np.repeat(np.arange(len(documents)), [each.shape[1] for each in places])
        self.start, self.end, first, after, self._value_in_document = np.hstack(places).astype(np.int64)
        self.length = lengths[self.document]  # of its document, in tokens
        self.origin = (lengths.cumsum() - lengths)[self.document]  # its document's first token
        self.first = np.minimum(first + self.origin, len(self.stems) - 1)
        self.after = after + self.origin

    def _unfold_values(self, documents: list[StoredDocument]) -> None:
        self.values = [value for document in documents for value in document.values]
        values_before = np.cumsum([0, *(len(document.values) for document in documents)])
        self.value = self._value_in_document + values_before[self.document]  # an index into `values`
        self.keys: dict[Value, int] = {}  # each group's number, by its value's key
        groups = [self.keys.setdefault(key, len(self.keys)) for document in documents for key in document.keys]
        self.group = np.array(groups, np.int64)[self.value]
        kin = np.concatenate([np.frombuffer(document.kin, np.uint32) for document in documents])
        self.kin = np.unique(kin, return_inverse=True)[1][self.value]  # as `group`, but a name's suffix is ignored

    def _unfold_marks(self, documents: list[StoredDocument]) -> None:
        """What speaks for or against each candidate before any example."""
        marks = np.hstack([np.frombuffer(document.marks, np.uint32).reshape(MARKS, -1) for document in documents])
        self.other_rule = marks[OTHER_RULE]
        self.by_rule = marks[OWN_RULE] > 0
        self.wording = marks[WORDING]
        self.hints = np.concatenate([np.frombuffer(document.hints, np.float32) for document in documents])
        self.in_other_currency = np.array([document.is_in_other_currency for document in documents])[self.document]
        self.prior = _HINT_WEIGHT * self.hints.astype(np.float64)
        self.prior[self.in_other_currency] -= _OTHER_CURRENCY

    def __len__(self) -> int:
        return len(self.group)

    def amounts(self, field: Field) -> Floats:
        """For each group, its value as a number. Dates and choices are numbered from 1, in their order."""
        if field.keeps_currency:
            return np.array([float(str(value).split()[-1]) for value in self.keys])
        if field.cast == "number":
            return np.array(list(self.keys), np.float64)
        return np.unique(np.array(list(self.keys)), return_inverse=True)[1].astype(np.float64) + 1

    def sketch(self) -> Hashes:
        """A sample of its runs of words, of which a near copy has most."""
        runs = mixed(*(np.roll(self.stems, shift) for shift in range(_RUN)))
        lowest = np.partition(runs, 2 * _SKETCH)[: 2 * _SKETCH] if len(runs) > 2 * _SKETCH else runs
        return np.unique(lowest)[:_SKETCH]


def _joined(layouts: list[Layout], lengths: Ints) -> Layout:
    """The layouts of several documents as one, in which tokens, pages, rows, cells and words are numbered on."""
    whole = layouts[0]
    for layout, tokens_before in zip(layouts[1:], lengths.cumsum(), strict=False):
        following = layout._replace(
            token=layout.token + tokens_before,
            page=layout.page + whole.page.max(initial=0),
            row=layout.row + whole.row.max(initial=-1) + 1,
            cell=layout.cell + whole.cell.max(initial=-1) + 1,
            word=layout.word + whole.word.max(initial=-1) + 1,
        )
        whole = Layout(*np.hstack([whole, following]))
    return whole
