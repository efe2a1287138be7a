"""Fit a sorter on bare comparison vectors, whose records are not known."""

import numpy as np

import electre
from linkage import stages
from linkage.arrays import Ints, logit
from linkage.classify.electre_tri import Sorter, ThreeClassSorter
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.classify.weights import MatchWeights
from linkage.compare.vectors import Vectors
from linkage.errors import InputError
from linkage.job import Job
from linkage.resolve.context import Posterior
from linkage.train.em import fit_fellegi_sunter
from linkage.train.examples import fit_electre, training_set
from linkage.train.thresholds import place_thresholds
from linkage.train.two_stage import UNLABELLED, Examples, fit_two_stage


def fit_on_vectors(vectors: Vectors, classes: Ints, job: Job) -> Sorter:
    """`classes` holds each pair's position in CLASSES, or UNLABELLED."""
    if job.method == "two-stage":
        two_classes = np.where(classes == POSSIBLE, UNLABELLED, classes)
        learner = fit_on_vectors(vectors, two_classes, job.completed(method="electre"))
        examples = Examples.drawn(vectors, classes, learner, 0, job.seed)
        return fit_two_stage(examples, learner, 0, job.preferences)
    matches = np.select([classes == MATCH, classes == NONMATCH], [1, 0], np.nan)
    weights = MatchWeights(fit_fellegi_sunter(vectors, matches), graded=vectors.names)
    log_odds = weights.log_odds(vectors)
    if not (classes == POSSIBLE).any():
        posterior = Posterior(np.where(np.isnan(matches), log_odds, logit(matches)))
        taught = training_set(
            vectors, log_odds, posterior, np.ones(len(vectors)), weights, weights.log_odds, job.seed
        )
        sorter = Sorter.build(weights, fit_electre(taught, weights))
        pairs = stages.ComparisonVectors.unrelated(vectors)
        return place_thresholds(sorter, pairs, stages.score(pairs, sorter, job.method), job)

    if not (classes == NONMATCH).any():
        raise InputError("Labels with possible pairs need nonmatches too. Add some.")
    at = np.flatnonzero(classes != UNLABELLED)
    lower, upper = electre.fit_profiles(log_odds[at, None], classes[at]).profiles[:, 0].tolist()
    criteria = weights.criteria(vectors[at]).T
    model, slope = electre.fit(criteria, classes[at], names=weights.criterion_names, refine=True)
    return ThreeClassSorter(weights, model, slope, (0, 0), (lower, upper))
