"""Electre Tri on the raw similarities, as the paper has it. Other pairs play no part in a class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from linkage.arrays import Floats, Mask
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import MATCH, NONMATCH
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks
from linkage.fields.base import Veto

BARRED = -30.0  # The log-odds of a pair that a veto makes a nonmatch.
SQUEEZE = 0.01  # What is left of the differences among log-odds that their class overrules.


def exactly(similarities: Floats) -> Floats:
    """Whole percents without the errors of float32, which would decide ties with lambda."""
    return similarities.astype(float).round(2)


@dataclass(frozen=True)
class Calibration:
    """log-odds = slopes . credibilities + intercept, for a pair that has no rival."""

    slopes: tuple[float, float]
    intercept: float
    lift: float  # What having no rival added to a pair's own log-odds, in the fitted files.


@dataclass(frozen=True)
class TwoStageSorter(Sorter):
    calibration: Calibration = Calibration((0, 0), 0, 0)
    by_hand: bool = False  # The analyst wrote `electre`, so it may want pairs that we would drop.

    weighs_context: ClassVar[bool] = False

    @property
    def vetoes(self) -> tuple[Veto, ...]:
        return tuple(veto for veto in self.weights.vetoes if veto.stated)

    def criteria(self, vectors: Vectors, context: Floats | None = None) -> Floats:
        similarities = vectors.similarities(self.electre.names[: self.field_count])
        return exactly(np.vstack([similarities, *self.veto_similarities(vectors)]).T)

    def wanted(self, vectors: Vectors) -> Mask:
        """The pairs that it would list, but for the vetoes."""
        return self.unvetoed.assign(self.criteria(vectors), self.rule) != NONMATCH

    def log_odds(self, vectors: Vectors) -> Floats:
        return in_chunks(lambda at: self._log_odds(vectors[at]), len(vectors))

    def _log_odds(self, vectors: Vectors) -> Floats:
        """A match is kept above even odds and a nonmatch below, so that entities follow classes."""
        criteria, calibration = self.criteria(vectors), self.calibration
        credibility = self.unvetoed.credibility(criteria)
        classes = self.classes(criteria, self.electre.credibility(criteria))
        log_odds = credibility @ calibration.slopes + calibration.intercept
        squeezed = SQUEEZE * np.tanh(SQUEEZE * log_odds)
        log_odds = np.select(
            [self.highest_class(criteria) == NONMATCH, classes == NONMATCH, classes == MATCH],
            [BARRED, np.minimum(log_odds, squeezed - 0.1), np.maximum(log_odds, squeezed + 0.1)],
            log_odds,
        )
        return (log_odds - calibration.lift).astype(np.float32)
