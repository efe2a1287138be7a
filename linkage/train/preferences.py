"""Check the analyst's preferences against a run's fields, and count what each of them changed."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from electre import Model
from electre.bounds import Bounds
from linkage import stages
from linkage.arrays import Ints
from linkage.classify.assign import Scores
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES
from linkage.classify.weights import MatchWeights
from linkage.errors import InputError, suggest
from linkage.fields.base import Veto
from linkage.job import Job
from linkage.preferences import Preferences
from linkage.train.two_stage import raw_criteria

HIGHEST_LEVEL = 0.99  # Context needs some of the default's weight.


def check_method(job: Job) -> None:
    """What can be refused before any work."""
    given = job.preferences.model_dump(exclude_none=True)
    if given and job.method not in ("electre", "two-stage"):
        raise InputError(f"`electre` is for the methods electre and two-stage, not {job.method}.")
    for setting in ("profiles", "q", "p", "refine") if job.method == "electre" else ():
        if setting in given:
            raise InputError(
                f"electre.{setting} is for the method two-stage, whose criteria are similarities. "
                "The default's are evidence, and it is always refined."
            )


def check_limits(job: Job, weights: MatchWeights) -> None:
    raw, bounds = job.method == "two-stage", job.preferences.bounds
    names = raw_criteria(weights.fields) if raw else weights.criterion_names
    try:
        limits = Bounds.of(Model(np.zeros((2, len(names))), 1, names=names), bounds)
    except ValueError as error:
        message = str(error).replace("bounds must allow q <= p <= v", "electre.q must not exceed p")
        for number, name in enumerate(CLASSES[1:]):
            message = message.replace(f"profile {number}", f"the {name} profile")
        raise InputError(f"{message.replace('bounds.', 'electre.')}.") from None
    for at in np.flatnonzero(((limits.profiles.low > 1) | (limits.profiles.high < 0)).any(axis=0)):
        raise InputError(f"electre.profiles.{names[at]} must allow a similarity from 0 to 1.")
    if not raw and limits.cutting_level.low > HIGHEST_LEVEL:
        raise InputError(
            f"electre.cutting_level must allow {HIGHEST_LEVEL} or less in this method."
        )


def suited_to_model(job: Job, fitted: Job, sorter: Sorter) -> Job:
    """The job for a model that is already fitted. What it leaves unsaid is as the model has it."""
    two_stage, own = not sorter.weighs_context, fitted.preferences
    if two_stage and job.method == "electre":
        job = job.completed(method="two-stage")
    if (job.method == "two-stage") != two_stage:
        raise InputError(f"The model was not fitted for the method {job.method}. Fit it again.")
    if two_stage and (job.aims, job.clerical_budget) != (fitted.aims, fitted.clerical_budget):
        raise InputError(
            "A two-stage model has no thresholds to move. Fit it again for another precision, "
            "recall or clerical budget."
        )
    stated = job.preferences.model_dump(exclude_none=True)
    for name, limit in job.preferences.for_fitting.model_dump(exclude_none=True).items():
        if limit != getattr(own, name):
            raise InputError(f"electre.{name} is not the model's, so it needs a new fit.")
    for name in ("veto_match", "veto_possible"):
        if name in stated:
            stated[name] = (getattr(own, name) or {}) | stated[name]
    job = job.completed(electre=own.model_copy(update=stated) if stated else fitted.electre)
    check_method(job)
    return job


def with_rule_and_vetoes(sorter: Sorter, preferences: Preferences) -> Sorter:
    """These need no fitting."""
    fields = raw_criteria(sorter.weights.fields)
    vetoes = [
        *_vetoes("match", preferences.veto_match, fields),
        *_vetoes("possible", preferences.veto_possible, fields),
    ]
    return replace(sorter.with_stated(vetoes), rule=preferences.rule or "pessimistic")


def effects(
    sorted_under: Callable[[Preferences], tuple[Sorter, Scores]],
    vectors: stages.ComparisonVectors,
    job: Job,
    refitting: bool = True,
) -> dict[str, int]:
    """For each preference, how many pairs would have another class without it.

    Those that a model was fitted around can be counted only by `refitting` it.
    """

    def classes(preferences: Preferences) -> Ints:
        sorter, scores = sorted_under(preferences)
        entities = stages.resolve(stages.classify(vectors, sorter, job.method, scores))
        return entities.decisions.assignments["class"]

    others = {
        name: rest
        for name, rest in job.preferences.each_left_out()
        if refitting or rest.for_fitting == job.preferences.for_fitting
    }
    with_all = classes(job.preferences) if others else None
    return {name: int((classes(rest) != with_all).sum()) for name, rest in others.items()}


def _vetoes(bars: Any, thresholds: Mapping[str, float] | None, fields: list[str]) -> list[Veto]:
    by_lower_case = {field.lower(): field for field in fields}
    vetoes = []
    for name, threshold in (thresholds or {}).items():
        setting = f"veto_{bars}.{name}"
        if not (field := name if name in fields else by_lower_case.get(name.lower())):
            raise InputError(f"electre.{setting} names no field. {suggest(name, fields)}")
        vetoes.append(Veto(setting, threshold, (field,), bars=bars, stated=True))
    return vetoes
