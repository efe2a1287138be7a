"""Train Electre Tri on what the pairs' contexts reveal.

A candidate whose record is surely linked elsewhere is a sure nonmatch, and often a relative.
Such pairs teach what Fellegi-Sunter cannot learn, as it takes fields to be independent.
"""

from typing import Any

import numpy as np

import electre
from linkage.arrays import Floats, Ints, logit, sigmoid
from linkage.compare.vectors import MISSING, RARITIES, Vectors
from linkage.engine import in_chunks
from linkage.errors import InputError
from linkage.sort.context import Verdict
from linkage.sort.evidence import Evidence
from linkage.sort.fellegi_sunter import LEVEL_FLOORS

EXAMPLES, BLENDS = 5000, 1500
BLEND_WEIGHT = 100.0  # The blends together count as this many examples.

Examples = tuple[Ints, Ints, Floats]  # Outcomes, classes and weights.


def train(
    vectors: Vectors,
    own: Floats,
    verdict: Verdict,
    visible: Floats,
    teacher: Evidence,
    start: electre.Fit | None,
    seed: int,
) -> electre.Fit:
    """Fit one profile, for the odds of a pair that has no rival.

    `own` is the current log-odds without context. `visible` is, for each pair, the share of
    nonmatches like it that blocking could have made.
    """
    X, y, weight = _lesson(vectors, own, verdict, visible, teacher, seed)
    if start:
        return electre.refine(start.model, X, y, weight, slope=start.slope)
    return electre.fit(X, y, weight, names=teacher.names, refine=True)


def stand_in(
    classifier: Any,
    vectors: Vectors,
    own: Floats,
    verdict: Verdict,
    visible: Floats,
    teacher: Evidence,
    seed: int,
    scored: Vectors,
) -> Floats:
    """Give a scikit-learn classifier the same lesson, and return its log-odds of `scored`."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} has no predict_proba, so it cannot rank pairs."
        )
    X, y, weight = _lesson(vectors, own, verdict, visible, teacher, seed)
    # Few classifiers take weights as uneven as ours, so draw by their root and weigh by the rest.
    weighs = has_fit_parameter(classifier, "sample_weight")
    chance = np.sqrt(weight) if weighs else weight
    at = np.random.default_rng(seed).choice(len(y), 4 * EXAMPLES, p=chance / chance.sum())
    at = np.append(at, [y.argmin(), y.argmax()])
    rest = {"sample_weight": chance[at] / chance[at].mean()} if weighs else {}
    fitted = clone(classifier).fit(np.nan_to_num(X[at]), y[at], **rest)

    def log_odds(at: slice) -> Floats:
        return logit(fitted.predict_proba(np.nan_to_num(teacher.criteria(scored[at]).T))[:, 1])

    return in_chunks(log_odds, len(scored)).astype(np.float32) if len(scored) else own


def _lesson(
    vectors: Vectors, own: Floats, verdict: Verdict, visible: Floats, teacher: Evidence, seed: int
) -> tuple[Floats, Ints, Floats]:
    random = np.random.default_rng(seed)
    lift = np.float32(-np.log(verdict.free_share))
    parts = [_blends(vectors, teacher, lift, random)]
    if len(vectors):
        parts.append(_examples(vectors, own + lift, verdict, visible, random))
    outcomes, y, weight = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    return teacher.criteria(Vectors(vectors.names, outcomes)).T, y, weight


def _examples(
    vectors: Vectors, own: Floats, verdict: Verdict, visible: Floats, random: np.random.Generator
) -> Examples:
    """Each pair is a nonmatch and a match, in proportion to its probability."""
    matched, belief = verdict.probability, sigmoid(own)
    weights = np.concatenate([(1 - matched) * _nonmatch_weight(verdict, visible), matched])
    # Examples that the model already gets right say little, so few of them stand for the rest.
    interest = weights * (np.concatenate([belief, 1 - belief]) + 0.002)
    drawn, copies = _systematic(interest, EXAMPLES, random)
    return vectors[drawn % len(vectors)].outcomes, drawn // len(vectors), weights[drawn] * copies


def _blends(
    vectors: Vectors, teacher: Evidence, lift: np.floating, random: np.random.Generator
) -> Examples:
    """Where examples are few, the teacher's word on blends of a match and a nonmatch stands in."""
    alike = random.random((len(vectors.names), BLENDS)) < random.uniform(0.2, 1, BLENDS)
    grades = np.empty(alike.shape, np.uint16)
    for row, as_match, m, u in zip(
        grades, alike, teacher.baseline.m, teacher.baseline.u, strict=True
    ):
        row[:] = np.where(as_match, *(random.choice(LEVEL_FLOORS, BLENDS, p=p) for p in (m, u)))
    grades[random.random(alike.shape) < 0.1] = MISSING
    outcomes = grades * np.uint16(RARITIES)
    if len(vectors):
        outcomes += vectors[random.integers(len(vectors), size=BLENDS)].outcomes % RARITIES
    log_odds = teacher.log_odds(Vectors(vectors.names, outcomes)) + lift
    said = sigmoid(np.concatenate([-log_odds, log_odds]))
    kept = np.union1d(np.flatnonzero(said > 1e-3), [log_odds.argmin(), BLENDS + log_odds.argmax()])
    return outcomes[:, kept % BLENDS], kept // BLENDS, said[kept] * (BLEND_WEIGHT / BLENDS)


def _nonmatch_weight(verdict: Verdict, visible: Floats) -> Floats:
    """Let the nonmatches that have a rival stand for those without, whose class is in doubt."""
    free = verdict.free_share
    if verdict.unrivalled is None:
        return np.ones(len(verdict.log_odds))
    rivalled = min(1 / max(1 - free, 1e-9), 5)
    unrivalled = (1 - rivalled * (1 - free)) / free
    weight = rivalled + (unrivalled - rivalled) * np.exp(verdict.unrivalled)
    return free * np.where(visible < 1, 1 / visible, weight)


def _systematic(sizes: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw about `count` items in proportion to size, and say how many each stands for."""
    total = np.cumsum(sizes, dtype=float)
    step = total[-1] / count
    drawn = np.unique(np.searchsorted(total, step * (np.arange(count) + random.random())))
    return drawn, np.maximum(step / sizes[drawn], 1)
