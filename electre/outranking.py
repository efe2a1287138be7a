"""The arithmetic of outranking, on one block of alternatives at a time."""

from dataclasses import dataclass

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
    np.fmax(height, 0, out=height)
    return np.minimum(height, 1, out=height)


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
        for h, j in np.ndindex(self.opposed.shape):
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
        for h in np.flatnonzero(~np.isnan(self.vetoed).all(axis=1)):
            dissent = 1 - result[h]
            # No discordance exceeds a concordance of 1: there, 0 / 0 and x / 0 both leave it whole.
            dissent *= dissent > TOLERANCE
            for j in np.flatnonzero(~np.isnan(self.vetoed[h])):
                with np.errstate(divide="ignore", invalid="ignore"):
                    result[h] *= np.fmin(self._consent(block, h, j) / dissent, 1)
        return result

    def _consent(self, block: Array, h: int, j: int) -> Array:
        """One minus the discordance."""
        consent = ramp(block[j], self.vetoed[h, j], self.opposed[h, j])
        consent += np.isnan(block[j])
        return consent
