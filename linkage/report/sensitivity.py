"""How many pairs Electre Tri would sort differently under another lambda or other weights.

Each pair's context is held as it is, so the figures leave out knock-on effects between rivals.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES, MATCH, POSSIBLE
from linkage.result import Result

LAMBDA_STEPS = (-0.05, -0.02, -0.01, -0.005, 0, 0.005, 0.01, 0.02, 0.05)
WEIGHT_FACTORS = (0.8, 1.2)
CLOSE_PAIRS = 10_000


def to_lambda(run: Result) -> list[dict[str, Any]]:
    """The size of each class at cutting levels around the fitted one."""
    fitted, rows = run.sorter.electre.cutting_level, []
    criteria, stands_for = _sample(run) if run.sorter.rule == "optimistic" else (None, None)
    lower, upper = _credibilities(run)
    for step in LAMBDA_STEPS:
        if not 0 < fitted + step <= 1:
            continue
        if not step:  # Stored credibilities are rounded; the classes are not.
            counts = np.bincount(run.assignments["electre_class"], minlength=len(CLASSES))
        elif criteria is None:
            classes = np.where(upper >= fitted + step, MATCH, lower >= fitted + step)
            counts = np.bincount(classes, minlength=len(CLASSES))
        else:
            classes = _classes(run.sorter, criteria, cutting_level=fitted + step)
            counts = np.bincount(classes, stands_for, len(CLASSES))
        rows.append(
            {
                "level": fitted + step,
                "step": step,
                "match": counts[MATCH],
                "possible": counts[POSSIBLE],
            }
        )
    return rows


def to_weights(run: Result) -> tuple[Ints, bool]:
    """Pairs that change class, as criteria x WEIGHT_FACTORS, and whether all were counted."""
    model, (criteria, stands_for) = run.sorter.electre, _sample(run)
    fitted = _classes(run.sorter, criteria)
    changes = np.zeros((run.sorter.field_count, len(WEIGHT_FACTORS)), int)
    for criterion in np.flatnonzero(run.sorter.shares):
        for column, factor in enumerate(WEIGHT_FACTORS):
            weights = model.weights.copy()
            weights[criterion] *= factor
            changed = _classes(run.sorter, criteria, weights=weights) != fitted
            changes[criterion, column] = stands_for[changed].sum()
    return changes, len(criteria) == len(run.candidates)


def _classes(sorter: Sorter, criteria: Floats, **changed: Any) -> Ints:
    sorter = replace(sorter, electre=replace(sorter.electre, **changed))
    return sorter.classes(criteria, sorter.electre.credibility(criteria))


def _sample(run: Result) -> tuple[Floats, Ints]:
    """Some pairs' criteria, and how many pairs each stands for."""
    level = np.float32(run.sorter.electre.cutting_level)
    lower, upper = (abs(credibility - level) for credibility in _credibilities(run))
    at, stands_for = _close_pairs_and_a_sample(np.minimum(lower, upper))
    context = run.assignments["context"][at]
    return run.sorter.criteria(run.candidates.vectors[at], context), stands_for


def _credibilities(run: Result) -> list[Floats]:
    return [run.assignments[f"credibility_{c}"] for c in ("possible", "match")]


def _close_pairs_and_a_sample(distance: Floats) -> tuple[Ints, Ints]:
    """The pairs nearest a threshold and every nth of the rest, with how many each stands for."""
    if len(distance) <= 2 * CLOSE_PAIRS:
        return np.arange(len(distance)), np.ones(len(distance), int)
    close = distance < np.partition(distance, CLOSE_PAIRS)[CLOSE_PAIRS]
    stride = len(distance) // CLOSE_PAIRS
    at = np.append(np.flatnonzero(close), np.flatnonzero(~close)[::stride])
    return at, np.where(close[at], 1, stride)
