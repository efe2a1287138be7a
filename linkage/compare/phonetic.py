"""Comparators for how names sound in English."""

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.block.keys import FORMS
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register


@register("soundex")
def soundex(column: Column) -> Scorer:
    """1 if the Soundex codes are equal, else 0."""
    sounds = Column.of(FORMS["soundex"](column.values)).codes
    return lambda left, right: (sounds[left] == sounds[right]).astype(np.float32)


@register("soundex_difference")
def soundex_difference(column: Column) -> Scorer:
    """The share of the four places in which the Soundex codes agree."""
    sounds = np.array(FORMS["soundex"](column.values).to_pylist(), "U4")
    places = sounds.view(np.uint32).reshape(-1, 4)

    def score(left: Ints, right: Ints) -> Floats:
        a, b = places.take(left, axis=0), places.take(right, axis=0)
        # A short name in another script is its own code, and leaves places empty.
        return ((a == b) & (a > 0)).sum(axis=1) / ((a | b) > 0).sum(axis=1)

    return score
