"""The calibrated Electre Tri: one model, whose last criterion is the pair's context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from electre import Fit, Model
from linkage.arrays import Floats, Ints
from linkage.classify.known import CLASSES, MATCH
from linkage.classify.weights import MatchWeights, veto_similarity
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks
from linkage.fields.base import Veto
from linkage.preferences import Rule

Thresholds = tuple[float, float]  # The log-odds at which `possible` and `match` begin.
FURTHEST_THRESHOLD = 10.0
VETO_WEIGHT = 1e-7  # With none at all, a veto could not bar a pair that all else supports.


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
    rule: Rule = "pessimistic"

    weighs_context: ClassVar[bool] = True

    @classmethod
    def build(
        cls,
        weights: MatchWeights,
        fit: Fit,
        offset: float = 0,
        most_context: float = 0,
        levels: tuple[float, float] = (0, 1),
    ) -> "Sorter":
        """Add context to a one-profile fit, whose log-odds need `offset` added to them.

        lambda = (needed + depth) / (slope + width), and a longer ramp of context brings it within
        `levels` at no cost in accuracy.
        """
        fields, slope = fit
        needed = slope * fields.cutting_level - offset
        # The ramp starts so low that a full set of agreements cannot make up for it.
        depth = round(max(slope - needed, 0) + FURTHEST_THRESHOLD, 3)
        width = depth + max(most_context, 0) + FURTHEST_THRESHOLD
        width = max(width, needed + depth - slope + 1)
        level = float(np.clip((needed + depth) / (slope + width), *levels))
        if level in levels:
            least_depth = (level * (slope + width - depth) - needed) / (1 - level)
            depth = max(depth, round(least_depth + 0.001, 3))
            width = (needed + depth) / level - slope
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
            cutting_level=level,
            missing=np.concatenate([earned, blank, [0]]),
            names=[*fields.names, *(veto.criterion for veto in vetoes), "context"],
        )
        return cls(weights, model, slope + width, (0, 0), (0, 0))

    def with_thresholds(self, thresholds: Thresholds, baseline: Thresholds) -> "Sorter":
        profiles = self.electre.profiles.copy()
        profiles[:, -1] += np.subtract(thresholds, self.thresholds)
        model = replace(self.electre, profiles=profiles)
        return replace(self, electre=model, thresholds=thresholds, baseline_thresholds=baseline)

    def with_stated(self, vetoes: Sequence[Veto]) -> Self:
        """With these vetoes of the analyst's, as criteria, in place of any that it had."""
        own = tuple(veto for veto in self.weights.vetoes if not veto.stated)
        if own == self.weights.vetoes and not vetoes:
            return self
        model, stop = self.electre, len(self.electre.names) - self.weighs_context
        start = stop - (len(self.weights.vetoes) - len(own))
        # A veto on a match asks nothing of the lower profile.
        barred = (
            np.array([[veto.bars == "possible", True] for veto in vetoes], bool).reshape(-1, 2).T
        )

        def spliced(values: Floats, new: Any) -> Floats:
            new = np.broadcast_to(new, (*values.shape[:-1], len(vetoes)))
            return np.concatenate([values[..., :start], new, values[..., stop:]], axis=-1)

        model = Model(
            profiles=spliced(model.profiles, barred * [veto.threshold for veto in vetoes]),
            weights=spliced(model.weights, VETO_WEIGHT),
            q=spliced(model.q, 0),
            p=spliced(model.p, 0),
            v=spliced(model.v, np.where(barred, 0, np.nan)),
            cutting_level=model.cutting_level,
            directions=[*model.directions[:start], *["gain"] * (len(vetoes) + self.weighs_context)],
            missing=None if model.missing is None else spliced(model.missing, 1),
            names=[*model.names[:start], *(v.criterion for v in vetoes), *model.names[stop:]],
        )
        return replace(self, weights=replace(self.weights, vetoes=(*own, *vetoes)), electre=model)

    @property
    def vetoes(self) -> tuple[Veto, ...]:
        """Those that are criteria. They follow the fields' criteria, and come before context."""
        return self.weights.vetoes

    @property
    def field_count(self) -> int:
        """How many criteria stand for the fields."""
        return len(self.electre.names) - len(self.vetoes) - self.weighs_context

    @property
    def shares(self) -> Floats:
        """Those criteria's weights, as shares of the fields' whole."""
        weights = self.electre.weights[: self.field_count]
        return weights / weights.sum()

    @cached_property
    def unvetoed(self) -> Model:
        v = self.electre.v.copy()
        v[:, self.field_count :] = np.nan
        return replace(self.electre, v=v)

    def veto_similarities(self, vectors: Vectors) -> list[Floats]:
        return [veto_similarity(veto, vectors) for veto in self.vetoes]

    def criteria(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x criteria."""
        return self.weights.criteria(vectors, *self.veto_similarities(vectors), context).T

    def credibility(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x profiles."""
        return in_chunks(
            lambda at: self.electre.credibility(self.criteria(vectors[at], context[at])),
            len(vectors),
        )

    def classes(self, criteria: Floats, credibility: Floats) -> Ints:
        """By the rule. The optimistic one would let a vetoed pair pass, as it is incomparable."""
        if self.rule == "pessimistic":
            return self.electre.pessimistic(credibility)
        return np.minimum(self.unvetoed.assign(criteria, self.rule), self.highest_class(criteria))

    def highest_class(self, criteria: Floats) -> Ints:
        """That the vetoes allow."""
        highest = np.full(len(criteria), MATCH)
        for veto, values in zip(self.vetoes, criteria.T[self.field_count :], strict=False):
            barred = values < veto.threshold - 1e-6  # The values may have been float32.
            highest[barred] = np.minimum(highest[barred], CLASSES.index(veto.bars) - 1)
        return highest

    def sort(self, vectors: Vectors, context: Floats) -> tuple[Floats, Ints]:
        """Each pair's two credibilities, and its class."""
        credibility = self.credibility(vectors, context)
        if self.rule == "pessimistic":  # It needs no criteria, which would be slow to make again.
            return credibility, self.electre.pessimistic(credibility)
        return credibility, in_chunks(
            lambda at: self.classes(self.criteria(vectors[at], context[at]), credibility[at]),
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

    weighs_context = False

    def criteria(self, vectors: Vectors, context: Floats) -> Floats:
        return self.weights.criteria(vectors).T

    def log_odds(self, vectors: Vectors) -> Floats:
        credibility = self.credibility(vectors, np.zeros(len(vectors)))[:, -1]
        return (self.slope * (credibility - self.electre.cutting_level)).astype(np.float32)
