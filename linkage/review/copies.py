"""Exact copies look the same to a clerk, so one verdict serves for all their pairs."""

import numpy as np

from linkage.arrays import Ints, find, pair_keys
from linkage.classify.known import MATCH, POSSIBLE, Known
from linkage.resolve.one_to_one import repeated
from linkage.result import Result


def keys_of_originals(run: Result, left: Ints, right: Ints) -> Ints:
    """One key for all pairs of the same copies. In a file without repeats, copies are rivals."""
    if run.originals is None:
        return pair_keys(left, right)
    repeats, bounds = np.array(run.context.mode.repeats), run.roster.bounds
    a, b = (
        np.where(repeats[np.searchsorted(bounds, side, "right") - 1], run.originals[side], side)
        for side in (left, right)
    )
    return pair_keys(a, b)


def for_copies(run: Result, judged: Known, known: Known) -> tuple[Ints, Ints, Ints]:
    """The records and classes of the candidates that are not known, but copy a judged pair."""
    pairs, settled = run.candidates, judged.classes != POSSIBLE
    keys = keys_of_originals(run, *judged.pairs())[settled]
    order = np.argsort(keys, kind="stable")
    twin = find(keys[order], keys_of_originals(run, pairs.left, pairs.right))
    at = np.flatnonzero((twin >= 0) & (find(known.keys, pairs.keys) < 0))
    left, right, classes = pairs.left[at], pairs.right[at], judged.classes[settled][order[twin[at]]]
    # Clerks may have matched two copies to different records, which a third cannot both follow.
    matched, usable = classes == MATCH, np.ones(len(at), bool)
    if run.context.mode.constrained:
        every = np.hstack([[left[matched], right[matched]], known.pairs(MATCH)])
        clash = np.logical_or(*map(repeated, run.context.slots(*every)))
        usable[matched] = ~clash[: matched.sum()]
    return left[usable], right[usable], classes[usable]
