"""Fit Fellegi-Sunter's m, u and prior by expectation-maximisation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linkage.arrays import Floats, logit, sigmoid
from linkage.classify.fellegi_sunter import LEVEL_FLOORS, FellegiSunter, levels, tally
from linkage.classify.weights import MatchWeights
from linkage.compare.vectors import MISSING, Vectors

DISAGREEING = -2.0  # Evidence, in nats, below which a group as a whole has failed.


def expectation_maximisation(
    weights: MatchWeights,
    vectors: Vectors,
    totals: Floats,
    pairs: float,
    expected_matches: Callable[[MatchWeights], Floats],
    rounds: int,
    tolerance: float,
) -> tuple[MatchWeights, Floats]:
    """The weights, and the matches expected at each vector.

    `totals` counts all the `pairs` by field and comparison level. Those that `vectors` leaves out
    are taken to be nonmatches.
    """
    seen = levels(vectors)
    for _ in range(rounds):
        # E step: the number of matches that each vector stands for, under the current weights.
        matched, last = expected_matches(weights), weights.baseline
        # M step: m is each level's share of the matches, and u its share of the other pairs.
        at = np.flatnonzero(matched > 1e-4)
        hits = tally(seen[:, at], matched[at])
        baseline = last.updated(hits, totals - hits, prior_log_odds(matched.sum(), pairs))
        weights = replace(_with_floors(weights, vectors[at], matched[at]), baseline=baseline)
        if baseline.distance(last) < tolerance:
            break
    return weights, matched


def prior_log_odds(links: float, pairs: float) -> float:
    return float(np.log((links + 0.01) / max(pairs - links, 1)))


def fit_fellegi_sunter(vectors: Vectors, matches: Floats | None = None) -> FellegiSunter:
    """Fit on bare vectors, of which some may be labelled: 1 match, 0 nonmatch, NaN unknown.

    >>> vectors = Vectors.of([[1, 1, 1]] * 9 + [[0, 1, 0], [0, 0, 1], [0, 0, 0]] * 20)
    >>> (fit_fellegi_sunter(vectors).log_odds(vectors) > 0).sum().item()
    9
    """
    labels = np.full(len(vectors), np.nan) if matches is None else np.asarray(matches, float)
    # Pairs with the same levels and label are merged into one pattern.
    rows = np.vstack([LEVEL_FLOORS.take(levels(vectors), mode="clip"), np.nan_to_num(labels + 1)])
    rows[:-1][vectors.grades == MISSING] = MISSING
    packed = np.ascontiguousarray(rows.T, np.uint8).view(f"V{len(rows)}").ravel()
    _, at, counts = np.unique(packed, return_index=True, return_counts=True)
    patterns, labels = vectors[at], labels[at]

    def expected_matches(weights: MatchWeights) -> Floats:
        chance = np.where(np.isnan(labels), sigmoid(weights.log_odds(patterns)), labels)
        return chance.astype(float) * counts

    totals = tally(levels(patterns), counts)
    start = MatchWeights(FellegiSunter.untrained(vectors.names, totals, float(logit(0.1))))
    fitted, _ = expectation_maximisation(
        start, patterns, totals, len(vectors), expected_matches, rounds=500, tolerance=1e-5
    )
    return fitted.baseline


def _with_floors(weights: MatchWeights, vectors: Vectors, matched: Floats) -> MatchWeights:
    """A group's failure costs no more than the log of how often it fails in a match."""
    if not weights.groups:
        return weights
    evidence, groups = weights.baseline.evidence(vectors), []
    for group in weights.groups:
        failed = evidence[weights.rows(group.fields)].sum(axis=0) < DISAGREEING
        share = (matched @ failed + 0.1) / (matched.sum() + 4)
        groups.append(replace(group, floor=min(float(np.log(share)), DISAGREEING)))
    return replace(weights, groups=tuple(groups))
