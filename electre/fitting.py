"""The stages of fitting, in order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Constraints
from electre.examples import Examples, examples
from electre.likelihood import sigmoid
from electre.model import Model
from electre.profiles import fit_profiles
from electre.refine import Fit
from electre.refine import refine as refine_model
from electre.weights import fit_weights

SLOPE_PENALTY = 0.001  # Keeps the slope finite on separable examples.


def fit(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    directions: Sequence[str] | None = None,
    bounds: Constraints | None = None,
    balance: bool = True,
    refine: bool = False,
) -> Fit:
    """Learn a model from examples of classes 0 (the worst), 1, ..., within the analyst's `bounds`.

    The two linear programs run first, on balanced classes if `balance`, then `refine` if asked.

    >>> model, slope = fit([[1, 5], [2, 4], [6, 9], [9, 8]], [0, 0, 1, 1])
    >>> model.assign([[0, 3], [7, 7]]).tolist()
    [0, 1]
    """
    data = examples(X, y, sample_weight)
    model = fit_profiles(*data, names=names, directions=directions, bounds=bounds, balance=balance)
    model = fit_weights(model, *data, bounds=bounds, balance=balance)
    return refine_model(model, *data, bounds=bounds) if refine else Fit(model, _slope(model, data))


def _slope(model: Model, data: Examples) -> float:
    """The most likely slope for a model that stays as it is."""
    from scipy.optimize import brentq

    distance = model.credibility(data.X) - model.cutting_level
    above = data.y[:, None] > np.arange(len(model.profiles))
    pull = distance * data.weight[:, None]

    def derivative(slope: float) -> float:
        return np.sum(pull * (sigmoid(slope * distance) - above)) + SLOPE_PENALTY * slope

    least, most = 1e-3, 1 + np.abs(pull).sum() / SLOPE_PENALTY
    return least if derivative(least) >= 0 else brentq(derivative, least, most, rtol=1e-8)
