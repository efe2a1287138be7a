"""The MC² factorisation: D ≈ H C H', with H orthonormal and shared, and C diagonal, not negative.

Each network has a symmetric proximity matrix D for each view, such as structure or attributes.
A view has one basis H for all networks, and a network has one core C for all views.
Equation numbers are those of Sun et al., ACM TIST 14(4), 2023.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linkage.arrays import Floats

View = Sequence[Any]  # For each network, a matrix or an operator that has `@`.


class Factors(NamedTuple):
    bases: list[Floats]  # For each view, rows x rank.
    cores: Floats  # Networks x rank: the diagonals.


def factorise(views: Sequence[View], rank: int, rounds: int = 2, steps: int = 3) -> Factors:
    """Alternate between Nesterov steps on the bases and the cores' closed form.

    Row i must mean the same entity in every network.

    >>> factors = factorise([[np.diag([3.0, 0, 1]), np.diag([5.0, 0, 1])]], rank=1, rounds=20)
    >>> factors.cores.round(3).tolist()
    [[3.0], [5.0]]
    """
    random, size = np.random.default_rng(0), views[0][0].shape[0]
    bases = [polar(random.normal(size=(size, min(rank, size)))) for _ in views]
    cores = best_cores(views, bases)
    for _ in range(rounds):
        bases = [descend(view, h, cores, steps) for view, h in zip(views, bases, strict=True)]
        cores = best_cores(views, bases)
    return Factors(bases, cores)


def best_cores(views: Sequence[View], bases: Sequence[Floats]) -> Floats:
    """Equation (36), clipped at zero."""
    traces = [
        [(h * (d @ h)).sum(axis=0) for d in view] for view, h in zip(views, bases, strict=True)
    ]
    return np.maximum(np.mean(traces, axis=0), 0)


def loss_and_gradient(view: View, basis: Floats, cores: Floats) -> tuple[float, Floats]:
    """The sum of |D - H C H'|², less the constant |D|², and its gradient 4 (H C H'H C - D H C).

    The printed gradient (10) assumes H'H = I, which fails at Nesterov's extrapolated points.
    """
    fitted = basis @ ((basis.T @ basis) * (cores.T @ cores))
    observed = sum((d @ basis) * core for d, core in zip(view, cores, strict=True))
    return float(np.vdot(basis, fitted - 2 * observed)), 4 * (fitted - observed)


def descend(view: View, basis: Floats, cores: Floats, steps: int) -> Floats:
    """Nesterov's method (14), halving the step until the loss falls enough (15)."""
    if not cores.any():
        return basis
    ahead, momentum, step = basis, 1.0, 1 / (4 * (cores**2).sum(axis=0).max())
    for _ in range(steps):
        loss, gradient = loss_and_gradient(view, ahead, cores)
        fall = float(np.vdot(gradient, gradient)) / 2
        while (
            step * fall > 1e-12 * abs(loss)
            and loss - loss_and_gradient(view, ahead - step * gradient, cores)[0] < step * fall
        ):
            step /= 2
        basis, last = polar(ahead - step * gradient), basis
        momentum, before = (1 + np.sqrt(4 * momentum**2 + 1)) / 2, momentum
        ahead = basis + (before - 1) / momentum * (basis - last)
    return basis


def polar(matrix: Floats) -> Floats:
    """The nearest orthonormal matrix. The elementwise maximum in (21) would not give one."""
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    return matrix @ (vectors / np.sqrt(values) @ vectors.T)
