"""Stage one: profiles from De Leone and Minnetti's linear program, and thresholds from its errors.

The program minimises, on each criterion, the total distance by which examples lie outside their
class's two profiles. That total is a convex piecewise linear function of each profile, so it takes
one variable per gap between distinct values in place of one variable and two rows per example.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Bounds, Constraints
from electre.checks import Array
from electre.examples import examples
from electre.model import Model
from electre.outranking import TOLERANCE
from electre.programs import COST_SCALE, CutError, solve

if TYPE_CHECKING:
    import pulp

TIE_STEP = 1e-6  # Relative to a criterion's magnitude; large enough to survive float32.


class Tally(NamedTuple):
    """One criterion's sorted distinct values, and the weight that each class has on each."""

    values: Array
    weights: Array


def fit_profiles(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    directions: Sequence[str] | None = None,
    bounds: Constraints | None = None,
    balance: bool = True,
    epsilon: float = 0.0,
    max_values: int | None = 48,
    solver: "pulp.LpSolver | None" = None,
) -> Model:
    """A model with fitted profiles, q, p and any vetoes that `bounds` asks for, and equal weights.

    `y` holds classes from 0, the worst. `balance` gives each class the same total weight.
    `epsilon` is the least distance between profiles. A criterion with more than `max_values`
    distinct values is thinned, which matters only where its profiles press on each other;
    None never thins.

    >>> fit_profiles([[1], [2], [6], [9]], [0, 0, 1, 1]).profiles.tolist()
    [[4.0]]
    """
    if not 0 <= epsilon < np.inf:
        raise ValueError(f"epsilon must be finite and at least 0; got {epsilon!r}")
    if max_values is not None and max_values < 2:
        raise ValueError(f"max_values must be at least 2, or None; got {max_values!r}")
    data = examples(X, y, sample_weight)
    data = data.balanced() if balance else data
    shape = (data.y.max(), data.X.shape[1])
    model = Model(np.zeros(shape), 1, directions=directions, names=names)
    limits = Bounds.of(model, bounds)
    share = data.weight / data.weight.sum()
    tallies = [
        _tally(x * sign, data.y, share) for x, sign in zip(data.X.T, model.signs, strict=True)
    ]

    profiles = _solve_profiles(tallies, limits, epsilon, max_values, solver)
    thresholds = np.empty((3, *shape))
    for h, j in product(*map(range, shape)):
        values, weights = tallies[j]
        below, above = _first_with_examples(weights[h::-1]), _first_with_examples(weights[h + 1 :])
        profiles[h, j] = _off_ties(profiles[h, j], values, below, above)
        thresholds[:, h, j] = _thresholds(profiles[h, j] - values, below, above)
    q = limits.q.clip(np.minimum(thresholds[0], limits.p.high / 2))
    p = limits.p.clip(np.maximum(thresholds[1], q))
    v = limits.v.clip(np.maximum(thresholds[2], p))
    return replace(
        model,
        profiles=limits.profiles.clip(np.maximum.accumulate(profiles)) * model.signs,
        q=q,
        p=p,
        v=np.where(limits.vetoes, v, np.nan),
        weights=limits.shares(model.weights),
        cutting_level=float(limits.cutting_level.clip(model.cutting_level)),
        missing=limits.missing.clip(0.5) if "missing" in (bounds or {}) else None,
    )


def _tally(column: Array, y: Array, share: Array) -> Tally:
    known = ~np.isnan(column)
    classes = y.max() + 1
    if not known.any():
        return Tally(np.zeros(1), np.zeros((classes, 1)))
    values, position = np.unique(column[known], return_inverse=True)
    weights = np.bincount(y[known] * len(values) + position, share[known], classes * len(values))
    return Tally(values, weights.reshape(classes, -1))


def _solve_profiles(
    tallies: list[Tally],
    limits: Bounds,
    epsilon: float,
    max_values: int | None,
    solver: "pulp.LpSolver | None",
) -> Array:
    """The midpoint of the lowest and the highest optimum, which no solver's habits can move."""
    import pulp

    problem = pulp.LpProblem("profiles")
    count = len(limits.profiles.low)
    heights: list[pulp.LpVariable] = []
    costs: dict[pulp.LpVariable, float] = {}
    origins, spans = [], []
    for j, (values, weights) in enumerate(tallies):
        low, high = limits.profiles.low[:, j], limits.profiles.high[:, j]
        # Beyond the examples, a profile goes only as far as epsilon or the bounds may push it.
        room = epsilon * (count - 1)
        ends = [min(values[0], high[0]) - room, max(values[-1], low[-1]) + room]
        extra = (int(ends[0] < values[0]), int(ends[1] > values[-1]))
        knots = np.concatenate([ends[: extra[0]], values, ends[2 - extra[1] :]])
        weights = np.pad(weights, [(0, 0), extra])
        origin, span = knots[0], np.ptp(knots) or 1.0
        for h in range(count):
            error = CutError.of(knots, weights[h], weights[h + 1]).thinned(max_values)
            gaps = (np.diff(error.knots) / span).tolist()
            steps = [
                problem.add_variable(f"step_{j}_{h}_{k}", 0, gap) for k, gap in enumerate(gaps)
            ]
            costs.update(zip(steps, (COST_SCALE * error.slopes).tolist(), strict=True))
            lowest, highest = (np.clip([low[h], high[h]], *ends) - origin) / span
            height = problem.add_variable(f"height_{j}_{h}", lowest, highest)
            problem += pulp.LpAffineExpression(dict.fromkeys(steps, 1)) == height
            if h:
                problem += height >= heights[-1] + epsilon / span
            heights.append(height)
        origins.append(origin)
        spans.append(span)

    optima = []
    for tilt in (COST_SCALE * TOLERANCE, -COST_SCALE * TOLERANCE):
        problem.setObjective(pulp.LpAffineExpression(costs | dict.fromkeys(heights, tilt)))
        solve(problem, solver)
        optima.append([height.value() for height in heights])
    return np.mean(optima, axis=0).reshape(-1, count).T * spans + origins


def _first_with_examples(weights: Array) -> Array:
    return weights[weights.any(axis=1).argmax()]


def _off_ties(profile: float, values: Array, below: Array, above: Array) -> float:
    """A value equal to a profile outranks it, so step just past one that mostly belongs below."""
    nearest = np.abs(values - profile).argmin()
    span = np.ptp(values)
    if abs(values[nearest] - profile) > 1e-7 * span:
        return profile
    if below[nearest] <= above[nearest] + TOLERANCE:
        return values[nearest]
    step = max(TIE_STEP * np.abs(values[[0, -1]]).max(), 4 * TOLERANCE)
    following = values[nearest + 1] if nearest + 1 < len(values) else np.inf
    return values[nearest] + min(step, (following - values[nearest]) / 2)


def _thresholds(shortfalls: Array, below: Array, above: Array) -> tuple[float, float, float]:
    """q, p and v from the shortfalls of the examples that should have reached the profile."""
    q, p, worst = _quantiles(shortfalls, above * (shortfalls > 0), [0.25, 0.75, 0.99])
    # However wrong some labels are, the typical example from below must earn no concordance.
    typical = max(_quantiles(shortfalls, below, [0.5])[0], 0)
    p = min(p, typical)
    return min(q, p / 2), p, 2 * max(worst, typical)


def _quantiles(falling: Array, weights: Array, levels: list[float]) -> Array:
    total = np.cumsum(weights[::-1])
    if total[-1] == 0:
        return np.zeros(len(levels))
    return falling[::-1][np.searchsorted(total / total[-1], np.subtract(levels, TOLERANCE))]
