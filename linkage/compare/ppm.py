"""Prediction by partial matching: the bits that one text costs under a model of another.

The model is PPM with escape method D and exclusion, and does not adapt while it scores. A symbol
seen n times after a context that was seen N times has probability (n - 1/2) / N. The remainder
escapes to the next shorter context, where it is shared by the symbols not yet ruled out.

Such a model's code length is a sum of one term for each gram that the text shares with the
training texts. So a model is a sparse row of costs, and scoring is a sparse product.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.compare.text_grams import Grams, Variant
from linkage.errors import InputError
from linkage.kernel import kernel

ORDER = 5
MAX_ORDER = 10
UNSEEN_SYMBOLS = 256


class PPM:
    """One model for each owner of the training texts. Owners are numbered from 0.

    >>> models = PPM(["abracadabra", "hocus pocus"], np.array([0, 1]))
    >>> models.entropy(["cadabra"]).round(2).tolist()
    [[1.45, 4.1]]
    """

    def __init__(
        self,
        texts: Sequence[str],
        owners: Ints,
        order: int = ORDER,
        variant: Variant = "characters",
    ) -> None:
        self.grams = _grams(order, variant)
        ownership = sparse.csr_array((np.ones_like(owners), (owners, np.arange(len(owners)))))
        self.counts = ownership @ self.grams.learn(texts)
        # One more symbol stands for all that no owner has used.
        alphabets = np.full(self.counts.shape[0], len(self.grams.alphabet) + 1)
        self._costs = _parts(gram_costs(self.counts, self.grams, alphabets).tocsc())

    def entropy(self, texts: Sequence[str]) -> Floats:
        """Bits a symbol: a row for each text and a column for each model."""
        bits, symbols = zip(*map(self._code, self.grams.batches(texts)), strict=True)
        return np.vstack(bits) / np.vstack(symbols)

    def reference_entropy(self) -> Floats:
        """Each model's bits a symbol on the other owners' texts, or on its own if it is alone."""
        bits, symbols = self._code(self.counts)
        others = 1 - np.eye(len(bits)) if len(bits) > 1 else 1
        return (bits * others).sum(axis=0) / (symbols * others).sum(axis=0)

    def _code(self, counts: sparse.csr_array) -> tuple[Floats, Ints]:
        bits = np.zeros((counts.shape[0], self.counts.shape[0]))
        _add_product(_parts(counts), self._costs, bits)
        return bits, counts[:, [0]].toarray()


@register("ppm")
def ppm(column: Column, order: int = ORDER, variant: Variant = "characters") -> Scorer:
    """The bits two texts cost under their own models, over the bits under each other's."""
    grams = _grams(order, variant)
    counts = grams.learn(column.values.to_pylist())
    # Each value has its own alphabet, so that the rest of the column has no say in a pair's score.
    alphabets = np.diff(counts[:, grams.length == 1].indptr) + UNSEEN_SYMBOLS
    costs = gram_costs(counts, grams, alphabets)
    own_bits = (counts * costs).sum(axis=1)
    own_bits[counts[:, [0]].toarray().ravel() == 1] = np.nan  # The variant left only END.
    return partial(_similarity, _parts(counts), costs.data, own_bits)


def gram_costs(counts: sparse.csr_array, grams: Grams, alphabets: Ints) -> sparse.csr_array:
    """One model for each row of gram counts: the bits that each gram adds to a text's code."""
    counts = counts.sorted_indices()
    gram, seen = counts.indices, counts.data
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    row_start = row * len(grams)
    cells = row_start + gram
    context = np.searchsorted(cells, row_start + grams.prefix[gram])
    shorter = np.searchsorted(cells, row_start + grams.suffix[gram])
    predicts = gram > 0  # The empty gram stands for the uniform choice below order 0.

    probability = np.where(predicts, (seen - 0.5) / seen[context], 1 / alphabets[row])
    escape = np.bincount(context, predicts, len(gram)) / (2 * seen)
    excluded = np.bincount(context, predicts * probability[shorter], len(gram))
    back_off = -np.log2(np.where(escape > 0, escape / (1 - excluded), 1))
    bits = -np.log2(probability)
    # Every context charges for an escape. A gram that was seen refunds that charge, and
    # replaces the shorter gram's price by its own.
    costs = back_off + bits - predicts * (back_off[context] + bits[shorter])
    return sparse.csr_array((costs, gram, counts.indptr), shape=counts.shape)


def _grams(order: int, variant: Variant) -> Grams:
    if order not in range(MAX_ORDER + 1):
        raise InputError(f"PPM's order is {order!r}. Give a whole number from 0 to {MAX_ORDER}.")
    return Grams(int(order) + 1, variant)


def _parts(matrix: sparse.csr_array | sparse.csc_array) -> tuple:
    """Unsigned indices spare Numba a check for negative ones, and one signature serves all."""
    starts, indices = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
    return starts, indices, matrix.data.astype(np.float32)


@kernel()
def _add_product(counts: tuple, costs: tuple, bits: Floats) -> None:
    """SciPy's product is slower, because it keeps the result sparse."""
    text_starts, grams, times = counts
    gram_starts, models, prices = costs
    for text, row in enumerate(bits):
        for at in range(text_starts[text], text_starts[text + 1]):
            for entry in range(gram_starts[grams[at]], gram_starts[grams[at] + 1]):
                row[models[entry]] += times[at] * prices[entry]


@kernel()
def _similarity(counts: tuple, prices: Floats, own_bits: Floats, left: Ints, right: Ints) -> Floats:
    starts, grams, times = counts
    scores = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        a, a_stop = np.int64(starts[left[pair]]), np.int64(starts[left[pair] + 1])
        b, b_stop = np.int64(starts[right[pair]]), np.int64(starts[right[pair] + 1])
        cross_bits = 0.0
        while a < a_stop and b < b_stop:
            gram_a, gram_b = grams[a], grams[b]
            if gram_a == gram_b:
                cross_bits += times[a] * prices[b] + times[b] * prices[a]
            a += gram_a <= gram_b
            b += gram_b <= gram_a
        scores[pair] = np.minimum(1, (own_bits[left[pair]] + own_bits[right[pair]]) / cross_bits)
    return scores
