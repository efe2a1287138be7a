"""What a pair's log-odds owe to its records' clusters, and to verdicts on other pairs in them."""

import numpy as np

from linkage.arrays import Floats, Ints, logit
from linkage.resolve.clusters import Clustering

MOST_FROM_CLUSTER = 12.0  # The log-odds that a pair can owe to its cluster.
MOST_FROM_NUMBER = 2.0  # Of those, what it can owe to the number of pairs that agree with it.
VERDICT = 3.0  # The log-odds that a clerk is right: one slip in twenty.


def in_clusters(left: Ints, right: Ints, odds: Floats, pull: Floats, found: Clustering) -> Floats:
    """Each pair's log-odds once its records' clusters are known. `pull` is what merged them."""
    # Between two clusters, every pair of their records has had a chance to join them.
    sizes = np.log(found.sizes, dtype=np.float32)
    grouped = np.minimum(odds, logit(found.support).astype(np.float32) - sizes[left] - sizes[right])
    # The pairs that one merge joined are right or wrong together. They repeat much the same
    # evidence, as a father's pairs with his son do, so it is averaged and their number adds little.
    at = np.flatnonzero(found.merges >= 0)
    merge, weight = found.merges[at], np.maximum(pull[at], 1e-9)
    total, weights, pairs = (
        np.bincount(merge, w)[merge] for w in (weight * odds[at], weight, None)
    )
    together = total / weights + np.minimum(np.log(pairs) / 2, MOST_FROM_NUMBER)
    grouped[at] = np.clip(together, 0.01, np.maximum(odds[at], MOST_FROM_CLUSTER))
    return grouped


def by_support(odds: Floats, found: Clustering) -> Floats:
    """A model of format 1 gives a pair twice the log-odds of the mean between its clusters."""
    together = np.minimum(2 * logit(found.support), MOST_FROM_CLUSTER).astype(np.float32)
    return np.where(found.merges >= 0, np.maximum(odds, together), np.minimum(odds, together))


def spread_verdicts(
    left: Ints, right: Ints, odds: Floats, verdicts: Ints, unaided: Clustering
) -> tuple[Floats, Floats]:
    """A verdict on two records also speaks of the two clusters that they would be in without it.

    `verdicts` is 1 for a match, -1 for a nonmatch and otherwise 0. Returns the pairs' new log-odds,
    and how many pairs each stands for in clustering.
    """
    questions = unaided.questions(left, right)
    votes = np.sign(np.bincount(questions, verdicts))[questions]
    odds = (odds + VERDICT * votes * (verdicts == 0)).astype(odds.dtype)
    # Pairs that are not listed count as 0, but after a match the listed ones speak for them too.
    stands_for = unaided.sizes[left] * unaided.sizes[right] / np.bincount(questions)[questions]
    return odds, np.where((votes > 0) & (unaided.merges < 0), stands_for, 1)
