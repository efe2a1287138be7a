"""The analyst's constraints on fitting.

They are written as a plain mapping from a parameter of `Model` to criterion names to limits.
A number fixes a value, {"min": ..., "max": ...} bounds it, and a list gives one limit per profile:

    {"cutting_level": {"min": 0.6}, "weights": {"age": 0.2}, "v": {"price": [40, {"max": 30}]}}
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from electre.checks import Array, require
from electre.model import Model
from electre.outranking import TOLERANCE

Constraints = Mapping[str, Any]

LEAST_CUTTING_LEVEL = 0.01
# A criterion of weight 0 cannot veto an alternative that all the others support.
LEAST_VETO_WEIGHT = 0.001


class Range(NamedTuple):
    low: Array
    high: Array

    def clip(self, values: Any) -> Array:
        return np.clip(values, self.low, self.high)

    def leaves_free(self, values: Array) -> Array:
        """Where `clip` passes on a small change."""
        return (self.clip(values) == values) & (self.low < self.high)


@dataclass(frozen=True)
class Bounds:
    """The feasible range of every parameter. Profiles are signed so that higher is better."""

    profiles: Range
    q: Range
    p: Range
    v: Range
    weights: Range
    missing: Range
    cutting_level: Range
    vetoes: Array  # Where there is a veto, shaped (profiles, criteria).

    @classmethod
    def of(cls, model: Model, constraints: Constraints | None) -> "Bounds":
        """Check `constraints` against the criteria and profiles of `model`."""
        constraints = constraints or {}
        shape, names = model.profiles.shape, model.names
        ranges = {
            "profiles": _range(shape, -np.inf, np.inf),
            **{name: _range(shape, 0, np.inf) for name in ("q", "p", "v")},
            **{name: _range(shape[1:], 0, 1) for name in ("weights", "missing")},
            "cutting_level": _range((), LEAST_CUTTING_LEVEL, 1),
        }
        for parameter, limits in constraints.items():
            if parameter not in ranges:
                raise ValueError(f"bounds cannot limit {parameter!r}; use {', '.join(ranges)}")
            _narrow_parameter(ranges[parameter], limits, f"bounds.{parameter}", names)

        profiles, q, p, v, weights = (ranges[k] for k in ("profiles", "q", "p", "v", "weights"))
        low, high = np.sort(np.stack(profiles) * model.signs, axis=0)
        profiles.low[:] = np.maximum.accumulate(low)
        profiles.high[:] = np.minimum.accumulate(high[::-1])[::-1]
        message = "bounds.profiles must go from worst to best"
        require(profiles.low <= profiles.high, message, profiles.low * model.signs, names)
        for smaller, larger in ((q, p), (p, v), (q, p)):
            np.maximum(larger.low, smaller.low, out=larger.low)
            np.minimum(smaller.high, larger.high, out=smaller.high)
        require(
            (q.low <= q.high) & (p.low <= p.high), "bounds must allow q <= p <= v", p.low, names
        )
        if weights.low.sum() > 1 + TOLERANCE or weights.high.sum() < 1 - TOLERANCE:
            raise ValueError(
                "bounds.weights must allow a sum of 1; "
                f"they allow {weights.low.sum():g} to {weights.high.sum():g}"
            )
        vetoes = ~np.isnan(model.v) | [name in constraints.get("v", {}) for name in names]
        floor = weights.clip(LEAST_VETO_WEIGHT * vetoes.any(axis=0))
        if floor.sum() <= 1:
            weights.low[:] = floor
        return cls(**ranges, vetoes=vetoes)

    def shares(self, strengths: Array) -> Array:
        """Weights that sum to 1, as nearly proportional to `strengths` > 0 as the bounds allow."""
        factors = np.sort((np.stack(self.weights) / strengths).ravel())
        totals = self.weights.clip(factors[:, None] * strengths).sum(axis=1)
        return self.weights.clip(np.interp(1, totals, factors) * strengths)


def _range(shape: tuple[int, ...], low: float, high: float) -> Range:
    return Range(np.full(shape, low, dtype=float), np.full(shape, high, dtype=float))


def _narrow_parameter(allowed: Range, limits: Any, label: str, names: Sequence[str]) -> None:
    if allowed.low.ndim == 0:
        return _narrow(allowed, (), limits, label)
    if not isinstance(limits, Mapping):
        raise ValueError(f"{label} must map criterion names to limits; got {limits!r}")
    for name, limit in limits.items():
        if name not in names:
            raise ValueError(f"{label} names {name!r}, but the criteria are {', '.join(names)}")
        j = names.index(name)
        if allowed.low.ndim == 1 or not isinstance(limit, list | tuple):
            _narrow(allowed, (..., j), limit, f"{label}.{name}")
        elif len(limit) == len(allowed.low):
            for h, each in enumerate(limit):
                _narrow(allowed, (h, j), each, f"{label}.{name}")
        else:
            raise ValueError(
                f"{label}.{name} must list one limit per profile ({len(allowed.low)}); "
                f"got {limit!r}. For a range, give min and max"
            )


def _narrow(allowed: Range, where: tuple[Any, ...], limit: Any, label: str) -> None:
    ends = limit if isinstance(limit, Mapping) else {"min": limit, "max": limit}
    finite = all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends.values())
    if not finite or ends.keys() - {"min", "max"}:
        raise ValueError(f"{label} must be a number, or have min and max; got {limit!r}")
    least, most = allowed.low[where].max(), allowed.high[where].min()
    low, high = max(ends.get("min", least), least), min(ends.get("max", most), most)
    if low > high:
        raise ValueError(f"{label} must allow a value from {least:g} to {most:g}; got {limit!r}")
    allowed.low[where], allowed.high[where] = low, high
