"""What the two linear programs share: the solver, and the error of a cut between two classes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from electre.checks import Array
from electre.outranking import TOLERANCE

if TYPE_CHECKING:
    import pulp

# Objectives are shares of the total weight. Scaled up, their tie-breaks exceed solver tolerances.
COST_SCALE = 1e6


def solve(problem: "pulp.LpProblem", solver: "pulp.LpSolver | None") -> None:
    """Solve in place, by default with HiGHS in this process."""
    import pulp

    status = problem.solve(solver or pulp.HiGHS(msg=False, mip=False, presolve="off"))
    if status != pulp.LpStatusOptimal:
        raise ValueError(
            f"the program for {problem.name} is {pulp.LpStatus[status].lower()}; loosen the bounds"
        )


class CutError(NamedTuple):
    """The total distance by which values lie on the wrong side of a cut, as the cut moves.

    It is convex and piecewise linear: `slopes[k]` holds from `knots[k]` to `knots[k + 1]`.
    """

    knots: Array
    slopes: Array

    @classmethod
    def of(cls, values: Array, below: Array, above: Array) -> "CutError":
        """From sorted distinct values, and each one's weight that belongs below and above."""
        return cls(values, (np.cumsum(above + below) - below.sum())[:-1])

    def least(self) -> Array:
        """The first and last knot at which the error is least."""
        return np.searchsorted(self.slopes, [-TOLERANCE, TOLERANCE])

    def thinned(self, count: int | None) -> "CutError":
        """The chords through about `count` knots, which include the ends of the minimum."""
        if count is None or len(self.knots) <= count:
            return self
        kept = np.union1d(np.linspace(0, len(self.slopes), count).astype(int), self.least())
        rises = np.add.reduceat(self.slopes * np.diff(self.knots), kept[:-1])
        return CutError(self.knots[kept], rises / np.diff(self.knots[kept]))
