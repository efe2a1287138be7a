"""Assert only the links that lead their rivals and that rest on more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from linkage.align.scores import Pair, Scores, group
from linkage.arrays import Floats, Ints, Mask, sigmoid
from linkage.graph import Graph

FIRM, CLEAR_LEAD = 1.0, 5.0
# Unrelated networks have matching patches too, but those seen were under 1% of the nodes.
PATCH_SHARE, PATCH_NODES = 0.1, 20
REASONS = {
    "seed": "match",
    "clear lead over every rival": "match",
    "follows from links to other networks": "match",
    "a rival is close": "possible",
    "at odds with links to other networks": "possible",
}


@dataclass(frozen=True)
class Verdicts:
    """For each candidate pair of two networks."""

    reasons: Ints  # An index into REASONS, or -1 for no link.
    scores: Floats
    withheld: int  # How many firm pairs lie in patches that chance could explain.


def decide(
    graphs: list[Graph], found: dict[Pair, Scores]
) -> tuple[dict[Pair, Verdicts], list[Ints]]:
    """The verdicts, and each node's entity. Two nodes match just if their entity is the same."""
    grounded = {(a, b): _grounded(graphs[a], graphs[b], found[a, b]) for a, b in found}
    clear = {pair: grounded[pair] & (_lead(found[pair]) > CLEAR_LEAD) for pair in found}
    # Above one half, a link can make an entity. Below, it can only help others to do so.
    strengths = {
        pair: s.matrix(np.select([s.seeded, clear[pair]], [1, 0.9], sigmoid(s.balanced) / 2))
        for pair, s in found.items()
    }
    entities = group({pair: s * (s > 0.1) for pair, s in strengths.items()}, [*map(len, graphs)])
    verdicts = {}
    for (a, b), scores in found.items():
        same = entities[a][scores.rows] == entities[b][scores.columns]
        sure, rooted = clear[a, b], grounded[a, b]
        cases = [same & scores.seeded, same & sure, same, rooted & ~sure, sure]
        linked = np.isin(scores.rows, scores.rows[rooted | same])
        verdicts[a, b] = Verdicts(
            np.select(cases, range(len(cases)), -1),
            sigmoid(scores.balanced / 4) * np.where(linked, 1, 0.5),
            int(((scores.balanced > FIRM) & ~rooted).sum()),
        )
    return verdicts, entities


def _grounded(a: Graph, b: Graph, scores: Scores) -> Mask:
    """Firm pairs in a patch, joined by edges of both networks, that is large or holds a seed."""
    firm = np.flatnonzero(scores.balanced > FIRM)
    rows, columns = scores.rows[firm], scores.columns[firm]
    _, patches = connected_components(
        a.neighbours[rows][:, rows] * b.neighbours[columns][:, columns]
    )
    large = np.bincount(patches)[patches] >= max(PATCH_NODES, PATCH_SHARE * min(len(a), len(b)))
    grounded = np.zeros(len(scores.rows), bool)
    grounded[firm] = large | np.isin(patches, patches[scores.seeded[firm]])
    return grounded


def _lead(scores: Scores) -> Floats:
    """A firm pair's evidence, less that of the best other pair of either node, or of none."""
    rest = scores.balanced <= FIRM
    ours, theirs = np.zeros(scores.shape[0]), np.zeros(scores.shape[1])
    np.maximum.at(ours, scores.rows[rest], scores.evidence[rest])
    np.maximum.at(theirs, scores.columns[rest], scores.evidence[rest])
    return scores.evidence - np.maximum(ours[scores.rows], theirs[scores.columns])
