"""The training set, which a pair's context labels, and the classifiers that are fitted on it.

A candidate whose record is surely linked elsewhere is a sure nonmatch, and often a relative.
Such pairs show what Fellegi-Sunter cannot learn, as it takes fields to be independent.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import electre
from linkage.arrays import Floats, Ints, logit, sigmoid
from linkage.classify.fellegi_sunter import LEVEL_FLOORS
from linkage.classify.weights import MatchWeights
from linkage.compare.vectors import MISSING, RARITIES, Vectors
from linkage.engine import in_chunks
from linkage.errors import InputError
from linkage.resolve.context import Posterior

EXAMPLES, SYNTHETIC = 5000, 1500
FIRST_ITERATIONS = 120
SYNTHETIC_WEIGHT = 100.0  # The synthetic examples together count as this many real ones.

Examples = tuple[Ints, Ints, Floats]  # Outcomes, classes and weights.


class TrainingSet(NamedTuple):
    criteria: Floats  # Examples x criteria.
    classes: Ints  # 1 for a match.
    weights: Floats


def training_set(
    vectors: Vectors,
    own: Floats,
    posterior: Posterior,
    visible: Floats,
    weights: MatchWeights,
    label: Callable[[Vectors], Floats],
    seed: int,
    sharpening: float = 1,
) -> TrainingSet:
    """Examples for the odds of a pair that has no rival.

    `own` is the current log-odds without context. `visible` is, for each pair, the share of
    nonmatches like it that blocking could have made. `label` scores the synthetic vectors.
    The log-odds of all the labels are multiplied by `sharpening`.
    """
    random = np.random.default_rng(seed)
    lift = np.float32(-np.log(posterior.free_share))
    parts = [_synthetic(vectors, weights, lambda some: (label(some) + lift) * sharpening, random)]
    if len(vectors):
        posterior = replace(posterior, log_odds=posterior.log_odds * sharpening)
        parts.append(_real(vectors, own + lift, posterior, visible, random))
    outcomes, classes, weight = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    return TrainingSet(weights.criteria(Vectors(vectors.names, outcomes)).T, classes, weight)


def fit_electre(
    examples: TrainingSet,
    weights: MatchWeights,
    start: electre.Fit | None = None,
    shares: Mapping[str, Any] | None = None,
) -> electre.Fit:
    """Fit one profile by the two linear programs and the refinement, or refine an earlier fit.

    The programs only start it, with weights and lambda. The analyst's `shares` limit those.
    """
    bounds = {"weights": shares} if shares else None
    # A few criteria must each be strong to reach the same odds, so their strength costs less.
    penalty = 0.001 * min(len(weights.criterion_names), 10)
    if start:
        return electre.refine(
            start.model, *examples, slope=start.slope, penalty=penalty, bounds=bounds
        )
    model = electre.fit(*examples, names=weights.criterion_names, bounds=bounds).model
    # Only examples on a ramp move it, so each starts as wide as its criterion's range.
    low, high = (np.nan_to_num(end.reduce(examples.criteria)) for end in (np.fmin, np.fmax))
    wide = replace(model, profiles=high, q=np.zeros_like(high), p=high - low + 1e-3)
    return electre.refine(
        wide, *examples, max_iter=FIRST_ITERATIONS, penalty=penalty, bounds=bounds
    )


def fit_classifier(
    classifier: Any, examples: TrainingSet, weights: MatchWeights, offset: float, seed: int
) -> Callable[[Vectors], Floats]:
    """Fit a scikit-learn classifier. The result gives its log-odds, plus `offset`."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} has no predict_proba, so it cannot rank pairs."
        )
    X, y, weight = examples
    # Few classifiers take weights as uneven as ours, so draw by their root and weigh by the rest.
    weighs = has_fit_parameter(classifier, "sample_weight")
    chance = np.sqrt(weight) if weighs else weight
    at = np.random.default_rng(seed).choice(len(y), 4 * EXAMPLES, p=chance / chance.sum())
    at = np.append(at, [y.argmin(), y.argmax()])
    rest = {"sample_weight": chance[at] / chance[at].mean()} if weighs else {}
    fitted = clone(classifier).fit(np.nan_to_num(X[at]), y[at], **rest)

    def log_odds(vectors: Vectors) -> Floats:
        def of(at: slice) -> Floats:
            return logit(fitted.predict_proba(np.nan_to_num(weights.criteria(vectors[at]).T))[:, 1])

        scores = in_chunks(of, len(vectors)) if len(vectors) else np.empty(0)
        return scores.astype(np.float32) + np.float32(offset)

    return log_odds


