"""The arithmetic of outranking, on one block of alternatives at a time."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from electre.checks import Array

TOLERANCE = 1e-9  # Rounding must not decide a tie.


def ramp(values: Array, zero: float, one: float) -> Array:
    """0 up to `zero`, 1 from `one`, and linear between. NaN gives 0.

    >>> ramp(np.array([0, 1.5, 2, np.nan]), 1, 2).tolist()
    [0.0, 0.5, 1.0, 0.0]
    """
    if one - zero <= TOLERANCE:
        return (values >= one - TOLERANCE).astype(float)
    height = values - zero
    height *= 1 / (one - zero)
    height.clip(0, 1, out=height)
    return np.fmax(height, 0, out=height) if np.isnan(height).any() else height


def highest_from(credibility: Array) -> Array:
    """The best credibility at or above each profile: the pessimistic rule passes it on that."""
    return np.maximum.accumulate(credibility[:, ::-1], axis=1)[:, ::-1]


@dataclass(frozen=True)
class Outranking:
    """One direction of comparison with the profiles, with every criterion turned into a gain.

    Blocks are float64 and shaped (criteria, n); results have alternatives on the last axis too.
    """

    signs: Array
    weights: Array
    missing: Array | None
    indifferent: Array  # profile - q, shaped (profiles, criteria)
    opposed: Array  # profile - p
    vetoed: Array  # profile - v, or NaN

    def block(self, X: Array) -> Array:
        return np.multiply(X.T, self.signs[:, None], order="C")

    def partial_concordance(self, block: Array) -> Array:
        result = np.empty((*self.opposed.shape, block.shape[1]))
        for h, j in product(*map(range, self.opposed.shape)):
            result[h, j] = ramp(block[j], self.opposed[h, j], self.indifferent[h, j])
        unknown = np.nan if self.missing is None else self.missing[:, None]
        return np.where(np.isnan(block), unknown, result)

    def concordance(self, block: Array) -> Array:
        total = np.zeros((len(self.opposed), block.shape[1]))
        dropped = np.zeros(block.shape[1])
        for j in np.flatnonzero(self.weights):
            for h, row in enumerate(total):
                partial = ramp(block[j], self.opposed[h, j], self.indifferent[h, j])
                partial *= self.weights[j]
                row += partial
            unknown = np.isnan(block[j])
            if not unknown.any():
                continue
            if self.missing is None:
                dropped += unknown * self.weights[j]
            else:
                total += unknown * (self.weights[j] * self.missing[j])
        if dropped.any():
            total /= np.maximum(1 - dropped, TOLERANCE)
        return np.minimum(total, 1, out=total)

    def discordance(self, block: Array) -> Array:
        result = np.zeros((*self.opposed.shape, block.shape[1]))
        for h, j in np.argwhere(~np.isnan(self.vetoed)):
            result[h, j] = 1 - self._consent(block, h, j)
        return result

    def credibility(self, block: Array) -> Array:
        result = self.concordance(block)
        for h in np.flatnonzero(~np.isnan(self.vetoed).all(axis=1)).tolist():
            dissent = 1 - result[h]
            # No discordance exceeds a concordance of 1, so there every factor must come out as 1.
            whole = dissent <= TOLERANCE
            scale = 1 / np.maximum(dissent, TOLERANCE, out=dissent)
            factors = np.ones(len(scale))
            for j in np.flatnonzero(~np.isnan(self.vetoed[h])).tolist():
                factor = self._consent(block, h, j)
                factor *= scale
                factors *= factor.clip(0, 1, out=factor)
            result[h] *= np.maximum(factors, whole, out=factors)
        return result

    def _consent(self, block: Array, h: int, j: int) -> Array:
        """One minus the discordance."""
        consent = ramp(block[j], self.vetoed[h, j], self.opposed[h, j])
        if (unknown := np.isnan(block[j])).any():
            consent += unknown
        return consent
