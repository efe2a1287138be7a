"""Precision and recall from the verdicts on a sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints, Mask, sigmoid
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.quality.intervals import TAIL, Tally
from linkage.quality.strata import CLASS_OF, ERROR_CHANCE, ERROR_ODDS, LEAST_SIZE, Frame
from linkage.review.verdicts import UNSURE

Rate = dict[str, Any]  # estimate, low, high, the range for the unsure, and a floor.


@dataclass(frozen=True)
class Reviewed:
    frame: Frame
    at: Ints  # Positions in the frame.
    verdicts: Ints

    def rates(self, within: Mask | None = None) -> dict[str, Rate | None]:
        """Precision and recall, of all the frame's pairs or of those `within` a subgroup.

        An unsure verdict counts as half an error in the estimate, as one in the lower limits,
        and as none in the upper.
        """
        classes, strata = self.frame.classes[self.at], self.frame.strata[self.at]
        matched = self.frame.classes == MATCH
        matches = int(np.count_nonzero(matched if within is None else matched & within))
        counted = True if within is None else within[self.at]
        wrong = self.verdicts == np.where(classes == MATCH, NONMATCH, MATCH)
        reviewed, errors, unsure = (
            np.bincount(strata, weights, len(CLASS_OF))
            for weights in (None, wrong & counted, (self.verdicts == UNSURE) & counted)
        )
        return _rates(self.frame.sizes, matches, reviewed, errors, unsure)


def size_for(frame: Frame, margin: float) -> int:
    """The sample whose intervals should reach no further than `margin` from the estimates."""
    size, matches = LEAST_SIZE, int(frame.sizes[CLASS_OF == MATCH].sum())
    while size < len(frame.strata):
        reviewed = frame.allocate(size)
        errors = reviewed * sigmoid(0.7 * ERROR_ODDS)  # A little more than the model expects.
        rates = _rates(frame.sizes, matches, reviewed, errors, 0 * errors)
        reaches = (
            abs(rate[end] - rate["estimate"])
            for rate in rates.values()
            if rate
            for end in ("low", "high")
        )
        if max(reaches, default=0) <= margin:
            break
        size = int(round(size * 1.15, -1))
    return size


def _rates(
    sizes: Ints, matches: int, reviewed: Ints, errors: np.ndarray, unsure: np.ndarray
) -> dict[str, Rate | None]:
    def tallies(hits: Floats) -> list[Tally]:
        strata = [(kind == CLASS_OF) & (sizes > 0) for kind in (NONMATCH, POSSIBLE, MATCH)]
        return [
            Tally(sizes[at], reviewed[at], hits[at], ERROR_CHANCE[at], seed)
            for seed, at in enumerate(strata)
        ]

    def measures(totals: list[Any], resolved: Any, quantile: float = 0.5) -> Floats:
        missed, possible, false = totals
        right = np.maximum(matches - np.atleast_1d(false), 0)
        parts = np.array([right, right, right + resolved])
        with np.errstate(invalid="ignore"):
            shares = parts / (
                parts + np.broadcast_arrays(matches - right, possible + missed, missed)
            )
        # With no link at all, a share could be anything.
        return np.quantile(np.nan_to_num(shares, nan=round(quantile)), quantile, axis=1)

    # Links among the possibles lower recall now, but raise it once they are resolved.
    best, middle, worst = (tallies(errors + part * unsure) for part in (0, 0.5, 1))
    estimate, *ends = (
        measures([tally.total for tally in case], opposite[POSSIBLE].total)
        for case, opposite in ((middle, middle), (worst, best), (best, worst))
    )
    most, least = [tally.most() for tally in worst], [tally.least() for tally in best]
    low = np.minimum(measures(most, least[POSSIBLE], TAIL), ends[0])
    high = np.maximum(measures(least, most[POSSIBLE], 1 - TAIL), ends[1])
    untrusting = [tally.most(trust_scores=False) for tally in worst]
    floor = np.minimum(measures(untrusting, least[POSSIBLE], TAIL), low)
    any_link = matches or middle[NONMATCH].total + middle[POSSIBLE].total
    defined = {"precision": matches, "recall": any_link, "recall_after_review": any_link}
    columns = np.column_stack([estimate, low, high, *ends, floor]).tolist()
    keys = "estimate", "low", "high", "unsure_low", "unsure_high", "floor"
    return {
        name: dict(zip(keys, values, strict=True)) if defined[name] else None
        for name, values in zip(defined, columns, strict=True)
    }
