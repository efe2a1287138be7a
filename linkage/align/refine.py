"""Start from nodes that look alike, then match and gather evidence in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from linkage.align.scores import Matrices, Pair, Scores, without_faint
from linkage.align.signatures import distances
from linkage.arrays import Floats, Ints

Structure = Callable[[Matrices], Matrices]  # From beliefs to evidence.

DOUBT = 4.0  # The evidence at which a partner is as good as none.
SEED = 100.0
START, START_SLOPE = 17.0, 12.0  # Generous, so that every node starts with some belief.
SIGNATURE_WEIGHT = 0.7
DETOUR_SHARE, DETOUR_WEIGHT = 0.75, 0.25


@dataclass(frozen=True)
class Prior:
    """What is known of two networks' nodes before any neighbour is matched."""

    signatures: tuple[Floats, Floats]
    seeds: sparse.csr_array
    lookalikes: sparse.csr_array
    attributes: Callable[[Ints, Ints], Floats] | None = None

    def start(self) -> Scores:
        rows, columns = self._unseeded(self.lookalikes)
        apart = distances(*self.signatures, rows, columns)
        usual = np.median(apart) if len(apart) else 0
        return self._scores(rows, columns, START - START_SLOPE * apart / (usual + 0.1))

    def update(self, support: sparse.csr_array, beliefs: sparse.csr_array) -> Scores:
        """Signatures are judged against how far apart they lie in the pairs now believed."""
        rows, columns = self._unseeded(self.lookalikes + support)
        believed = beliefs.tocoo()
        usual = believed.data @ distances(*self.signatures, believed.row, believed.col)
        usual /= max(believed.sum(), 1)
        likeness = (usual - distances(*self.signatures, rows, columns)) / (usual + 0.1)
        votes = support.sorted_indices()[rows, columns] if len(rows) else 0
        return self._scores(rows, columns, votes + SIGNATURE_WEIGHT * likeness - DOUBT)

    def _unseeded(self, pairs: sparse.csr_array) -> tuple[Ints, Ints]:
        rows, columns = pairs.nonzero()
        free = (self.seeds.sum(axis=1) == 0)[rows] & (self.seeds.sum(axis=0) == 0)[columns]
        return rows[free], columns[free]

    def _scores(self, rows: Ints, columns: Ints, evidence: Floats) -> Scores:
        if self.attributes:
            evidence = evidence + self.attributes(rows, columns)
        seeds = self.seeds.tocoo()
        return Scores(
            seeds.shape,
            np.append(seeds.row, rows),
            np.append(seeds.col, columns),
            np.append(np.full(seeds.nnz, SEED), evidence),
            seeds.nnz,
        )


def refine(priors: dict[Pair, Prior], structure: Structure, rounds: int) -> dict[Pair, Scores]:
    scores = {pair: prior.start() for pair, prior in priors.items()}
    for _ in range(rounds):
        beliefs = {pair: found.beliefs() for pair, found in scores.items()}
        detours = _detours(beliefs)
        for pair, detour in detours.items():
            # Networks that hold few of these two networks' entities get little say.
            share = DETOUR_SHARE * min(detour.sum() / max(beliefs[pair].sum(), 1), 1)
            beliefs[pair] = without_faint((1 - share) * beliefs[pair] + share * detour)
        support = structure(beliefs)
        for pair, detour in detours.items():
            support[pair] += DETOUR_WEIGHT * (30 * detour).log1p()
        scores = {pair: priors[pair].update(support[pair], beliefs[pair]) for pair in priors}
    return scores


def _detours(beliefs: Matrices) -> Matrices:
    """What two networks' beliefs about the others imply for them. This makes alignment joint."""
    both_ways = beliefs | {(b, a): matrix.T.tocsr() for (a, b), matrix in beliefs.items()}
    networks = {a for a, _ in both_ways}
    return {
        (a, b): without_faint(sum(ways[1:], ways[0]) / len(ways))
        for a, b in beliefs
        if (ways := [both_ways[a, c] @ both_ways[c, b] for c in sorted(networks - {a, b})])
    }
