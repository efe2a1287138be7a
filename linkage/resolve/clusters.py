"""Cluster records by the mean probability of all the pairs between two clusters."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from linkage.arrays import Floats, Ints, Mask, pair_keys

MERGE_ABOVE = 0.5
# Records with gaps match few of their group, so n listed pairs count as about n ** LENIENCE.
LENIENCE = 0.85
LARGE, SURE = 8, 0.99  # Merges over more pairs than this are all equal above this mean.


class Clustering(NamedTuple):
    groups: Ints  # For each record, one record of its group.
    support: Floats  # For each pair, the mean between its groups: when they merged, or in the end.
    merges: Ints  # For each pair, the record whose group was taken in to join it, or -1.

    @property
    def sizes(self) -> Ints:
        """For each record, the size of its group."""
        return np.bincount(self.groups)[self.groups]

    def questions(self, left: Ints, right: Ints) -> Ints:
        """Number the pairs, alike where one verdict answers them: by merge, or by two groups."""
        a, b = self.groups[left], self.groups[right]
        keys = np.where(
            self.merges < 0, pair_keys(np.minimum(a, b), np.maximum(a, b)), -1 - self.merges
        )
        return np.unique(keys, return_inverse=True)[1]


def cluster(
    left: Ints,
    right: Ints,
    probability: Floats,
    bounds: Ints,
    exclusive: Mask | bool = False,
    surest_first: bool = False,
    stands_for: Floats | None = None,
) -> Clustering:
    """Average-linkage clustering, in which a pair that is not listed counts as 0.

    A huge "probability" forces a merge or, if negative, forbids it. With `surest_first`,
    the last merges of a cluster are its weakest, so their order can be read as evidence.
    `stands_for` lets a pair count for some that are not listed.

    `bounds` says where files start and end. If there are several, pairs within one do not count,
    and a group holds at most one record of each file that is `exclusive`.

    >>> chain = np.arange(3), np.arange(1, 4), np.array([0.99, 0.9, 0.98])
    >>> cluster(*chain, bounds=np.array([0, 4])).groups.tolist()
    [0, 0, 2, 2]
    """
    count = int(bounds[-1])
    group, size = np.arange(count, dtype=np.int32), np.ones(count)
    spans = pairwise(bounds) if len(bounds) > 2 else []
    by_file = [((group >= start) & (group < stop)).astype(np.int32) for start, stop in spans]
    support, merges = np.zeros(len(left)), np.full(len(left), -1, np.int32)
    open_pairs, edge_of = np.arange(len(left)), np.arange(len(left))
    listed: np.ndarray = np.ones(len(left)) if stands_for is None else stands_for
    a, b, total = left, right, probability * listed
    while True:
        same_file = sum(held[a] * held[b] for held in by_file)
        pairs = np.maximum(size[a] * size[b] - same_file, listed)
        counted = np.minimum(listed, 2 * (listed / 2) ** LENIENCE) + (pairs - listed)
        mean = np.minimum(total / counted, 1.5)
        for held in compress(by_file, np.broadcast_to(exclusive, len(bounds) - 1)):
            mean = np.where(held[a] * held[b], np.minimum(mean, MERGE_ABOVE), mean)
        support[open_pairs] = mean[edge_of]
        # Leniency favours the largest group, which would take in its clique one member a round.
        waiting = (pairs > LARGE) & (total <= pairs)
        if surest_first:
            # Leniency says which groups may merge, but in what order is for the plain mean to say.
            plain = np.minimum(total / pairs, np.where(waiting, SURE, 1.5))
            # The records of a forbidden pair go last, or each would gather half of their cluster.
            barred = np.zeros(count, bool)
            barred[a[total < 0]] = barred[b[total < 0]] = True
            plain[(barred[a] | barred[b]) & (total <= pairs)] /= 1000
            urgency = np.where(mean > MERGE_ABOVE, MERGE_ABOVE + plain / 2, 0)
        else:
            urgency = np.where(waiting, np.minimum(mean, SURE), mean)
        merging = _mutual_best(a, b, urgency, count)
        if len(merging) == 0:
            return Clustering(group, support, merges)
        keep, lose = a[merging], b[merging]
        for members in (size, *by_file):
            members[keep] += members[lose]
        renamed = np.arange(count, dtype=np.int32)
        renamed[lose] = keep
        taken_in = np.full(len(a), -1, np.int32)
        taken_in[merging] = lose
        merges[open_pairs] = taken_in[edge_of]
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
