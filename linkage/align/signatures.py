"""Describe each node in a way that owes nothing to ids, and find nodes that look alike."""

import numpy as np
from scipy import sparse

from linkage.arrays import Floats, Ints
from linkage.engine import on_threads
from linkage.graph import Graph
from linkage.kernel import kernel

LOG_DEGREES = np.arange(-2, 4.1, 0.5)  # Against the mean, so that density does not matter.
WEIGHT_BANDS = 4
KINDS = 3 * WEIGHT_BANDS
BLOCK_ROWS = 128


def edge_kinds(graph: Graph) -> Ints:
    """For each entry of `graph.neighbours`, its direction and the band of its weight."""
    forward = graph.adjacency.sign()
    direction = (forward + 2 * forward.T).sorted_indices().data - 1  # Out, in or both.
    weights = graph.adjacency.maximum(graph.adjacency.T).sorted_indices().data
    lighter = np.searchsorted(np.sort(weights), weights)
    return (direction * WEIGHT_BANDS + lighter * WEIGHT_BANDS // max(len(weights), 1)).astype(
        np.int8
    )


def degree_signatures(graph: Graph) -> Floats:
    """How many nodes of each degree lie one and two steps away."""
    joined, degrees = graph.neighbours, np.maximum(graph.degrees, 1)
    relative = np.log(degrees / degrees.mean())
    near = joined @ np.exp(-(((relative[:, None] - LOG_DEGREES) / 0.4) ** 2))
    return np.log1p(np.c_[near, joined @ near], dtype=np.float32)


def nearest(ours: Floats, theirs: Floats, count: int) -> sparse.csr_array:
    """Mark the rows of `theirs` that are nearest to each of `ours`, by Euclidean distance.

    >>> nearest(np.array([[0.0], [5.0]]), np.array([[4.0], [1.0], [9.0]]), 1).indices.tolist()
    [1, 0]
    """
    count = min(count, len(theirs))
    queries = np.c_[ours, np.ones(len(ours))].astype(np.float32)
    targets = np.c_[2 * theirs, -(theirs**2).sum(axis=1)].astype(np.float32).T
    blocks = np.split(queries, range(BLOCK_ROWS, len(ours), BLOCK_ROWS))
    found = np.concatenate(list(on_threads(lambda rows: _largest(rows @ targets, count), blocks)))
    starts = np.arange(len(ours) + 1) * count
    return sparse.csr_array(
        (np.ones(found.size), np.sort(found).ravel(), starts), shape=(len(ours), len(theirs))
    )


@kernel(fastmath=True)
def distances(ours: Floats, theirs: Floats, rows: Ints, columns: Ints) -> Floats:
    squares = np.zeros(len(rows))
    for pair in range(len(rows)):
        a, b = ours[rows[pair]], theirs[columns[pair]]
        for feature in range(len(a)):
            squares[pair] += (a[feature] - b[feature]) ** 2
    return np.sqrt(squares)


@kernel()
def _largest(scores: Floats, count: int) -> Ints:
    found = np.zeros((len(scores), count), np.int32)
    for row in range(len(scores)):
        best = np.full(count, -np.inf)
        for column in range(scores.shape[1]):
            if scores[row, column] > best[-1]:
                insert(best, found[row], scores[row, column], column)
    return found


@kernel()
def insert(scores: Floats, items: Ints, score: float, item: int) -> None:
    """Put an item into a list that is kept best first, and drop the last."""
    at = len(scores) - 1
    while at > 0 and scores[at - 1] < score:
        scores[at], items[at] = scores[at - 1], items[at - 1]
        at -= 1
    scores[at], items[at] = score, item
