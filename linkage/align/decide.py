"""Assert only the links that lead their rivals and that rest on more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import rel_entr

from linkage.align.scores import Pair, Scores, group
from linkage.arrays import Floats, Ints, Mask, sigmoid
from linkage.graph import Graph

FIRM, CLEAR_LEAD = 1.0, 5.0
# Unrelated networks have matching patches too: cliques, chains and the like.
FEWEST_NODES, PATCH_SHARE = 20, 0.1
SMALL_PATCH, SMALL_PATCH_EDGES = 100, 0.7  # Such a patch must be most of the smaller network.
REASONS = {
    "seed": "match",
    "clear lead over every rival": "match",
    "follows from links to other networks": "match",
    "a rival is close": "possible",
    "at odds with links to other networks": "possible",
}


@dataclass(frozen=True)
class Decisions:
    """For each candidate pair of two networks."""

    matched: Mask
    reasons: Ints  # An index into REASONS, or -1 for no link.
    scores: Floats
    withheld: int  # How many firm pairs lie in patches that chance could explain.


def decide(
    graphs: list[Graph], found: dict[Pair, Scores]
) -> tuple[dict[Pair, Decisions], list[Ints]]:
    """The decisions, and each node's entity. Two nodes match just if their entity is the same."""
    grounded = {(a, b): _grounded(graphs[a], graphs[b], found[a, b]) for a, b in found}
    clear = {pair: grounded[pair] & (_lead(found[pair]) > CLEAR_LEAD) for pair in found}
    # Above one half, a link can make an entity. Below, it can only help others to do so.
    strengths = {
        pair: s.matrix(np.select([s.seeded, clear[pair]], [1, 0.9], sigmoid(s.balanced) / 2))
        for pair, s in found.items()
    }
    entities = group({pair: s * (s > 0.1) for pair, s in strengths.items()}, [*map(len, graphs)])
    decisions = {}
    for (a, b), scores in found.items():
        same = entities[a][scores.rows] == entities[b][scores.columns]
        sure, rooted = clear[a, b], grounded[a, b]
        cases = [same & scores.seeded, same & sure, same, rooted & ~sure, sure]
        linked = np.isin(scores.rows, scores.rows[rooted | same])
        decisions[a, b] = Decisions(
            same,
            np.select(cases, range(len(cases)), -1),
            sigmoid(scores.balanced / 4) * np.where(linked, 1, 0.5),
            int(((scores.balanced > FIRM) & ~rooted).sum()),
        )
    return decisions, entities


def _grounded(a: Graph, b: Graph, scores: Scores) -> Mask:
    """Firm pairs in a patch, joined by edges of both networks, that has a seed or beats chance."""
    firm = np.flatnonzero(scores.balanced > FIRM)
    rows, columns = scores.rows[firm], scores.columns[firm]
    ours, theirs = a.neighbours[rows][:, rows], b.neighbours[columns][:, columns]
    _, patches = connected_components(ours * theirs)
    sound = np.isin(patches, patches[scores.seeded[firm]])
    least = max(FEWEST_NODES, PATCH_SHARE * min(len(a), len(b)))
    for patch in np.flatnonzero(np.bincount(patches) >= least):
        inside = np.flatnonzero(patches == patch)
        sound[inside] |= _beats_chance(a, b, ours[inside][:, inside], theirs[inside][:, inside])
    grounded = np.zeros(len(scores.rows), bool)
    grounded[firm] = sound
    return grounded


def _beats_chance(a: Graph, b: Graph, ours: sparse.csr_array, theirs: sparse.csr_array) -> bool:
    """The edges must share more information than it took to choose a partner for each node."""
    size, both = ours.shape[0], (ours * theirs).nnz
    if size < SMALL_PATCH and both < SMALL_PATCH_EDGES * min(a.neighbours.nnz, b.neighbours.nnz):
        return False
    neither = size * (size - 1) - ours.nnz - theirs.nnz + both
    table = np.array([[both, ours.nnz - both], [theirs.nnz - both, neither]]) / 2
    by_chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return rel_entr(table, by_chance).sum() > size * np.log(max(len(a), len(b)))


def _lead(scores: Scores) -> Floats:
    """A firm pair's evidence, less that of the best other pair of either node, or of none."""
    rest = scores.balanced <= FIRM
    ours, theirs = np.zeros(scores.shape[0]), np.zeros(scores.shape[1])
    np.maximum.at(ours, scores.rows[rest], scores.evidence[rest])
    np.maximum.at(theirs, scores.columns[rest], scores.evidence[rest])
    return scores.evidence - np.maximum(ours[scores.rows], theirs[scores.columns])
