"""Cluster records by the mean probability of all the pairs between two clusters."""

from itertools import compress, pairwise

import numpy as np

from linkage.arrays import Floats, Ints, Mask, pair_keys

MERGE_ABOVE = 0.5
# Records with gaps match few of their group, so n listed pairs count as about n ** LENIENCE.
LENIENCE = 0.85
LARGE, SURE = 8, 0.99  # Merges over more pairs than this are all equal above this mean.


def cluster(
    left: Ints, right: Ints, probability: Floats, bounds: Ints, exclusive: Mask | bool = False
) -> tuple[Ints, Floats]:
    """Average-linkage clustering, in which a pair that is not listed counts as 0.

    Returns each record's group, and for each pair the mean between its records' groups: when they
    merged, or in the end. A huge "probability" forces a merge or, if negative, forbids it.

    `bounds` says where files start and end. If there are several, pairs within one do not count,
    and a group holds at most one record of each file that is `exclusive`.

    >>> chain = np.arange(3), np.arange(1, 4), np.array([0.99, 0.9, 0.98])
    >>> cluster(*chain, bounds=np.array([0, 4]))[0].tolist()
    [0, 0, 2, 2]
    """
    count = int(bounds[-1])
    group, size = np.arange(count, dtype=np.int32), np.ones(count)
    spans = pairwise(bounds) if len(bounds) > 2 else []
    by_file = [((group >= start) & (group < stop)).astype(np.int32) for start, stop in spans]
    support = np.zeros(len(left))
    open_pairs, edge_of = np.arange(len(left)), np.arange(len(left))
    a, b, total = left, right, probability.astype(float)
    listed: np.ndarray = np.ones(len(left))
    while True:
        same_file = sum(held[a] * held[b] for held in by_file)
        pairs = size[a] * size[b] - same_file
        counted = np.minimum(listed, 2 * (listed / 2) ** LENIENCE) + (pairs - listed)
        mean = np.minimum(total / counted, 1.5)
        for held in compress(by_file, np.broadcast_to(exclusive, len(bounds) - 1)):
            mean = np.where(held[a] * held[b], np.minimum(mean, MERGE_ABOVE), mean)
        support[open_pairs] = mean[edge_of]
        # Leniency favours the largest group, which would take in its clique one member a round.
        waiting = (pairs > LARGE) & (total <= pairs)
        merging = _mutual_best(a, b, np.where(waiting, np.minimum(mean, SURE), mean), count)
        if len(merging) == 0:
            return group, support
        keep, lose = a[merging], b[merging]
        for members in (size, *by_file):
            members[keep] += members[lose]
        renamed = np.arange(count, dtype=np.int32)
        renamed[lose] = keep
        group, a, b = renamed[group], renamed[a], renamed[b]

        apart = np.flatnonzero(a != b)
        keys = pair_keys(np.minimum(a, b), np.maximum(a, b))[apart]
        keys, merged_edge = np.unique(keys, return_inverse=True)
        new_edge = np.full(len(a), -1)
        new_edge[apart] = merged_edge
        edge_of = new_edge[edge_of]
        open_pairs, edge_of = open_pairs[edge_of >= 0], edge_of[edge_of >= 0]
        a, b = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        total, listed = (np.bincount(merged_edge, sums[apart]) for sums in (total, listed))


def _mutual_best(a: Ints, b: Ints, mean: Floats, count: int) -> Ints:
    """The edges that are best for both their groups. Merging them all at once is exact."""
    good = np.flatnonzero(mean > MERGE_ABOVE)
    # Ties are broken at random, or a clique of equals would take a round for each member.
    jitter = np.random.default_rng(0).permutation(len(good))
    rank = (mean[good] * 2**30).astype(np.int64) << 32 | jitter
    best = np.zeros(count, np.int64)
    np.maximum.at(best, a[good], rank)
    np.maximum.at(best, b[good], rank)
    return good[(best[a[good]] == rank) & (best[b[good]] == rank)]
