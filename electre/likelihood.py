"""The logistic loss of a model on examples, and its gradient."""

from typing import NamedTuple

import numpy as np

from electre.checks import Array
from electre.examples import Examples
from electre.outranking import TOLERANCE


class Parameters(NamedTuple):
    """A model's numbers with all criteria as gains, or the loss's derivatives by them."""

    profiles: Array
    q: Array
    p: Array
    v: Array
    weights: Array
    missing: Array
    cutting_level: Array
    slope: Array


def sigmoid(logit: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logit / 2)


class Likelihood:
    """At every profile, P(x outranks it) = sigmoid(slope * (credibility - lambda)).

    The work is bound by memory, so values are centred and kept as float32, a criterion a row.
    """

    def __init__(self, data: Examples, signs: Array, vetoes: Array) -> None:
        values = data.X.T * signs[:, None]
        unknown = np.isnan(values)
        self.y, self.share, self.vetoes = data.y, data.weight / data.weight.sum(), vetoes
        self.unknown = unknown.astype(np.float32)
        self.lowest = np.nan_to_num(np.fmin.reduce(values, axis=1))
        self.highest = np.nan_to_num(np.fmax.reduce(values, axis=1))
        known_share = np.maximum(~unknown @ self.share, TOLERANCE)
        values[unknown] = 0
        self.centre = values @ self.share / known_share
        values -= self.centre[:, None]
        values[unknown] = 0
        spread = np.sqrt(values**2 @ self.share / known_share)
        self.spread = np.where(self.highest > self.lowest, spread, 1)
        values[unknown] = -np.inf  # Below every ramp, where the gradient is 0.
        self.values = values.astype(np.float32)

    def __call__(self, at: Parameters) -> tuple[float, Parameters]:
        loss, by = 0.0, Parameters(*(np.zeros_like(part) for part in at))
        earned = (at.weights * at.missing).astype(np.float32) @ self.unknown
        for h, profile in enumerate(at.profiles - self.centre):
            support = Ramps(self.values, profile - at.p[h], profile - at.q[h])
            concordance = (at.weights.astype(np.float32) @ support.height + earned).astype(float)
            credibility, gain = concordance, np.ones(1)
            if len(j := np.flatnonzero(self.vetoes[h])):
                veto = Ramps(self.values[j], (profile - at.v[h])[j], (profile - at.p[h])[j])
                dissent = np.maximum(1 - concordance, TOLERANCE)
                consent = veto.height + self.unknown[j]
                active = consent < dissent
                factor = np.minimum(consent / dissent, 1).prod(axis=0)
                credibility = concordance * factor
                gain = factor + credibility * active.sum(axis=0) / dissent

            above = self.y > h
            distance = credibility - at.cutting_level
            logit = at.slope * distance
            softplus = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
            loss += self.share @ (softplus - above * logit)
            residual = self.share * (sigmoid(logit) - above)
            by.slope[...] += residual @ distance
            by.cutting_level[...] -= at.slope * residual.sum()

            pull = (at.slope * residual * gain).astype(np.float32)
            on_unknown = self.unknown @ pull
            by.weights[:] += support.height @ pull + at.missing * on_unknown
            by.missing[:] += at.weights * on_unknown
            by.p[h], by.q[h] = at.weights * support.gradient(pull)
            if len(j):
                by_consent = active * credibility / np.maximum(consent, TOLERANCE)
                by_v, by_p = veto.gradient(at.slope * residual, by_consent)
                by.v[h, j] = by_v
                by.p[h, j] += by_p
        by.profiles[:] = -(by.q + by.p + by.v)
        return loss, by


class Ramps:
    """One ramp for each row of `values`, rising from `zero` to `one`."""

    def __init__(self, values: Array, zero: Array, one: Array) -> None:
        self.width = np.maximum(one - zero, TOLERANCE)
        self.height = values - one.astype(np.float32)[:, None]
        self.height *= (1 / self.width).astype(np.float32)[:, None]
        self.height += 1
        np.clip(self.height, 0, 1, out=self.height)

    def gradient(self, pull: Array, factor: Array | None = None) -> Array:
        """The derivatives of (factor * height) @ pull as each end, zero and one, moves down."""
        sloping = ((self.height > 0) & (self.height < 1)).astype(np.float32)
        if factor is not None:
            sloping *= factor
        both = sloping @ pull
        sloping *= self.height
        by_one = sloping @ pull
        return np.array([both - by_one, by_one]) / self.width
