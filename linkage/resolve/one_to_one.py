"""In one-to-one linkage, a pair's odds depend on the other candidates of both its records."""

import numpy as np

from linkage.arrays import Floats, Ints, Mask
from linkage.kernel import kernel

ROUNDS = 4


def availability(left: Ints, right: Ints, log_odds: Floats) -> Floats:
    """The log of the chance that neither of a pair's records is linked elsewhere.

    Added to the log-odds, it gives the pair's probability by belief propagation.
    Two equal rivals get at most one half each:

    >>> log_odds = np.array([9.0, 9.0])
    >>> (log_odds + availability(np.array([0, 1]), np.array([2, 2]), log_odds)).round(2).tolist()
    [-0.0, -0.0]
    """
    at = np.flatnonzero(repeated(left) | repeated(right))
    odds = np.exp(np.clip(log_odds[at], -200, 200), dtype=np.float64)
    unrivalled = np.zeros(len(left), np.float32)
    unrivalled[at] = np.log(_propagate(left[at], right[at], odds, ROUNDS))
    return unrivalled


@kernel()
def repeated(slots: Ints) -> Mask:
    """Mark the numbers that occur more than once."""
    times = np.zeros(slots.max() + 1 if len(slots) else 0, np.uint8)
    for slot in slots:
        times[slot] = min(times[slot] + 1, 2)
    return times[slots] > 1


@kernel(error_model="numpy")
def _propagate(left: Ints, right: Ints, odds: Floats, rounds: int) -> Floats:
    free = np.ones((2, len(odds)))
    if len(odds) == 0:
        return free[0]
    # The best offer is kept apart from the rest, as subtracting it from their sum would lose them.
    offers = np.empty((max(left.max(), right.max()) + 1, 2))
    for step in range(2 * rounds):
        nodes, ours, theirs = (left, right)[step % 2], free[step % 2], free[1 - step % 2]
        for node in nodes:
            offers[node, 0] = offers[node, 1] = 0
        for pair in range(len(odds)):
            node, offer = np.uint64(nodes[pair]), odds[pair] * theirs[pair]
            offers[node, 1] += min(offers[node, 0], offer)
            offers[node, 0] = max(offers[node, 0], offer)
        for pair in range(len(odds)):
            node, offer = np.uint64(nodes[pair]), odds[pair] * theirs[pair]
            ours[pair] = 1 / (1 + offers[node, 1] + (offers[node, 0] - offer))
    return free[0] * free[1]
