"""The three things that rank a person: content, connections in common, and authority."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.arrays import Floats, Ints
from linkage.fields.spelling import plain

DAMPING = 0.85
SMOOTHING = 0.5  # The share of a person's words that is taken to be everybody's.


class Content:
    """A language model of each person's texts."""

    def __init__(self, texts: pa.StringArray, owners: Ints, people: int) -> None:
        words, text_of = _words(texts)
        encoded = words.dictionary_encode()
        self._vocabulary = encoded.dictionary
        counts = sparse.csr_array(
            (np.ones(len(words)), (encoded.indices.to_numpy(), owners[text_of])),
            shape=(len(self._vocabulary), people),
        )
        own = counts / np.maximum(counts.sum(axis=0), 1)
        general = counts.sum(axis=1) / max(len(words), 1)
        self._lift = (own * ((1 - SMOOTHING) / SMOOTHING / general)[:, None]).tocsr().log1p()

    def __call__(self, queries: pa.StringArray) -> sparse.csr_array:
        """Queries x people: the log of the query's likelihood, per word that anybody uses.

        It is measured against a person who uses none of the words, and who therefore scores 0.
        """
        words, query_of = _words(queries)
        found = pc.index_in(words, self._vocabulary).fill_null(-1).to_numpy()
        rows, columns = query_of[found >= 0], found[found >= 0]
        shape = len(queries), len(self._vocabulary)
        return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)), shape) @ self._lift


def in_common(circles: sparse.csr_array, joined: sparse.csr_array) -> sparse.csr_array:
    """Searchers x people: how many of a searcher's connections the person has, or is."""
    return circles @ joined + circles


def pagerank(adjacency: sparse.csr_array) -> Floats:
    """PageRank, scaled to a mean of 1. A person with no connection passes theirs on to everybody.

    >>> pagerank(sparse.csr_array([[0, 1, 1], [1, 0, 0], [1, 0, 0]])).round(2).tolist()
    [1.46, 0.77, 0.77]
    """
    totals = adjacency.sum(axis=1)
    inflow = (adjacency / np.where(totals > 0, totals, 1)[:, None]).T.tocsr()
    rank = np.ones(len(totals))
    for _ in range(120):  # The error shrinks by DAMPING at every step.
        rank = DAMPING * (inflow @ rank)
        rank += 1 - rank.mean()
    return rank


def _words(texts: pa.StringArray) -> tuple[pa.StringArray, Ints]:
    split = pc.split_pattern(plain(texts.fill_null("")), " ")
    words, owners = split.flatten(), pc.list_parent_indices(split)
    present = pc.not_equal(words, "")
    return words.filter(present), owners.filter(present).to_numpy()
