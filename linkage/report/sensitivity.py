"""How many pairs Electre Tri would sort differently under another lambda or other weights.

Each pair's context is held as it is, so the figures leave out knock-on effects between rivals.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.result import Result

LAMBDA_STEPS = (-0.05, -0.02, -0.01, -0.005, 0, 0.005, 0.01, 0.02, 0.05)
WEIGHT_FACTORS = (0.8, 1.2)
CLOSE_PAIRS = 10_000


def to_lambda(run: Result) -> list[dict[str, Any]]:
    """The size of each class at cutting levels around the fitted one."""
    lower, upper = _credibilities(run)
    fitted, rows = run.sorter.electre.cutting_level, []
    for step in LAMBDA_STEPS:
        if not 0 < fitted + step <= 1:
            continue
        if step:
            kept, matches = (np.count_nonzero(c >= fitted + step) for c in (lower, upper))
        else:  # Stored credibilities are rounded; the classes are not.
            kept, matches = (
                np.count_nonzero(run.assignments["electre_class"] >= c) for c in (1, 2)
            )
        rows.append(
            {"level": fitted + step, "step": step, "match": matches, "possible": kept - matches}
        )
    return rows


def to_weights(run: Result) -> tuple[Ints, bool]:
    """Pairs that change class, as criteria x WEIGHT_FACTORS, and whether all were counted."""
    model = run.sorter.electre
    lower, upper = (abs(c - np.float32(model.cutting_level)) for c in _credibilities(run))
    at, stands_for = _close_pairs_and_a_sample(np.minimum(lower, upper))
    context = run.assignments["context"][at]
    criteria = run.sorter.criteria(run.candidates.vectors[at], context)
    fitted = model.assign(criteria)
    changes = np.zeros((len(model.names), len(WEIGHT_FACTORS)), int)
    for criterion in np.flatnonzero(model.weights):
        for column, factor in enumerate(WEIGHT_FACTORS):
            weights = model.weights.copy()
            weights[criterion] *= factor
            changed = replace(model, weights=weights).assign(criteria) != fitted
            changes[criterion, column] = stands_for[changed].sum()
    return changes, len(at) == len(run.candidates)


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
