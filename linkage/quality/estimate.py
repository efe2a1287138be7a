"""Precision and recall from the verdicts on a sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints, Mask
from linkage.quality.intervals import TAIL, Tally
from linkage.quality.strata import CLASS_OF, LEAST_SIZE, Frame, error_chance
from linkage.sort.known import MATCH, NONMATCH, POSSIBLE

UNSURE = POSSIBLE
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
        matches = np.count_nonzero(matched if within is None else matched & within)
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
        errors = reviewed * error_chance(trust=0.7)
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
    sizes: Ints, matches: int, reviewed: Ints, errors: Floats, unsure: Floats
) -> dict[str, Rate | None]:
    def tallies(hits: Floats) -> list[Tally]:
        strata = [(kind == CLASS_OF) & (sizes > 0) for kind in (NONMATCH, POSSIBLE, MATCH)]
        return [
            Tally(sizes[at], reviewed[at], hits[at], error_chance()[at], seed)
            for seed, at in enumerate(strata)
        ]

    def measures(totals: list[Any], quantile: float = 0.5) -> Floats:
        missed, possible, false = np.array(totals, float).reshape(len(totals), -1)
        right = np.maximum(matches - false, 0)
        links = right + possible + missed
        with np.errstate(invalid="ignore"):
            shares = np.array([right / matches, right / links, (right + possible) / links])
        # With no link at all, a share could be anything.
        return np.quantile(np.nan_to_num(shares, nan=round(quantile)), quantile, axis=1)

    best, middle, worst = (tallies(errors + part * unsure) for part in (0, 0.5, 1))
    estimate, *ends = (measures([t.total for t in case]) for case in (middle, worst, best))
    low = np.minimum(measures([tally.most() for tally in worst], TAIL), ends[0])
    high = np.maximum(measures([tally.least() for tally in best], 1 - TAIL), ends[1])
    floor = np.minimum(measures([tally.most(trust_scores=False) for tally in worst], TAIL), low)
    any_link = matches or middle[NONMATCH].total + middle[POSSIBLE].total
    defined = {"precision": matches, "recall": any_link, "recall_after_review": any_link}
    columns = np.column_stack([estimate, low, high, *ends, floor]).tolist()
    keys = "estimate", "low", "high", "unsure_low", "unsure_high", "floor"
    return {
        name: dict(zip(keys, values, strict=True)) if defined[name] else None
        for name, values in zip(defined, columns, strict=True)
    }
