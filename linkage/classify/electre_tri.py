"""The calibrated Electre Tri: one model, whose last criterion is the pair's context."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from electre import Fit, Model
from linkage.arrays import Floats
from linkage.classify.weights import MatchWeights
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks

Thresholds = tuple[float, float]  # The log-odds at which `possible` and `match` begin.
FURTHEST_THRESHOLD = 10.0


@dataclass(frozen=True)
class Sorter:
    """The fitted classifiers. The two profiles differ only in context and vetoes, and

    log-odds = slope * (credibility against the lower profile - lambda) + thresholds[0].
    """

    weights: MatchWeights  # They turn comparison vectors into the criteria.
    electre: Model
    slope: float
    thresholds: Thresholds
    baseline_thresholds: Thresholds  # Fellegi-Sunter's.
    classifier: Callable[[Vectors], Floats] | None = None  # The user's log-odds. It is not saved.

    @classmethod
    def build(
        cls, weights: MatchWeights, fit: Fit, offset: float = 0, most_context: float = 0
    ) -> "Sorter":
        """Add context to a one-profile fit, whose log-odds need `offset` added to them."""
        fields, slope = fit
        needed = slope * fields.cutting_level - offset
        # The ramp starts so low that a full set of agreements cannot make up for it.
        depth = round(max(slope - needed, 0) + FURTHEST_THRESHOLD, 3)
        width = depth + max(most_context, 0) + FURTHEST_THRESHOLD
        width = max(width, needed + depth - slope + 1)
        vetoes = weights.vetoes
        blank = np.zeros(len(vetoes))

        def extended(values: np.ndarray, of_vetoes: Any, of_context: float) -> Floats:
            parts = values, np.atleast_2d(of_vetoes), np.atleast_2d(of_context)
            return np.hstack([np.broadcast_to(part, (2, part.shape[1])) for part in parts])

        earned = np.zeros_like(fields.weights) if fields.missing is None else fields.missing
        # A veto's criterion has no weight, and bars only the match profile.
        model = Model(
            profiles=extended(fields.profiles, [veto.threshold for veto in vetoes], width - depth),
            weights=np.concatenate([slope * fields.weights, blank, [width]]),
            q=extended(fields.q, blank, 0),
            p=extended(fields.p, blank, width),
            v=extended(fields.v, [blank + np.nan, blank], np.nan),
            cutting_level=(needed + depth) / (slope + width),
            missing=np.concatenate([earned, blank, [0]]),
            names=[*fields.names, *(f"same {veto.name}" for veto in vetoes), "context"],
        )
        return cls(weights, model, slope + width, (0, 0), (0, 0))

    def with_thresholds(self, thresholds: Thresholds, baseline: Thresholds) -> "Sorter":
        profiles = self.electre.profiles.copy()
        profiles[:, -1] += np.subtract(thresholds, self.thresholds)
        model = replace(self.electre, profiles=profiles)
        return replace(self, electre=model, thresholds=thresholds, baseline_thresholds=baseline)

    def criteria(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x criteria."""
        return self.weights.criteria(vectors, *self.weights.veto_similarities(vectors), context).T

    def credibility(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x profiles."""
        return in_chunks(
            lambda at: self.electre.credibility(self.criteria(vectors[at], context[at])),
            len(vectors),
        )

    def log_odds(self, vectors: Vectors) -> Floats:
        """What the fields alone say."""
        model, lower = self.electre, self._lower_profile
        # Leaving the context unknown gives the same bits wherever the thresholds lie.
        depth = round(self.thresholds[0] - model.profiles[0, -1] + model.p[0, -1], 3)

        def log_odds(at: slice) -> Floats:
            some = vectors[at]
            credibility = lower.credibility(self.criteria(some, np.full(len(some), np.nan)))[:, 0]
            return (self.slope * (credibility - model.cutting_level) + depth).astype(np.float32)

        return in_chunks(log_odds, len(vectors))

    @cached_property
    def _lower_profile(self) -> Model:
        model = self.electre
        return replace(model, profiles=model.profiles[0], q=model.q[0], p=model.p[0], v=model.v[0])


class ThreeClassSorter(Sorter):
    """Both profiles are fitted on labelled classes. There is no context, and no threshold."""

    def criteria(self, vectors: Vectors, context: Floats) -> Floats:
        return self.weights.criteria(vectors).T

    def log_odds(self, vectors: Vectors) -> Floats:
        credibility = self.credibility(vectors, np.zeros(len(vectors)))[:, -1]
        return (self.slope * (credibility - self.electre.cutting_level)).astype(np.float32)
