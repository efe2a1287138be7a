"""Fit the paper's two stages on raw similarities, from labels or from the learner's classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

import electre
from electre.bounds import Bounds
from electre.descent import minimize
from linkage.arrays import Floats, Ints, sigmoid
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES, MATCH, NONMATCH, POSSIBLE
from linkage.classify.two_stage import Calibration, TwoStageSorter
from linkage.compare.vectors import EXACT, Vectors
from linkage.errors import InputError, suggest
from linkage.job import RESERVED_NAMES
from linkage.preferences import Preferences
from linkage.train.examples import SYNTHETIC, SYNTHETIC_WEIGHT, TrainingSet, synthetic_vectors

UNLABELLED = -1
PER_CLASS = 2_000  # Examples drawn from each of the learner's classes.
ENOUGH_LABELS = 10  # From so many, a class is taught by its labels alone.
ROUNDS, STEP = 3, 0.1  # Of the search for q and p, and its grid in units of similarity.
SLOPE_PENALTY = 1e-4  # It keeps the slopes finite where the classes are separable.


@dataclass(frozen=True)
class Examples:
    """Pairs with their classes, and the learner's log-odds for each if it had no rival."""

    vectors: Vectors
    classes: Ints
    labelled: np.ndarray
    log_odds: Floats
    stands_for: Floats  # How many pairs.

    @classmethod
    def drawn(
        cls, vectors: Vectors, labels: Ints, learner: Sorter, lift: float, seed: int
    ) -> "Examples":
        """`labels` has each pair's class, or UNLABELLED. Synthetic pairs fill the gaps."""
        random, real = np.random.default_rng(seed), len(vectors)
        synthetic = synthetic_vectors(vectors, learner.weights, random)
        vectors = Vectors(vectors.names, np.hstack([vectors.outcomes, synthetic.outcomes]))
        labels = np.append(labels, np.full(SYNTHETIC, UNLABELLED))
        log_odds = learner.log_odds(vectors) + lift
        classes = np.digitize(log_odds, learner.thresholds)
        classes[(classes == MATCH) & learner.weights.any_veto(vectors)] = POSSIBLE
        labelled = labels != UNLABELLED
        classes[labelled] = labels[labelled]

        stands_for = np.zeros(len(classes))
        stands_for[real:] = SYNTHETIC_WEIGHT / SYNTHETIC
        for own in (False, True):
            for each in range(len(CLASSES)):
                members = np.flatnonzero((classes[:real] == each) & (labelled[:real] == own))
                chosen = random.permutation(members)[:PER_CLASS]
                stands_for[chosen] = len(members) / max(len(chosen), 1)
        at = np.flatnonzero(stands_for)
        return cls(vectors[at], classes[at], labelled[at], log_odds[at], stands_for[at])

    def training_set(self, names: Sequence[str]) -> TrainingSet:
        counts = np.bincount(self.classes[self.labelled], minlength=len(CLASSES))
        at = np.flatnonzero(self.labelled | (counts < ENOUGH_LABELS)[self.classes])
        if not (self.classes[at] == MATCH).any() or not (self.classes[at] == NONMATCH).any():
            # Nothing is sure, so the ends of the scale stand in for those classes.
            ends = Vectors.of(np.repeat([[0], [1]], len(names), axis=1), names).similarities().T
            criteria = np.vstack([self.vectors[at].similarities(names).T, ends])
            classes = np.append(self.classes[at], [NONMATCH, MATCH])
            return TrainingSet(criteria, classes, np.append(self.stands_for[at], [1, 1]))
        classes, weights = self.classes[at], self.stands_for[at]
        # Halfway between equal classes and true counts: the possible pairs are few, but matter.
        weights = weights / np.sqrt(np.bincount(classes, weights))[classes]
        weights *= len(at) / weights.sum()
        return TrainingSet(self.vectors[at].similarities(names).T, classes, weights)


def fit_two_stage(
    examples: Examples, learner: Sorter, lift: float, preferences: Preferences
) -> TwoStageSorter:
    names, bounds = raw_criteria(examples.vectors.names), preferences.bounds
    taught = examples.training_set(names)
    model = _in_whole_percents(electre.fit_profiles(*taught, names=names, bounds=bounds), bounds)
    for _ in range(ROUNDS):
        model = electre.fit_weights(model, *taught, bounds=bounds, balance=False)
        model = electre.fit_thresholds(model, *taught, step=STEP, bounds=bounds, balance=False)
    model = electre.fit_weights(model, *taught, bounds=bounds, balance=False)
    if preferences.refine:
        anywhere = {name: {"min": 0, "max": 1} for name in names}
        within = bounds | {"profiles": anywhere | bounds.get("profiles", {})}
        model = electre.refine(model, *taught, bounds=within).model
    return calibrated(_without_noise(model, bounds), examples, learner, lift)


