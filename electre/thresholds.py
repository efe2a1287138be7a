"""Between the two stages: q, p and what an unknown value earns, by a search on a grid.

The paper gives no rule for these, and they decide much of the result. The search lowers the very
violation that stage two minimises, so the two can take turns.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Bounds, Constraints
from electre.checks import Array
from electre.examples import examples
from electre.model import Model

LEAST_WEIGHT = 0.02  # A criterion is tried with this much, so that it can earn a weight.
SLACK = 1e-6  # Of a step, for values that were rounded to float32.


def fit_thresholds(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    step: float,
    bounds: Constraints | None = None,
    balance: bool = True,
    margin: float = 0.05,
) -> Model:
    """`model` with the best q, p and `missing`, found for one criterion at a time.

    q and p are multiples of `step`, or reach the criterion's worst value. Profiles, weights and
    lambda stay as they are, and a higher profile never asks less than a lower one.
    """
    if not 0 < step < np.inf:
        raise ValueError(f"step must be positive; got {step!r}")
    data = examples(X, y, sample_weight, model)
    data, limits = data.balanced() if balance else data, Bounds.of(model, bounds)
    row, level, side = data.conditions(len(model.profiles))
    share = data.weight[row]
    profiles, values = model.profiles * model.signs, data.X * model.signs
    shortfalls = (profiles[level] - values[row]).T
    q, p = model.q.copy(), model.p.copy()
    missing = np.full(len(model.names), 0.5) if model.missing is None else model.missing.copy()

    def support(j: int, at: Array | slice, q: Array, p: Array, missing: Array) -> Array:
        shortfall = shortfalls[j, at]
        ramp = np.clip((p - shortfall) / np.maximum(p - q, SLACK * step), 0, 1)
        return np.where(np.isnan(shortfall), missing, np.maximum(ramp, shortfall <= q + SLACK))

    def best(j: int, at: Array | slice, supports: Array) -> int:
        """The first of the rows of `supports` under which these conditions are least violated."""
        concordance = others[at] + max(model.weights[j], LEAST_WEIGHT) * supports
        violation = np.maximum(margin - side[at] * (concordance - model.cutting_level), 0)
        return int(np.argmin(violation @ share[at]))

    def contribution(j: int) -> Array:
        return model.weights[j] * support(j, slice(None), q[level, j], p[level, j], missing[j])

    others = np.sum([contribution(j) for j in range(len(missing))], axis=0)
    for j in np.argsort(-model.weights, kind="stable").tolist():
        others -= contribution(j)
        worst = np.fmin.reduce(values[:, j], initial=profiles[0, j])
        for h in range(len(profiles)):
            at, tried = level == h, _candidates(h, j, profiles, q, p, worst, step, limits)
            supports = support(j, at, tried[:, :1], tried[:, 1:], missing[j])
            q[h, j], p[h, j] = tried[best(j, at, supports)]
        at = np.isnan(shortfalls[j])
        earned = np.clip(np.r_[missing[j], 0:1:11j], limits.missing.low[j], limits.missing.high[j])
        missing[j] = earned[best(j, at, earned[:, None])].round(12)
        others += contribution(j)
    return replace(model, q=q, p=p, v=np.maximum(model.v, p), missing=missing)


def _candidates(
    h: int, j: int, profiles: Array, q: Array, p: Array, worst: float, step: float, limits: Bounds
) -> Array:
    """Rows of q and p, the present ones first."""
    reach = profiles[h, j] - worst
    widths = np.append(np.arange(0, reach, step), reach).round(7)
    tried = np.array([pair for pair in product(widths, widths) if pair[0] <= pair[1]])
    tried = tried[tried[:, 0] <= reach / 2]  # Or a criterion could support everything alike.
    tried[:, 0] = tried[:, 0].clip(limits.q.low[h, j], limits.q.high[h, j])
    tried[:, 1] = tried.max(axis=1).clip(limits.p.low[h, j], limits.p.high[h, j])
    ends = profiles[:, j, None] - np.column_stack([q[:, j], p[:, j]])
    lower, upper = ends[:h].max(axis=0, initial=-np.inf), ends[h + 1 :].min(axis=0, initial=np.inf)
    own = profiles[h, j] - tried
    ordered = ((own >= lower - SLACK) & (own <= upper + SLACK)).all(axis=1)
    return np.vstack([[q[h, j], p[h, j]], tried[ordered]])
