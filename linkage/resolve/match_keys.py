"""Exact keys that the user trusts to settle matches."""

from math import comb

import numpy as np

from linkage.block.index import build_index, merged_pairs, refuse_too_many
from linkage.block.keys import make_key
from linkage.classify.known import MATCH, Known
from linkage.clean.records import Records
from linkage.job import Pass
from linkage.resolve.one_to_one import repeated


def with_match_keys(known: Known, records: Records, keys: list[list[str]], unique: bool) -> Known:
    """Each key in turn links the records that agree on it: if `unique`, free ones, one a file."""
    files = len(records.bounds) - 1
    for names in keys:
        free = np.arange(len(records), dtype=np.int32)
        if unique:
            free = np.setdiff1d(free, np.concatenate(known.pairs(MATCH)))
        made = [make_key(records, name) for name in names]
        most = comb(files, 2) if unique else None
        index = build_index(records.take(free), made, most).renumbered(free)
        refuse_too_many([Pass(keys=names)], [index], 50 * len(records))
        left, right, _ = merged_pairs([index], 0, len(records))
        if unique:
            ours, theirs = records.file_of(left), records.file_of(right)
            alone = ~repeated(left * np.int64(files) + theirs)
            alone &= ~repeated(right * np.int64(files) + ours)
            left, right = left[alone], right[alone]
        known = known.adding(left, right, MATCH, f"match key {' + '.join(names)}")
    return known
