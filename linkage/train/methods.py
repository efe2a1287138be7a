"""Fit the sorter that the job asks for, around the analyst's preferences."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import electre
from linkage import stages
from linkage.arrays import Mask, find
from linkage.blocking import Blocked, MoreLabels, block, one_blas_thread
from linkage.classify.assign import Scores
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import LABEL, NONMATCH
from linkage.classify.two_stage import exactly
from linkage.compare.vectors import Vectors
from linkage.errors import InputError
from linkage.job import Job
from linkage.options import FitOptions, job_of
from linkage.preferences import Preferences
from linkage.train.loop import train_learner
from linkage.train.preferences import check_limits, check_method, effects, with_rule_and_vetoes
from linkage.train.thresholds import place_thresholds
from linkage.train.two_stage import UNLABELLED, Examples, calibrated, fit_two_stage, on_fields
from linkage.train.weights import estimate_weights

Sorted = tuple[Sorter, Scores]


def fit_sorter(
    inputs: Sequence[Any],
    options: FitOptions,
    more_labels: MoreLabels | None = None,
    unread: int = 0,
) -> tuple[Sorter, Blocked, Scores]:
    """The sorter, with the pairs and scores that it was fitted on, which need not be made twice."""
    job, classifier = _method_of(job_of(options), options.get("classifier"))
    check_method(job)
    by_hand = None
    if isinstance(classifier, electre.Model):
        features = options.get("compare") is not None
        by_hand, classifier = ByHand(classifier, None if features else [*job.fields], job), None
    wanted = by_hand.wanted if by_hand else None
    resume = options.get("resume")
    blocked = block(
        inputs, job, options, estimate_weights, more_labels, resume, False, wanted, unread
    )
    job = blocked.found.job
    check_limits(job, blocked.found.weights)
    with blocked.progress.stage("training"), one_blas_thread():
        fitting = Fitting(blocked, classifier, by_hand)
        sorter, scores = fitting.sorted_under(job.preferences)
        blocked = replace(blocked, effects=effects(fitting.sorted_under, fitting.vectors, job))
    blocked.checkpoints.clear()
    return sorter, blocked, scores


@dataclass(frozen=True)
class ByHand:
    """A model that the analyst wrote."""

    model: electre.Model
    order: list[str] | None  # Of the job's fields. None for a recordlinkage.Compare's features.
    job: Job

    def __post_init__(self) -> None:
        for name, _ in self.job.preferences.for_fitting.each_left_out():
            raise InputError(f"electre.{name} cannot be fitted around a model written by hand.")

    def on(self, fields: Sequence[str]) -> electre.Model:
        if self.order and len(self.order) == len(self.model.names):
            return on_fields(self.model, [*dict.fromkeys((*self.order, *fields))], ordered=True)
        return on_fields(self.model, fields, ordered=self.order is None)

    def wanted(self, vectors: Vectors) -> Mask:
        model, rule = self.on(vectors.names), self.job.preferences.rule or "pessimistic"
        return model.assign(exactly(vectors.similarities(model.names).T), rule) != NONMATCH


@dataclass
class Fitting:
    """Each part is fitted once, however many sets of preferences are tried."""

    blocked: Blocked
    classifier: Any
    by_hand: ByHand | None
    _learners: dict[str, Sorted] = field(default_factory=dict)
    _two_stages: dict[str, Sorter] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.found = self.blocked.found
        self.vectors = stages.compare(self.blocked.pairs, self.found.weights)
        self.training = stages.compare(self.blocked.training_pairs, self.found.weights)

    def sorted_under(self, preferences: Preferences) -> Sorted:
        job, fitted = self.found.job, preferences.for_fitting
        if job.method == "two-stage":
            sorter = with_rule_and_vetoes(self._two_stage(fitted), preferences)
            return sorter, stages.score(self.vectors, sorter, job.method)
        sorter, scores = self._learner(fitted)
        if fitted == preferences:
            return sorter, scores
        return self._placed(with_rule_and_vetoes(sorter, preferences))

    def _learner(self, preferences: Preferences) -> Sorted:
        if (key := repr(preferences)) not in self._learners:
            sorter, own = train_learner(self.training, self.found, self.classifier, preferences)
            self._learners[key] = self._placed(
                sorter, own if len(own) == len(self.vectors) else None
            )
        return self._learners[key]

    def _placed(self, sorter: Sorter, own: Any = None) -> Sorted:
        job, vectors = self.found.job, self.vectors
        scores = stages.score(vectors, sorter, job.method, own)
        return place_thresholds(sorter, vectors, scores, job, self.found.missed_share), scores

    def _two_stage(self, preferences: Preferences) -> Sorter:
        if (key := repr(preferences)) not in self._two_stages:
            learner, _ = self._learner(Preferences())
            pairs, lift = self.training.candidates, self.training.context.lift
            labels = np.full(len(pairs), UNLABELLED)
            # Verdicts are on doubtful pairs, so they would misrepresent their classes.
            known = self.training.known.for_reason(LABEL)
            labels[find(pairs.keys, known.keys)] = known.classes
            examples = Examples.drawn(pairs.vectors, labels, learner, lift, self.found.job.seed)
            self._two_stages[key] = (
                calibrated(self.by_hand.on(pairs.vectors.names), examples, learner, lift, True)
                if self.by_hand
                else fit_two_stage(examples, learner, lift, preferences)
            )
        return self._two_stages[key]


def _method_of(job: Job, classifier: Any) -> tuple[Job, Any]:
    """The job with the method that `classifier` calls for, and what is left of the classifier."""
    if classifier is None:
        if job.method == "classifier":
            raise InputError("The method 'classifier' needs `classifier=` in Python.")
        return job, None
    if isinstance(classifier, electre.Model):
        if job.method == "fellegi-sunter":
            raise InputError("An electre.Model is for the method two-stage, not fellegi-sunter.")
        return job.completed(method="two-stage"), classifier
    if isinstance(classifier, electre.ElectreTri):
        stated = {**(classifier.bounds or {}), "refine": classifier.refine or None}
        stated["rule"] = None if classifier.rule == "pessimistic" else classifier.rule
        stated |= job.preferences.model_dump(exclude_none=True)
        stated = {name: value for name, value in stated.items() if value is not None}
        return Job.load(job, method="two-stage", electre=stated or None), None
    return job.completed(method="classifier"), classifier