def _real(
    vectors: Vectors,
    own: Floats,
    posterior: Posterior,
    visible: Floats,
    random: np.random.Generator,
) -> Examples:
    """Each pair is a nonmatch and a match, in proportion to its probability."""
    matched, belief = posterior.probability, sigmoid(own)
    weights = np.concatenate([(1 - matched) * _nonmatch_weight(posterior, visible), matched])
    # Examples that the model already gets right say little, so few of them stand for the rest.
    interest = weights * (np.concatenate([belief, 1 - belief]) + 0.002)
    drawn, copies = _systematic(interest, EXAMPLES, random)
    return vectors[drawn % len(vectors)].outcomes, drawn // len(vectors), weights[drawn] * copies


def synthetic_vectors(
    vectors: Vectors, weights: MatchWeights, random: np.random.Generator
) -> Vectors:
    """Vectors with some fields drawn from m and the rest from u, and the rarities of real ones.

    They steady a fit where real examples are few.
    """
    alike = random.random((len(vectors.names), SYNTHETIC)) < random.uniform(0.2, 1, SYNTHETIC)
    grades, baseline = np.empty(alike.shape, np.uint16), weights.baseline
    for row, as_match, m, u in zip(grades, alike, baseline.m, baseline.u, strict=True):
        row[:] = np.where(as_match, *(random.choice(LEVEL_FLOORS, SYNTHETIC, p=p) for p in (m, u)))
    grades[random.random(alike.shape) < 0.1] = MISSING
    outcomes = grades * np.uint16(RARITIES)
    if len(vectors):
        outcomes += vectors[random.integers(len(vectors), size=SYNTHETIC)].outcomes % RARITIES
    return Vectors(vectors.names, outcomes)


def _synthetic(
    vectors: Vectors,
    weights: MatchWeights,
    label: Callable[[Vectors], Floats],
    random: np.random.Generator,
) -> Examples:
    outcomes = synthetic_vectors(vectors, weights, random).outcomes
    log_odds = label(Vectors(vectors.names, outcomes))
    chance = sigmoid(np.concatenate([-log_odds, log_odds]))
    extremes = [log_odds.argmin(), SYNTHETIC + log_odds.argmax()]
    kept = np.union1d(np.flatnonzero(chance > 1e-3), extremes)
    weight = chance[kept] * (SYNTHETIC_WEIGHT / SYNTHETIC)
    return outcomes[:, kept % SYNTHETIC], kept // SYNTHETIC, weight


def _nonmatch_weight(posterior: Posterior, visible: Floats) -> Floats:
    """Let the nonmatches that have a rival stand for those without, whose class is in doubt."""
    free = posterior.free_share
    if posterior.unrivalled is None:
        return np.ones(len(posterior.log_odds))
    rivalled = min(1 / max(1 - free, 1e-9), 5)
    unrivalled = (1 - rivalled * (1 - free)) / free
    weight = rivalled + (unrivalled - rivalled) * np.exp(posterior.unrivalled)
    return free * np.where(visible < 1, 1 / visible, weight)


def _systematic(sizes: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw about `count` items in proportion to size, and say how many each stands for."""
    total = np.cumsum(sizes, dtype=float)
    step = total[-1] / count
    drawn = np.unique(np.searchsorted(total, step * (np.arange(count) + random.random())))
    return drawn, np.maximum(step / sizes[drawn], 1)
