"""Correct a sorter by verdicts on the pairs that it doubted.

Among all the candidates a few hundred verdicts would weigh nothing, as the other pairs are labelled
by the very model that they should correct. So here those count only as a prior.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

import electre
from linkage import stages
from linkage.arrays import Floats, Ints, find, logit, sigmoid
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.resolve.cluster_evidence import VERDICT
from linkage.resolve.context import Posterior
from linkage.train.examples import TrainingSet, fit_electre, training_set

PRIOR_VERDICTS = 60  # The sorter as it stands weighs as much as so many verdicts at even odds.
LEAST_NONMATCHES = 0.05


def fair_verdicts(vectors: stages.ComparisonVectors, log_odds: Floats) -> tuple[Ints, Ints]:
    """The candidates whose class is known and that were not chosen for it, and 1 for each match.

    A list of known links shows nothing of how often such pairs are false. It gives itself away
    by having hardly a nonmatch among the pairs that the sorter doubts.
    """
    known = vectors.known
    at = find(vectors.candidates.keys, known.keys)
    doubted, fair = np.abs(log_odds[at]) < VERDICT, known.classes != POSSIBLE
    for reason in np.unique(known.reasons):
        classes = known.classes[(known.reasons == reason) & doubted]
        if np.sum(classes == NONMATCH) <= LEAST_NONMATCHES * len(classes):
            fair &= known.reasons != reason
    return at[fair], (known.classes[fair] == MATCH).astype(int)


def recalibrated(
    fit: electre.Fit,
    sorter: Sorter,
    vectors: stages.ComparisonVectors,
    own: Floats,
    lift: float,
    seed: int,
    shares: Mapping[str, Any] | None = None,
) -> electre.Fit | None:
    """None if there are no fair verdicts. `lift` is what having no rival adds to `own`."""
    pairs, weights = vectors.candidates, sorter.weights
    unrivalled = weights.doubted(own + np.float32(lift))
    at, classes = fair_verdicts(vectors, unrivalled)
    if len(at) == 0:
        return None
    # A nonmatch counts only as far as no rival explains it.
    weight = np.ones(len(at))
    if (free := vectors.context.rivals(pairs.left, pairs.right, own).unrivalled) is not None:
        weight *= np.where(classes, 1, np.exp(free[at]))

    prior = training_set(
        pairs.vectors,
        unrivalled,
        Posterior(unrivalled),
        np.ones(len(pairs)),
        weights,
        lambda some: weights.doubted(sorter.log_odds(some) + lift),
        seed,
    )
    if weights.namesakes:  # The profile is to hold that doubt itself from now on.
        fit = fit_electre(prior, weights, fit, shares)
    # An example's information is p(1 - p), which is 1/4 at even odds.
    p = fit.probability(fit.model.credibility(prior.criteria)[:, 0])
    weight *= max(4 * prior.weights @ (p * (1 - p)) / PRIOR_VERDICTS, 1)
    criteria = weights.criteria(pairs.vectors[at]).T
    both = np.vstack([prior.criteria, criteria]), np.append(prior.classes, classes)
    believed: Floats = np.ones(len(at))
    for _ in range(2):
        examples = TrainingSet(*both, np.append(prior.weights, weight * believed))
        fit = fit_electre(examples, weights, fit, shares)
        # A verdict that the others have not made credible is likely to be a slip.
        p = fit.probability(fit.model.credibility(criteria)[:, 0])
        believed = sigmoid(logit(np.where(classes, p, 1 - p)) + VERDICT)
    return fit
