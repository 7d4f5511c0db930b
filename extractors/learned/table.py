"""Stored features, unfolded into arrays with an entry for each token or each candidate."""

import zlib

import numpy as np
from msgspec import msgpack

from extractors.learned.features import Stored
from extractors.learned.layout import Layout
from extractors.learned.tokens import Floats, Hashes, Ints, mixed
from ontology_packs.confidence import Value
from ontology_packs.conventions import DateOrder
from ontology_packs.fields import Field

_HINT_WEIGHT = 2.0
_OTHER_CURRENCY = 12.0  # against a bare amount in a form that names another currency. Only examples can outweigh it
_SKETCH = 256


class Table:
    """All of an entity's documents. Candidates with one value are in one group."""

    def __init__(self, features: bytes, date_order: DateOrder | None = None) -> None:
        nothing = Stored(zlib.compress(b""), b"", [], [], b"", b"", b"")
        parts = msgpack.decode(features, type=list[Stored]) or [nothing]
        self.shown_orders = {part.shown_order for part in parts if part.shown_order}
        self.has_two_way_dates = any(part.by_order for part in parts)
        parts = [part.read_in(date_order) for part in parts]
        tokens = [np.frombuffer(zlib.decompress(part.tokens), np.uint8).reshape(6, -1) for part in parts]
        self.stems = np.concatenate([each[:4].ravel().view(np.uint32) for each in tokens])
        self.shapes, self.gaps = np.hstack([each[4:] for each in tokens])
        places = [np.frombuffer(part.places, np.int32).reshape(5, -1) for part in parts]
        self.document = np.repeat(np.arange(len(parts)), [each.shape[1] for each in places])
        self.start, self.end, first, after, number = np.hstack(places).astype(np.int64)
        lengths = np.array([each.shape[1] for each in tokens])
        # Of each candidate's document, in tokens.
        self.length, self.origin = lengths[self.document], (lengths.cumsum() - lengths)[self.document]
        self.first, self.after = np.minimum(first + self.origin, len(self.stems) - 1), after + self.origin
        self.values = [value for part in parts for value in part.values]
        self.value = number + np.cumsum([0, *(len(part.values) for part in parts)])[self.document]
        self.keys: dict[Value, int] = {}
        groups = [self.keys.setdefault(key, len(self.keys)) for part in parts for key in part.keys]
        self.group = np.array(groups, np.int64)[self.value]
        kin = np.concatenate([np.frombuffer(part.kin, np.uint32) for part in parts])
        self.kin = np.unique(kin, return_inverse=True)[1][self.value]
        self.hints = np.concatenate([np.frombuffer(part.hints, np.float32) for part in parts])
        marks = np.hstack([np.frombuffer(part.marks, np.uint32).reshape(3, -1) for part in parts])
        self.other_rule, self.by_rule, self.wording = marks[0], marks[1] > 0, marks[2]
        self.prior = _HINT_WEIGHT * self.hints.astype(np.float64)  # a candidate's score before any example
        self.in_other_currency = np.array([part.is_in_other_currency for part in parts])[self.document]
        self.prior[self.in_other_currency] -= _OTHER_CURRENCY
        self.layout = _joined([Layout.unpacked(part.layout) for part in parts], lengths)
        self.is_form = len(self.layout.token) > 0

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
        runs = mixed(*(np.roll(self.stems, shift) for shift in range(4)))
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
