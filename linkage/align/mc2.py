"""MC²'s evidence: closeness in a subspace that is fitted on the nodes now matched.

As printed, MC² compares networks row by row, so row order would have to give the answer.
Here the rows are the entities of the round before.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from linkage.align.factorise import factorise
from linkage.align.scores import Matrices, group
from linkage.align.signatures import distances, nearest
from linkage.arrays import Floats
from linkage.graph import Graph

RANK = 128
CANDIDATES = 40
STRENGTH = 15.0
VIEW_WEIGHTS = 1.0, 0.5  # Structure, and attributes, which the linker weighs too.


class Subspace:
    def __init__(self, graphs: list[Graph], attributes: list[Floats]) -> None:
        self.sizes = [len(graph) for graph in graphs]
        self.views = [[_structure(graph) for graph in graphs]]
        if attributes and all(vectors.any() for vectors in attributes):
            self.views.append([_likeness(vectors) for vectors in attributes])

    def __call__(self, beliefs: Matrices) -> Matrices:
        embeddings = self._embed(beliefs)
        return {(a, b): _closeness(embeddings[a], embeddings[b]) for a, b in beliefs}

    def _embed(self, beliefs: Matrices) -> list[Floats]:
        """Equation (8), V = H'D, for all nodes against the matched ones."""
        entities = group({pair: _mutual(p) for pair, p in beliefs.items()}, self.sizes)
        shared = np.bincount(np.concatenate(entities)) > 1
        if not shared.any():
            return [np.zeros((size, 1)) for size in self.sizes]
        members = sparse.eye_array(len(shared), format="csr")[:, shared]
        places = [aslinearoperator(members[own]) for own in entities]
        reach = [[d @ place for d, place in zip(view, places, strict=True)] for view in self.views]
        among = [[place.T @ d for d, place in zip(view, places, strict=True)] for view in reach]
        bases = factorise(among, RANK).bases
        return [
            _unit(
                np.hstack(
                    [w * _unit(d @ h) for d, h, w in zip(own, bases, VIEW_WEIGHTS, strict=False)]
                )
            )
            for own in zip(*reach, strict=True)
        ]


def _structure(graph: Graph) -> LinearOperator:
    """Proximity of the first and second order. The square is applied, never formed."""
    weights = graph.adjacency.maximum(graph.adjacency.T)
    totals = weights.sum(axis=1)
    scale = np.where(totals > 0, totals, 1) ** -0.5
    step = aslinearoperator((weights * scale * scale[:, None]).tocsr())
    return step + 0.5 * (step @ step)


def _likeness(vectors: Floats) -> LinearOperator:
    """Inner products of attributes, scaled as the structure is to a top eigenvalue of 1."""
    scaled = aslinearoperator(vectors / np.linalg.norm(vectors, 2))
    return scaled @ scaled.T


def _mutual(beliefs: sparse.csr_array) -> sparse.csr_array:
    found = beliefs.tocoo()
    best = beliefs.argmax(axis=1)[found.row] == found.col
    best &= beliefs.argmax(axis=0)[found.col] == found.row
    return sparse.csr_array((np.ones(best.sum()), (found.row[best], found.col[best])), found.shape)


def _closeness(ours: Floats, theirs: Floats) -> sparse.csr_array:
    close = nearest(ours, theirs, CANDIDATES).tocoo()
    cosine = 1 - distances(ours, theirs, close.row, close.col) ** 2 / 2
    embedded = np.any(ours, axis=1)[close.row] & np.any(theirs, axis=1)[close.col]
    close.data = STRENGTH * np.maximum(cosine, 0) * embedded
    return close.tocsr()


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
