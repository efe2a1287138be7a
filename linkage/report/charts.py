"""The geometry of the report's histograms. Importing matplotlib would double a small run's time."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.classify.known import CLASSES

BINS = 60


@dataclass(frozen=True)
class Histogram:
    """Pairs by score and class, on a log scale. Positions are percentages of the plot."""

    low: float
    high: float
    counts: Ints  # classes x bins

    @classmethod
    def of(cls, scores: Floats, classes: Ints, thresholds: list[float]) -> "Histogram":
        low, high = (
            float(scores.min(initial=min(thresholds))),
            float(scores.max(initial=max(thresholds))),
        )
        margin = (high - low) / 50 or 1
        low, high = low - margin, high + margin
        bins = ((scores - low) * (BINS / (high - low))).astype(np.int16).clip(0, BINS - 1)
        counts = np.bincount(classes.astype(np.int16) * BINS + bins, minlength=len(CLASSES) * BINS)
        return cls(low, high, counts.reshape(-1, BINS))

    def x(self, score: float) -> float:
        return round(100 * (score - self.low) / (self.high - self.low), 2)

    def height(self, count: int) -> float:
        return round(100 * float(np.log(2 * count) / np.log(4 * self.counts.max(initial=1))), 2)

    @property
    def bars(self) -> list[tuple[str, float, int]]:
        """Class, position and count. Tall bars come first, so that they hide no short one."""
        bars = [
            (CLASSES[kind], round(100 * at / BINS, 2), int(self.counts[kind, at]))
            for kind, at in np.argwhere(self.counts).tolist()
        ]
        return sorted(bars, key=lambda bar: -bar[2])

    @property
    def score_ticks(self) -> list[float]:
        rough = (self.high - self.low) / 8
        step = next(s for s in 10 ** np.floor(np.log10(rough)) * np.r_[1, 2, 5, 10] if s >= rough)
        return (np.arange(np.ceil(self.low / step), self.high / step) * step + 0).tolist()

    @property
    def count_ticks(self) -> list[int]:
        return [10**power for power in range(len(str(self.counts.max())))]
