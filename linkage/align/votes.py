"""Soft refinement's evidence: every likely pair votes for the pairs of its neighbours."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from linkage.align.scores import Matrices
from linkage.align.signatures import KINDS, edge_kinds, insert
from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.graph import Graph
from linkage.kernel import kernel

STRENGTH = 8.5
CANDIDATES = 40
MOST_VOTES = 4_000_000  # A pair of hubs that would cast more says next to nothing with any.


class Voters(NamedTuple):
    """A network as the compiled loop needs it."""

    starts: Ints
    neighbours: Ints
    kinds: Ints
    voice: Floats  # A hub's vote counts for less.
    scale: Floats  # So does each vote for a hub.

    @classmethod
    def of(cls, graph: Graph) -> "Voters":
        joined, degrees = graph.neighbours.sorted_indices(), np.maximum(graph.degrees, 1)
        voice = degrees**-0.15
        voice /= np.sqrt(np.average(voice**2, weights=degrees))
        scale = (1 + joined @ voice**2) ** -0.25
        starts, neighbours = joined.indptr.astype(np.int64), joined.indices.astype(np.int32)
        return cls(starts, neighbours, edge_kinds(graph), voice, scale)

    def edges(self) -> tuple[Ints, Ints]:
        return np.repeat(np.arange(len(self.voice)), np.diff(self.starts)), self.neighbours


class Votes:
    def __init__(self, graphs: list[Graph]) -> None:
        self.voters = [Voters.of(graph) for graph in graphs]

    def __call__(self, beliefs: Matrices) -> Matrices:
        return {(a, b): count(self.voters[a], self.voters[b], p) for (a, b), p in beliefs.items()}


def count(a: Voters, b: Voters, beliefs: sparse.csr_array) -> sparse.csr_array:
    """The weighted product A P B' of adjacencies and beliefs, cut to the best of each row."""
    beliefs = beliefs.sorted_indices()
    starts, partners = beliefs.indptr.astype(np.int64), beliefs.indices.astype(np.int32)
    found, votes = _count(a, b, starts, partners, beliefs.data, _agreement(a, b, beliefs))
    rows, places = np.nonzero(votes)
    evidence = STRENGTH * votes[rows, places] * a.scale[rows]
    return sparse.csr_array((evidence, (rows, found[rows, places])), shape=beliefs.shape)


def _agreement(a: Voters, b: Voters, beliefs: sparse.csr_array) -> Floats:
    """The worth of a vote along edges of two kinds: above 1 if such edges tend to correspond.

    It is learnt, so directions or weights that mean different things in two networks do no harm.
    """
    sure, partner = (beliefs > 0.5).tocoo(), np.full(len(a.voice), len(b.voice))
    partner[sure.row] = sure.col
    (tails, heads), (b_tails, b_heads) = a.edges(), b.edges()
    # The loop follows an edge of A away from a node, but an edge of B towards its candidate.
    at = find(pair_keys(b_tails, b_heads), pair_keys(partner[heads], partner[tails]))
    seen = np.zeros((KINDS, KINDS))
    np.add.at(seen, (a.kinds[at >= 0], b.kinds[at[at >= 0]]), 1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
    return ((seen + 5) / (expected + 5)) ** 0.2


@kernel()
def _count(
    a: Voters, b: Voters, starts: Ints, partners: Ints, beliefs: Floats, worth: Floats
) -> tuple[Ints, Floats]:
    found, best = (
        np.zeros((len(a.voice), CANDIDATES), np.int32),
        np.zeros((len(a.voice), CANDIDATES)),
    )
    votes, touched = np.zeros(len(b.voice)), np.empty(len(b.voice), np.int32)
    for node in range(len(a.voice)):
        count = 0
        for edge in range(a.starts[node], a.starts[node + 1]):
            friend, worths = a.neighbours[edge], worth[a.kinds[edge]]
            degree = a.starts[friend + 1] - a.starts[friend]
            for pair in range(starts[friend], starts[friend + 1]):
                partner = partners[pair]
                if degree * (b.starts[partner + 1] - b.starts[partner]) > MOST_VOTES:
                    continue
                vote = beliefs[pair] * a.voice[friend] * b.voice[partner]
                for other in range(b.starts[partner], b.starts[partner + 1]):
                    candidate = b.neighbours[other]
                    if votes[candidate] == 0:
                        touched[count] = candidate
                        count += 1
                    votes[candidate] += vote * worths[b.kinds[other]]
        for candidate in touched[:count]:
            score, votes[candidate] = votes[candidate] * b.scale[candidate], 0
            if score > best[node, -1]:
                insert(best[node], found[node], score, candidate)
    return found, best
