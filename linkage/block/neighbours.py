"""Pair the records that share a likely partner, so that a group is seen whole."""

import numpy as np

from linkage.arrays import Ints, firsts, pair_keys, ranges
from linkage.block.index import Index

MOST_PARTNERS = 100  # A record with more is a hub, and vouches for none of them.


def shared_partner_index(left: Ints, right: Ints) -> Index:
    """
    >>> index = shared_partner_index(np.array([0, 1]), np.array([1, 2]))
    >>> [side.tolist() for side in index.pairs(0, 3)]
    [[0], [2]]
    """
    ends = np.sort(pair_keys(np.append(left, right), np.append(right, left)))
    starts = np.flatnonzero(firsts(ends >> 32))
    sizes = np.diff(starts, append=len(ends))
    starts, sizes = starts[sizes <= MOST_PARTNERS], sizes[sizes <= MOST_PARTNERS]
    at, partners = ranges(starts, sizes), ends.astype(np.int32)
    later = np.repeat(starts + sizes, sizes) - at - 1
    at, later = at[later > 0], later[later > 0]
    order = np.argsort(partners[at], kind="stable")
    return Index(partners[at[order]], at[order] + 1, later[order], partners)
