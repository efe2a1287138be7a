"""Households, linked across two files by the matches between their members."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from linkage.arrays import firsts, pair_keys
from linkage.errors import InputError
from linkage.sort.known import MATCH

if TYPE_CHECKING:
    from linkage.run import Run


def households_table(run: "Run") -> pa.Table:
    """Every record's household. Two files share a number where each is the other's best partner."""
    if run.homes is None:
        raise InputError("Households need two files, and a job whose `household` names fields.")
    records = np.arange(len(run.homes))
    home = np.where(run.homes < 0, -1, 2 * run.homes + (records >= run.roster.bounds[1]))
    matched = run.codes() == MATCH
    a, b = home[run.candidates.left[matched]], home[run.candidates.right[matched]]
    keys, members = np.unique(pair_keys(a, b)[np.minimum(a, b) >= 0], return_counts=True)
    a, b, best = keys >> 32, keys.astype(np.int32), np.zeros((2, len(keys)), bool)
    for side, chosen in zip((a, b), best, strict=True):
        order = np.lexsort((-members, side))
        chosen[order[firsts(side[order])]] = True
    linked = np.arange(home.max(initial=0) + 1)
    linked[b[best.all(axis=0)]] = a[best.all(axis=0)]
    by_row = home[run.roster.records]
    numbers = np.unique(linked[by_row], return_inverse=True)[1] + 1
    table = run.entities_table().drop_columns("entity")
    return table.append_column("household", pa.array(numbers, mask=by_row < 0))