def calibrated(
    model: electre.Model, examples: Examples, learner: Sorter, lift: float, by_hand: bool = False
) -> TwoStageSorter:
    """Give a model probabilities, by a logistic regression on its two credibilities."""
    distance = model.credibility(examples.vectors.similarities(model.names).T) - model.cutting_level
    terms = np.column_stack([distance, np.ones(len(distance))])
    sure = examples.labelled & (examples.classes != POSSIBLE)
    matched = np.where(sure, examples.classes == MATCH, sigmoid(examples.log_odds))

    def loss(point: Floats) -> tuple[float, Floats]:
        log_odds = terms @ point
        losses = np.logaddexp(0, log_odds) - matched * log_odds
        gradient = (examples.stands_for * (sigmoid(log_odds) - matched)) @ terms
        return (
            examples.stands_for @ losses + SLOPE_PENALTY * point @ point / 2,
            gradient + SLOPE_PENALTY * point,
        )

    ranges = [(0, None), (0, None), (None, None)]
    lower, upper, offset = minimize(loss, [10, 10, 0], jac=True, bounds=ranges).x.tolist()
    calibration = Calibration((lower, upper), offset - (lower + upper) * model.cutting_level, lift)
    return TwoStageSorter(
        learner.weights,
        model,
        slope=lower + upper,
        thresholds=learner.thresholds,
        baseline_thresholds=learner.baseline_thresholds,
        calibration=calibration,
        by_hand=by_hand,
    )


def raw_criteria(fields: Sequence[str]) -> list[str]:
    """The fields that compare the two records themselves."""
    return [name for name in fields if name not in RESERVED_NAMES]


def on_fields(model: electre.Model, fields: Sequence[str], ordered: bool) -> electre.Model:
    """A model written by hand, with two profiles, and with its criteria named for their fields.

    Unnamed criteria are taken by position, if the user has `ordered` the fields or it is all one.
    """
    fields, count = raw_criteria(fields), len(model.names)
    if len(model.profiles) > 2:
        raise InputError("The model must have one profile, or two: for possible, and for match.")
    if model.profiles.max() > 1:
        raise InputError("The model's profiles must be similarities, from 0 to 1.")
    if model.names == electre.Model([0] * count, 1).names and not {*model.names} <= {*fields}:
        alike = all(
            np.array_equal(values, np.roll(values, 1, axis=-1), equal_nan=True)
            for values in (model.profiles, model.weights, model.q, model.p, model.v, model.signs)
        )
        if count != len(fields) or not (ordered or alike):
            raise InputError(f"Give the model `names`, from the fields {', '.join(fields)}.")
        model = replace(model, names=tuple(fields))
    for name in model.names:
        if name not in fields:
            raise InputError(f"The model's criterion {name!r} is no field. {suggest(name, fields)}")
    return replace(model, profiles=model.profiles[[0, -1]]) if len(model.profiles) == 1 else model


def _without_noise(model: electre.Model, bounds: dict[str, object]) -> electre.Model:
    """Weights and lambda to four decimals, so that the solver's last digits decide no tie."""
    limits, weights = Bounds.of(model, bounds), model.weights.round(4)
    weights[np.argmax(np.minimum(weights - limits.weights.low, limits.weights.high - weights))] += (
        1 - weights.sum()
    )
    allowed = np.allclose(limits.weights.clip(weights), weights, 0, 1e-12)
    return replace(
        model,
        weights=weights.round(4) if allowed else model.weights,
        cutting_level=float(limits.cutting_level.clip(round(model.cutting_level, 4))),
    )


def _in_whole_percents(model: electre.Model, bounds: dict[str, object]) -> electre.Model:
    """Similarities are whole percents, so a profile can be too. Its ramp starts wide."""
    limits = Bounds.of(model, bounds)
    profiles = limits.profiles.clip(
        np.ceil((model.profiles * EXACT).round(5)).clip(0, EXACT) / EXACT
    )
    q = limits.q.clip(0)
    p = limits.p.clip(np.maximum((0.6 * profiles).round(2), q))
    return replace(model, profiles=profiles, q=q, p=p, missing=np.full(len(model.names), 0.5))
