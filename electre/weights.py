"""Stage two: weights and the cutting level, from a linear program.

With the profiles fixed, concordance C is linear in the weights. The program minimises the mean
violation of C >= lambda + margin at each example's lower profile, and of C <= lambda - margin at
its upper one. Conditions that are all met, or all violated, can be averaged into one row without
changing that mean. So a smooth approximation finds the doubtful conditions, which get a row each.
The rest form two groups, and any group that the solution divides is split, until none is.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from electre.bounds import Bounds, Constraints
from electre.checks import Array
from electre.descent import minimize
from electre.examples import examples
from electre.model import Model
from electre.programs import COST_SCALE, CutError, solve

if TYPE_CHECKING:
    import pulp

EVENNESS = 1e-4  # The cost of moving weight away from equal shares, which settles ties.
SOLVER_NOISE = 1e-6
DOUBTFUL_ROWS = 150


def fit_weights(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    bounds: Constraints | None = None,
    balance: bool = True,
    margin: float = 0.05,
    max_rows: int | None = 600,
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
    row, profile, side = data.conditions(len(model.profiles))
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
    program = WeightProgram(np.vstack([partial * side, -side]), open_share, margin, limits)
    return with_weights(program.optimum(max_rows, solver)[:-1])


def _cutting_level(credibility: Array, side: Array, share: Array, margin: float) -> float:
    """The middle of the range of levels with the least violation."""
    values, position = np.unique(credibility - side * margin, return_inverse=True)
    below, above = (np.bincount(position, share * (side == each)) for each in (-1, 1))
    return values[CutError.of(values, below, above).least()].mean()


class WeightProgram:
    """A point is the weights and then lambda. Condition k is point @ terms[:, k] >= margin."""

    def __init__(self, terms: Array, share: Array, margin: float, limits: Bounds) -> None:
        self.terms, self.share, self.margin = terms, share, margin
        self.low, self.high = map(np.append, limits.weights, limits.cutting_level)
        count = len(terms) - 1
        self.even = np.append(np.full(count, 1 / count), 1)
        # Small unrelated costs leave no two vertices tied, so every solver finds the same one.
        self.tilt = EVENNESS * np.sin(np.arange(1, count + 2)) / 10

    def violation(self, point: Array) -> Array:
        return self.margin - point @ self.terms

    def loss(self, point: Array) -> float:
        tie_break = EVENNESS * np.maximum(point - self.even, 0).sum() + self.tilt @ point
        return self.share @ np.maximum(self.violation(point), 0) + tie_break

    def optimum(self, max_rows: int | None, solver: "pulp.LpSolver | None") -> Array:
        points = [self._approximate()]
        violation = self.violation(points[0])
        distances = np.unique(np.abs(violation))
        doubt = distances[min(DOUBTFUL_ROWS, len(distances) - 1)]
        group = np.unique(violation.clip(-doubt, doubt), return_inverse=True)[1]
        while True:
            points.append(self._solve(group, solver))
            violation = self.violation(points[-1])
            violated, met = violation > SOLVER_NOISE, violation < -SOLVER_NOISE
            divided = (np.bincount(group, violated) > 0) & (np.bincount(group, met) > 0)
            if not divided.any():
                return points[-1]
            if len(divided) + divided.sum() > (max_rows or np.inf):
                return min(points, key=self.loss)
            moved = violated & divided[group]
            group[moved] = (len(divided) - 1 + np.cumsum(divided))[group[moved]]

    def _approximate(self) -> Array:
        """The optimum when each violation's corner is rounded off, ever more narrowly."""
        from scipy.optimize import LinearConstraint

        def rounded(point: Array, width: float) -> tuple[float, Array]:
            violation = self.violation(point) + width / 2
            rate = np.clip(violation / width, 0, 1)
            excess = np.maximum(point - self.even, 0)
            loss = self.share @ (rate * (violation - rate * width / 2)) + EVENNESS * excess @ excess
            return loss, 2 * EVENNESS * excess - self.terms @ (self.share * rate)

        point = np.clip(np.append(self.even[:-1], 0.5), self.low, self.high)
        for width in (self.margin / 2, self.margin / 50):
            point = minimize(
                rounded,
                point,
                args=(width,),
                jac=True,
                method="SLSQP",
                bounds=np.column_stack([self.low, self.high]),
                constraints=LinearConstraint(np.append(np.ones(len(point) - 1), 0), 1, 1),
                options={"ftol": 1e-10, "maxiter": 100},
            ).x
        return point

    def _solve(self, group: Array, solver: "pulp.LpSolver | None") -> Array:
        """The optimum when the conditions of each group are averaged."""
        import pulp

        problem = pulp.LpProblem("weights")
        point, costs = [], {}
        for j, tilt in enumerate(self.tilt):
            point.append(problem.add_variable(f"point_{j}", self.low[j], self.high[j]))
            excess = problem.add_variable(f"excess_{j}", 0)
            problem += point[j] - excess <= self.even[j]
            costs[excess], costs[point[j]] = COST_SCALE * EVENNESS, COST_SCALE * tilt
        problem += pulp.lpSum(point[:-1]) == 1
        totals = np.bincount(group, self.share)
        sums = np.column_stack([np.bincount(group, line * self.share) for line in self.terms])
        for g in np.flatnonzero(totals):
            violation = problem.add_variable(f"violation_{g}", 0)
            row = zip([*point, violation], [*(sums[g] / totals[g]).tolist(), 1], strict=True)
            problem += pulp.LpConstraint(row, pulp.LpConstraintGE, rhs=self.margin)
            costs[violation] = COST_SCALE * totals[g]
        problem.setObjective(pulp.LpAffineExpression(costs))
        solve(problem, solver)
        return np.array([variable.value() for variable in point])
