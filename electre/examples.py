"""Training examples, checked and put in a form that does not depend on their order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from electre.checks import Array, alternatives, numbers
from electre.model import Model

MAX_CLASSES = 1000  # Larger numbers are ids or amounts given by mistake.


class Examples(NamedTuple):
    X: Array
    y: Array
    weight: Array

    def balanced(self) -> "Examples":
        """The same examples with equal total weight in every class."""
        return self._replace(weight=self.weight / np.bincount(self.y, self.weight)[self.y])

    def conditions(self, profile_count: int) -> tuple[Array, Array, Array]:
        """The row, profile and side of each example against each profile next to its class.

        At side +1 the example must outrank the profile, and at -1 it must not.
        """
        offset = self.y[:, None] - np.arange(profile_count)
        row, profile = np.nonzero((offset == 0) | (offset == 1))
        return row, profile, 2.0 * offset[row, profile] - 1


def examples(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, model: Model | None = None
) -> Examples:
    """The distinct examples of positive weight, each with the total weight of its copies."""
    X = alternatives(X, len(model.names) if model else None)
    y = numbers("y", y)
    weight = numbers("sample_weight", np.ones(len(X)) if sample_weight is None else sample_weight)
    for name, values in (("y", y), ("sample_weight", weight)):
        if values.shape != (len(X),):
            raise ValueError(f"{name} must have shape ({len(X)},) to match X; got {values.shape}")
        if not (np.isfinite(values) & (values >= 0)).all():
            raise ValueError(f"{name} must be finite and at least 0")
    if (y % 1).any() or (y >= MAX_CLASSES).any():
        raise ValueError(
            f"y must hold class numbers from 0, the worst, to {MAX_CLASSES - 1} at most"
        )
    if np.isinf(X).any():
        raise ValueError("X must not hold infinite values; use NaN for an unknown value")
    if model and (y > len(model.profiles)).any():
        raise ValueError(f"y must be at most the model's best class, {len(model.profiles)}")
    if len(X) and not weight.any():
        raise ValueError("sample_weight must not be all zero")

    y = y.astype(np.intp)
    _, copies = np.unique(_fingerprints(X, y), return_inverse=True)
    weight = np.bincount(copies, weight)
    rows = np.empty(len(weight), dtype=np.intp)
    rows[copies] = np.arange(len(X))
    rows, weight = rows[weight > 0], weight[weight > 0]
    if not len(rows) or np.ptp(y[rows]) == 0:
        raise ValueError("y must have examples of at least two classes; got one class or none")
    return Examples(np.stack([column[rows] for column in X.T]).T, y[rows], weight)


def _fingerprints(X: Array, y: Array) -> Array:
    """A 64-bit hash of each example: sorting these is far quicker than sorting rows."""
    state = y.astype(np.uint64)
    for column in X.T:
        for _ in range(2):
            state *= np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(32)
        state += column.astype(float).view(np.uint64)
    return state
