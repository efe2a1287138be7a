"""The sparse graph that alignment, people search and the network comparators share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ids and a CSR adjacency matrix, symmetric unless the graph is directed.

    >>> graph = Graph.from_indices(["ann", "bo", "cy"], [0, 1, 1, 2], [1, 0, 2, 2])
    >>> graph.degrees.tolist()
    [1, 2, 1]
    """

    ids: np.ndarray
    adjacency: sparse.csr_array
    directed: bool = False

    @classmethod
    def from_indices(
        cls,
        ids: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike = 1.0,
        directed: bool = False,
    ) -> "Graph":
        """Join positions in `ids`. A repeated edge keeps its largest weight.

        Self-loops and edges of weight zero are dropped.
        """
        ids = np.asarray(ids, dtype=object)
        rows, columns = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        weights = np.broadcast_to(np.asarray(weights, float), rows.shape)
        if not directed:
            rows, columns = np.r_[rows, columns], np.r_[columns, rows]
            weights = np.r_[weights, weights]
        kept = np.flatnonzero((rows != columns) & (weights > 0))
        kept = kept[np.argsort(-weights[kept], kind="stable")]
        kept = kept[np.unique(rows[kept] * len(ids) + columns[kept], return_index=True)[1]]
        edges = weights[kept], (rows[kept], columns[kept])
        return cls(ids, sparse.csr_array(edges, shape=(len(ids), len(ids))), directed)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """Who is joined to whom, as ones, whatever the direction and the weight."""
        return (self.adjacency + self.adjacency.T).sign()

    @property
    def degrees(self) -> np.ndarray:
        """The number of neighbours of each node."""
        return np.diff(self.neighbours.indptr)

    def take(self, nodes: np.ndarray) -> "Graph":
        """The graph among these positions, in this order."""
        return Graph(
            self.ids[nodes], self.adjacency[nodes][:, nodes].sorted_indices(), self.directed
        )
