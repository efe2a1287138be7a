"""Exact keys that the user trusts to settle matches."""

from math import comb

import numpy as np

from linkage.arrays import pair_keys
from linkage.block.index import build_index, merged_pairs, refuse_too_many
from linkage.block.keys import make_key
from linkage.classify.known import MATCH, Known
from linkage.clean.records import Records
from linkage.job import Pass
from linkage.mode import Mode
from linkage.resolve.one_to_one import repeated


def with_match_keys(known: Known, records: Records, keys: list[list[str]], mode: Mode) -> Known:
    """Each key in turn links the records that agree on it, where the mode leaves them room."""
    files, unique = len(mode.repeats), not any(mode.repeats)
    for names in keys:
        free = np.arange(len(records), dtype=np.int32)
        if unique:
            free = np.setdiff1d(free, np.concatenate(known.pairs(MATCH)))
        made = [make_key(records, name) for name in names]
        most = comb(files, 2) if unique else None
        index = build_index(records.take(free), made, most).renumbered(free)
        refuse_too_many([Pass(keys=names)], [index], 50 * len(records))
        left, right, _ = merged_pairs([index], 0, len(records))
        pairs = np.hstack([[left, right], known.pairs(MATCH)])
        # A pair that is known already must not count as its own rival.
        _, first = np.unique(pair_keys(*pairs), return_index=True)
        pairs = pairs[:, first]
        slots = mode.slots(pairs, records.file_of(pairs[::-1]), len(records))
        left, right = pairs[:, ~repeated(slots.ravel()).reshape(2, -1).any(axis=0)]
        known = known.adding(left, right, MATCH, f"match key {' + '.join(names)}")
    return known
