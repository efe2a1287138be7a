"""Scores that the user brings for some pairs, as one more field."""

import numpy as np

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.compare.vectors import Compare, Vectors, outcomes


def with_scores(compare: Compare, name: str, a: Ints, b: Ints, scores: Floats) -> Compare:
    """A pair that is not listed scores 0."""
    keys = pair_keys(np.minimum(a, b), np.maximum(a, b))
    order = np.argsort(keys)
    keys, graded = keys[order], outcomes(np.append(scores[order], 0))

    def extended(left: Ints, right: Ints) -> Vectors:
        return compare(left, right).with_field(name, graded[find(keys, pair_keys(left, right))])

    return extended
