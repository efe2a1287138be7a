"""Gather versions into groups, by matches alone."""

from dataclasses import replace

import numpy as np

from linkage.arrays import Floats, Ints, firsts, pair_keys, places
from linkage.classify.known import CERTAIN, MATCH, NONMATCH, POSSIBLE
from linkage.spine.comparing import Comparison, Groups
from linkage.spine.links import Links

Pairs = tuple[Ints, Ints]
NO_PAIRS: Pairs = np.empty(0, np.int64), np.empty(0, np.int64)
SURE = 8.0  # Log-odds. Above it, matches merge in random order, so that a clique takes few rounds.


def merge_groups(
    comparison: Comparison, groups: Ints, pairs: Pairs, shifts: Floats, apart: Pairs = NO_PAIRS
) -> tuple[Ints, list[Links]]:
    """Merge the surest groups first, and compare them again as wholes, until no two match.

    So a record with gaps cannot join two twins: once it is with one, the other meets both.
    `pairs` of versions say which groups to compare, each with its prior; CERTAIN forces a merge.
    The pairs that are `apart` never share a group. Returns the new groups, and the links that
    merged them or that are left in doubt.
    """
    found, random = list[Links](), np.random.default_rng(0)
    (left, right), order = pairs, np.argsort(-shifts, kind="stable")
    left, right, shifts = left[order], right[order], shifts[order]
    while True:
        keys, at = np.unique(_keys(groups[left], groups[right]), return_index=True)
        at = at[(groups[left[at]] != groups[right[at]]) & ~np.isin(keys, _keys(*groups[[*apart]]))]
        at.sort()
        left, right, shifts = left[at], right[at], shifts[at]
        a, b, forced = groups[left], groups[right], shifts >= CERTAIN
        compared = comparison.between(Groups.of(comparison.versions, groups), a, b)
        links = Links.sorted_by(comparison.model, compared, shifts)
        links = replace(links, classes=np.where(forced, MATCH, links.classes))
        matches = np.flatnonzero(links.classes == MATCH)
        if len(matches) == 0:
            return groups, [*found, links[links.classes == POSSIBLE]]
        urgency = np.where(forced, shifts, np.minimum(links.log_odds, SURE))[matches]
        matches = matches[np.lexsort((random.random(len(matches)), -urgency))]
        made, guests, hosts = _merges(a[matches], b[matches], np.bincount(groups), groups[[*apart]])
        found.append(links[matches[made][~forced[matches[made]]]])
        renamed = np.arange(groups.max() + 1)
        renamed[guests] = hosts
        groups, wanted = renamed[groups], links.classes != NONMATCH
        left, right, shifts = left[wanted], right[wanted], shifts[wanted]


def _merges(a: Ints, b: Ints, sizes: Ints, parted: Ints) -> tuple[Ints, Ints, Ints]:
    """Which of these matches, given best first, to make at once; and who joins whom.

    Two groups merge if each is the other's best. The larger may also take in, up to its own size,
    others whose best it is, or a large entity would need a round for each of its records.
    """
    rank, best = np.arange(len(a)), np.full(len(sizes), len(a))
    np.minimum.at(best, a, rank)
    np.minimum.at(best, b, rank)
    guests, hosts = np.where(sizes[a] > sizes[b], (b, a), (a, b))
    mutual = (best[a] == rank) & (best[b] == rank)
    others = (best[guests] == rank) & np.isin(hosts, hosts[mutual])
    at = np.flatnonzero(mutual | (others & ~np.isin(guests, parted)))
    at = at[np.argsort(hosts[at], kind="stable")]
    at = at[places(hosts[at]) < sizes[hosts[at]]]
    return at, guests[at], hosts[at]


def neighbours(owners: Ints, labels: Ints, reach: int) -> Pairs:
    """Pair each owner with the next few that have its label. Small blocks give all their pairs."""
    order = np.lexsort((owners, labels))
    owners, labels = owners[order], np.cumsum(firsts(labels[order]))
    at, left, right = np.arange(len(owners)), [NO_PAIRS[0]], [NO_PAIRS[1]]
    for step in range(1, reach + 1):
        at = at[at + step < len(owners)]
        at = at[labels[at] == labels[at + step]]
        left.append(owners[at])
        right.append(owners[at + step])
    return np.concatenate(left), np.concatenate(right)


def _keys(a: Ints, b: Ints) -> Ints:
    return pair_keys(np.minimum(a, b), np.maximum(a, b))
