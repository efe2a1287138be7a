"""Array types and the few array idioms that every stage uses."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Concatenate `range(start, start + count)` for each start and count.

    >>> ranges(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def firsts(ordered: NDArray) -> Mask:
    """Mark the first of each run of equal values."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def places(ordered: Ints) -> Ints:
    """Each value's place in its run of equal values, from 0."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def pair_keys(left: Ints, right: Ints) -> Ints:
    """One integer for each pair, which sorts by left and then by right."""
    return left.astype(np.int64) << 32 | right


def find(ordered: Ints, wanted: Ints) -> Ints:
    """The position of each wanted value in a sorted array, or -1."""
    at = np.searchsorted(ordered, wanted)
    return np.where(np.append(ordered, -1)[at] == wanted, at, -1)


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(log_odds, -80, 80)))


def logit(probability: Floats | float) -> Floats:
    probability = np.clip(probability, 1e-12, 1 - 1e-12, dtype=float)
    return np.log(probability / (1 - probability))
