"""Candidate pairs between two networks, with their evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from linkage.arrays import Floats, Ints, Mask, firsts, sigmoid
from linkage.resolve.clusters import cluster
from linkage.resolve.one_to_one import availability

Pair = tuple[int, int]  # Two networks, the earlier first.
Matrices = dict[Pair, sparse.csr_array]
FAINT = 0.01  # Beliefs below this are dropped, which keeps every product sparse.


@dataclass(frozen=True)
class Scores:
    """Evidence is treated as log-odds, but gives no probability: neighbours confirm each other."""

    shape: tuple[int, int]
    rows: Ints
    columns: Ints
    evidence: Floats
    seeds: int  # The first so many pairs are seeds.

    @cached_property
    def balanced(self) -> Floats:
        """The evidence, less that of the rivals for either node."""
        return self.evidence + availability(self.rows, self.columns, self.evidence)

    def beliefs(self) -> sparse.csr_array:
        return without_faint(self.matrix(sigmoid(self.balanced)))

    @property
    def seeded(self) -> Mask:
        return np.arange(len(self.rows)) < self.seeds

    def matrix(self, values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values, (self.rows, self.columns)), shape=self.shape)


def ranks(nodes: Ints, scores: Floats) -> Ints:
    """Each pair's place among its node's pairs.

    >>> ranks(np.array([0, 1, 0]), np.array([0.2, 0.1, 0.7])).tolist()
    [2, 1, 1]
    """
    order, places = np.lexsort((-scores, nodes)), np.arange(len(nodes))
    ranked = np.empty_like(places)
    ranked[order] = 1 + places - np.maximum.accumulate(places * firsts(nodes[order]))
    return ranked


def without_faint(beliefs: sparse.csr_array) -> sparse.csr_array:
    beliefs.data[beliefs.data < FAINT] = 0
    beliefs.eliminate_zeros()
    return beliefs


def group(links: Matrices, sizes: list[int]) -> list[Ints]:
    """Number the entities that links above one half make, with at most one node of a network."""
    bounds = np.cumsum([0, *sizes])
    parts = [
        (found.row + bounds[a], found.col + bounds[b], found.data)
        for (a, b), matrix in links.items()
        for found in [matrix.tocoo()]
    ]
    left, right, strength = map(np.concatenate, zip(*parts, strict=True))
    groups = cluster(left, right, strength, bounds, exclusive=True).groups
    return np.split(np.unique(groups, return_inverse=True)[1], bounds[1:-1])
