"""Make the classes agree with one another, and form the entities."""

import numpy as np

from linkage.arrays import Ints, Mask, logit
from linkage.classify.assign import (
    APART,
    BEATEN,
    CONTESTED,
    LOOKALIKE,
    SORTER,
    TOGETHER,
    WEAKENED,
    Scores,
)
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.resolve.one_to_one import repeated

CONVINCING = float(logit(0.9))


def keep_one_to_one(slots: tuple[Ints, Ints], scores: Scores, classes: Ints, reasons: Ints) -> None:
    """Change `classes` and `reasons`, so that no record has two matches in one file."""
    free, sorted_as = reasons == SORTER, classes.copy()

    def change(chosen: Mask, to: int, reason: int) -> None:
        classes[chosen & free], reasons[chosen & free] = to, reason

    if scores.against_rivals is not None:
        for below, to, reason in (
            (0.9, POSSIBLE, WEAKENED),
            (0.1, POSSIBLE, BEATEN),
            (0.01, NONMATCH, BEATEN),
        ):
            change((sorted_as > to) & (scores.against_rivals < below), to, reason)
    # The least probable give way first, which may leave their rivals uncontested.
    steps = (0.01, NONMATCH, BEATEN), (0.9, POSSIBLE, CONTESTED), (2, POSSIBLE, CONTESTED)
    for below, to, reason in steps:
        at, contested = np.flatnonzero(classes == MATCH), np.zeros(len(classes), bool)
        contested[at] = repeated(slots[0][at]) | repeated(slots[1][at])
        if not contested.any():
            break
        change(contested & (scores.probability < below), to, reason)
    # A duplicate within a file loses to its double. It must not vanish among the nonmatches.
    matched = scores.baseline[classes == MATCH]
    typical = np.quantile(matched[:: len(matched) // 10_000 + 1], 0.1) if len(matched) else np.inf
    convincing = (scores.own > CONVINCING) & (scores.baseline > typical)
    change(convincing & (classes == NONMATCH), POSSIBLE, LOOKALIKE)


def keep_within_clusters(together: Mask, classes: Ints, reasons: Ints) -> None:
    """Change `classes` and `reasons`, so that the sorter's matches never span two clusters.

    Its nonmatches never lie within one either, which matters only where it ignores context.
    """
    within = together & (classes == NONMATCH) & (reasons == SORTER)
    classes[within], reasons[within] = POSSIBLE, TOGETHER
    apart = ~together & (classes == MATCH) & (reasons == SORTER)
    classes[apart], reasons[apart] = POSSIBLE, APART
