"""Stage two: weights and the cutting level, from a linear program.

With the profiles fixed, concordance C is linear in the weights. The program minimises the mean
violation of C >= lambda + margin at each example's lower profile, and of C <= lambda - margin at
its upper one. Conditions that are all met, or all violated, can be averaged into one row without
changing that mean. So it starts from a few groups and splits those that the solution divides.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Bounds, Constraints
from electre.checks import Array
from electre.examples import examples
from electre.model import Model
from electre.programs import COST_SCALE, CutError, solve

if TYPE_CHECKING:
    import pulp

EVENNESS = 1e-4  # The cost of moving weight away from equal shares, which settles ties.
SOLVER_NOISE = 1e-6


def fit_weights(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    bounds: Constraints | None = None,
    balance: bool = True,
    margin: float = 0.05,
    max_rows: int | None = 200,
    solver: "pulp.LpSolver | None" = None,
) -> Model:
    """`model` with fitted weights and cutting level.

    `balance` gives each class the same total weight. Splitting stops at the optimum, or when the
    program would pass `max_rows`; None always reaches the optimum.
    """
    if not 0 < margin < 0.5:
        raise ValueError(f"margin must be between 0 and 0.5; got {margin!r}")
    data = examples(X, y, sample_weight, model)
    data = data.balanced() if balance else data
    limits = Bounds.of(model, bounds)
    # One condition for each example and adjacent profile: side +1 must outrank it, -1 must not.
    offset = data.y[:, None] - np.arange(len(model.profiles))
    row, profile = np.nonzero((offset == 0) | (offset == 1))
    side = 2.0 * offset[row, profile] - 1
    share = data.weight[row] / data.weight[row].sum()

    def with_weights(weights: Array) -> Model:
        weighted = replace(model, weights=limits.shares(np.maximum(weights, 1e-15)))
        level = _cutting_level(weighted.credibility(data.X)[row, profile], side, share, margin)
        return replace(weighted, cutting_level=float(limits.cutting_level.clip(level)))

    partial = model.partial_concordance(data.X).transpose(2, 0, 1)[:, row, profile]
    if (unknown := np.isnan(partial)).any():
        # At the cutting level, a value that drops out acts as one that earns exactly lambda.
        partial[unknown] = with_weights(np.ones(len(partial))).cutting_level
    open_share = share
    if not np.isnan(model.v).all():
        # No choice of weights can overturn a full veto.
        open_share = share * (model.discordance(data.X).max(axis=2)[row, profile] < 1)
    return with_weights(_best_weights(partial, side, open_share, limits, margin, max_rows, solver))


def _cutting_level(credibility: Array, side: Array, share: Array, margin: float) -> float:
    """The middle of the range of levels with the least violation."""
    values, position = np.unique(credibility - side * margin, return_inverse=True)
    below, above = (np.bincount(position, share * (side == each)) for each in (-1, 1))
    return values[CutError.of(values, below, above).least()].mean()


def _best_weights(
    partial: Array,
    side: Array,
    share: Array,
    limits: Bounds,
    margin: float,
    max_rows: int | None,
    solver: "pulp.LpSolver | None",
) -> Array:
    import pulp

    count = len(partial)
    # Unrelated irrational factors leave no two vertices with the same cost.
    costs = EVENNESS * (1 + np.sin(np.arange(1, count + 1)) / 10)
    weights = [
        pulp.LpVariable(f"weight_{j}", limits.weights.low[j], limits.weights.high[j])
        for j in range(count)
    ]
    level = pulp.LpVariable("level", *map(float, limits.cutting_level))
    excesses = [pulp.LpVariable(f"excess_{j}", 0) for j in range(count)]
    fixed_rows = [pulp.lpSum(weights) == 1]
    fixed_rows += [weights[j] - excesses[j] <= 1 / count for j in range(count)]

    # A condition holds where terms @ (weights, level) >= margin.
    terms = np.vstack([partial * side, -side])
    weighted_terms = terms * share
    group = np.unique(side * (1 + np.floor(8 * partial.mean(axis=0) + 1e-3)), return_inverse=True)[
        1
    ]
    best, least = np.ones(count), np.inf
    while True:
        totals = np.bincount(group, share)
        sums = np.array([np.bincount(group, line) for line in weighted_terms]).T
        problem = pulp.LpProblem("weights")
        objective = dict(zip(excesses, COST_SCALE * costs, strict=True))
        objective[level] = COST_SCALE * EVENNESS / 1000
        for g in np.flatnonzero(totals):
            slack = pulp.LpVariable(f"violation_{g}", 0)
            objective[slack] = COST_SCALE * totals[g]
            means = [*(sums[g] / totals[g]).tolist(), 1]
            mean = zip([*weights, level, slack], means, strict=True)
            problem += pulp.LpConstraint(mean, pulp.LpConstraintGE, rhs=margin)
        problem.extend(fixed_rows)
        problem.setObjective(pulp.LpAffineExpression(objective))
        solve(problem, solver)

        solution = np.array([variable.value() for variable in (*weights, level)])
        violation = margin - solution @ terms
        loss = share @ np.maximum(violation, 0) + costs @ np.maximum(solution[:-1] - 1 / count, 0)
        if loss < least:
            best, least = solution[:-1], loss
        violated = violation > SOLVER_NOISE
        met = violation < -SOLVER_NOISE
        divided = (np.bincount(group, violated) > 0) & (np.bincount(group, met) > 0)
        if not divided.any() or len(totals) + divided.sum() > (max_rows or np.inf):
            return best
        moved = violated & divided[group]
        group[moved] = (len(totals) - 1 + np.cumsum(divided))[group[moved]]
