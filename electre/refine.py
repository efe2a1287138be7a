"""The optional third stage: all parameters together, by L-BFGS-B on the logistic loss."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Bounds, Constraints
from electre.checks import Array
from electre.descent import minimize
from electre.examples import examples
from electre.likelihood import Likelihood, Parameters, sigmoid
from electre.model import Model

FIRST_SLOPE = 15.0
LEAST_WIDTH = 0.02  # Of a ramp, in standard deviations: a step has no gradient.
LEAST_STRENGTH = 1e-6


class Fit(NamedTuple):
    """A model, with P(x outranks a profile) = sigmoid(slope * (credibility - lambda))."""

    model: Model
    slope: float

    def probability(self, credibility: ArrayLike) -> Array:
        """The probability of outranking a profile, given the credibility of doing so."""
        return sigmoid(self.slope * (np.asarray(credibility) - self.model.cutting_level))


def refine(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    bounds: Constraints | None = None,
    slope: float | None = None,
    max_iter: int = 60,
    penalty: float = 0.01,
) -> Fit:
    """Improve `model`, and fit the slope that turns its credibilities into probabilities.

    Pass an earlier fit's model and `slope` to carry on from it; without `slope`, narrow ramps are
    widened first. Sample weights count as numbers of examples, and classes are not balanced.
    `penalty` / 2 times the sum of (slope * weight) ** 2 keeps separable examples finite.
    If X has NaN, the result has a `missing` concordance for every criterion.
    """
    for name, value in (("slope", slope), ("max_iter", max_iter), ("penalty", penalty)):
        if value is not None and not 0 < value < np.inf:
            raise ValueError(f"{name} must be positive; got {value!r}")
    data = examples(X, y, sample_weight, model)
    limits = Bounds.of(model, bounds)
    likelihood = Likelihood(data, model.signs, limits.vetoes)
    space = SearchSpace(limits, likelihood.spread, penalty / data.weight.sum())

    def objective(point: Array) -> tuple[float, Array]:
        loss, gradient = likelihood(space.parameters(point))
        return space.pull_back(point, loss, gradient)

    start = space.point(_start(model, slope, likelihood, limits))
    options = {"maxiter": max_iter, "maxfun": 2 * max_iter, "ftol": 1e-8, "gtol": 1e-7}
    result = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=space.box, options=options
    )
    best = space.parameters(result.x)

    missing: Array | None = best.missing
    if model.missing is None:
        # Where no example was missing, earning lambda is the same as dropping out.
        seen = likelihood.unknown.any(axis=1)
        missing = limits.missing.clip(np.where(seen, best.missing, best.cutting_level))
        if not seen.any() and "missing" not in (bounds or {}):
            missing = None
    refined = replace(
        model,
        profiles=best.profiles * model.signs,
        q=best.q,
        p=best.p,
        v=np.where(limits.vetoes, best.v, np.nan),
        weights=best.weights,
        cutting_level=float(best.cutting_level),
        missing=missing,
    )
    return Fit(refined, float(best.slope))


def _start(model: Model, slope: float | None, data: Likelihood, limits: Bounds) -> Parameters:
    profiles, p, weights = model.profiles * model.signs, model.p, model.weights
    if slope is None:
        # Only examples on a ramp pull at it, and only if its criterion has some weight.
        top = np.minimum(profiles - model.q + data.spread / 2, data.highest)
        foot = np.maximum(profiles - model.p - data.spread / 2, data.lowest)
        profiles = limits.profiles.clip(np.maximum(top + model.q, profiles))
        p = np.maximum(profiles - foot, model.q)
        weights = 0.8 * weights + 0.2 / len(weights)
    v = np.where(np.isnan(model.v), p + data.spread, model.v)
    level = np.array(model.cutting_level)
    missing = np.full(len(weights), level) if model.missing is None else model.missing
    return Parameters(
        profiles, model.q, p, v, weights, missing, level, np.array(slope or FIRST_SLOPE)
    )


class SearchSpace:
    """A box of well-scaled coordinates, every point of which is a valid model within the bounds.

    The coordinates are the profiles in any order, q, p - q, v - p, each criterion's strength
    (slope * weight), the missing concordances and lambda.
    """

    def __init__(self, limits: Bounds, spread: Array, penalty: float) -> None:
        self.limits, self.penalty = limits, penalty
        self.shapes = [limits.q.low.shape] * 4 + [spread.shape] * 2 + [()]
        self.cuts = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes])[:-1]
        self.units = self._join(*[spread / 2] * 4, 1, 0.5, 1 / FIRST_SLOPE)
        width, strength = (LEAST_WIDTH * spread, np.inf), (LEAST_STRENGTH, np.inf)
        ranges = limits.profiles, limits.q, width, width, strength, limits.missing
        low, high = zip(*ranges, limits.cutting_level, strict=True)
        self.low, self.high = self._join(*low), self._join(*high)
        self.box = np.column_stack([self.low, self.high]) / self.units[:, None]

    def _join(self, *parts: ArrayLike) -> Array:
        pairs = zip(parts, self.shapes, strict=True)
        return np.concatenate([np.full(shape, part).ravel() for part, shape in pairs])

    def _split(self, point: Array) -> list[Array]:
        parts = np.split(np.clip(point * self.units, self.low, self.high), self.cuts)
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def point(self, at: Parameters) -> Array:
        q, p, v = self.limits.q.clip(at.q), self.limits.p.clip(at.p), self.limits.v.clip(at.v)
        strengths = at.slope * at.weights
        flat = self._join(at.profiles, q, p - q, v - p, strengths, at.missing, at.cutting_level)
        return np.clip(flat, self.low, self.high) / self.units

    def parameters(self, point: Array) -> Parameters:
        profiles, q, width, reach, strengths, missing, level = self._split(point)
        p = self.limits.p.clip(q + width)
        v = self.limits.v.clip(p + reach)
        weights = self.limits.shares(strengths)
        return Parameters(
            np.sort(profiles, axis=0), q, p, v, weights, missing, level, strengths.sum()
        )

    def pull_back(self, point: Array, loss: float, by: Parameters) -> tuple[float, Array]:
        """The penalised loss and its gradient by `point`, from the gradient by the parameters."""
        profiles, q, width, reach, strengths, _, _ = self._split(point)
        at = self.parameters(point)
        by_profiles = np.empty_like(profiles)
        np.put_along_axis(by_profiles, profiles.argsort(axis=0, kind="stable"), by.profiles, axis=0)
        by_reach = by.v * self.limits.v.leaves_free(at.p + reach)
        by_width = (by.p + by_reach) * self.limits.p.leaves_free(q + width)
        by_strengths = by.slope + self.penalty * strengths
        # Weights that are not held at a bound share what the others leave.
        low, high = self.limits.weights
        free = (low < at.weights) & (at.weights < high)
        if free.any():
            mean = np.average(by.weights[free], weights=at.weights[free])
            by_strengths += free * (by.weights - mean) * at.weights / strengths
        gradient = self._join(
            by_profiles,
            by.q + by_width,
            by_width,
            by_reach,
            by_strengths,
            by.missing,
            by.cutting_level,
        )
        return loss + self.penalty * (strengths @ strengths) / 2, gradient * self.units
