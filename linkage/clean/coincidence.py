"""How often records agree, counted without making their pairs."""

import numpy as np

from linkage.arrays import Floats, Ints, firsts, pair_keys
from linkage.clean.column import Column

SAMPLE = 20_000  # Records.
MIXER = np.uint64(0x9E3779B97F4A7C15)


def collision(column: Column) -> float:
    """The chance that two records with values agree."""
    counts = column.counts.astype(float)
    return float(counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1))


def whole_blocks(column: Column) -> Ints:
    """Sample values, not records, or hardly any two relatives would both be drawn."""
    every = len(column.codes) // SAMPLE + 1
    return np.flatnonzero(column.spread(column.hashes % np.uint64(every) == 0, False))


def joint_keys(columns: list[Ints]) -> Ints:
    """One number for each record, equal where all the columns are."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        keys *= MIXER
        np.add(keys, codes, out=keys, dtype=np.uint64, casting="unsafe")
    return keys


def agreeing(columns: list[Ints]) -> float:
    """How many pairs of records agree on every column."""
    keys = np.sort(joint_keys(columns)[np.min(columns, axis=0) >= 0])
    sizes = np.diff(np.flatnonzero(firsts(keys)), append=len(keys))
    return float(sizes @ (sizes - 1) / 2)


def agreeing_apart(differing: Ints, *columns: Ints) -> float:
    """How many pairs agree on the columns, and have different values in `differing`."""
    return agreeing([*columns, np.minimum(differing, 0)]) - agreeing([*columns, differing])


def commonest_share(groups: Ints, codes: Ints) -> tuple[Floats, Ints]:
    """For each group, the share of its known codes that its commonest has, and how many differ."""
    keys, counts = np.unique(pair_keys(groups, codes)[codes >= 0], return_counts=True)
    size, most = groups.max(initial=-1) + 1, np.zeros(groups.max(initial=-1) + 1)
    np.maximum.at(most, keys >> 32, counts)
    known = np.bincount(keys >> 32, counts, size)
    return most / np.maximum(known, 1), np.bincount(keys >> 32, minlength=size)
