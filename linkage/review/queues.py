"""Which pairs to review, and in what order. A pair is the key of its two rows, lower first."""

from pathlib import Path

import numpy as np

from linkage.arrays import Ints, firsts, pair_keys
from linkage.classify.known import POSSIBLE
from linkage.compare.vectors import EXACT
from linkage.mode import Mode
from linkage.result import Result
from linkage.review.verdicts import UNSURE, Verdicts
from linkage.store.follow import locate_mentions, read_trail
from linkage.store.verdict_log import read_sample

TEACHING_POOL = 5_000


def sampled(run: Result, folder: Path) -> Ints:
    """The pairs of the folder's sample, in its order."""
    rows_a, rows_b = locate_mentions(read_sample(folder), run.roster, read_trail(folder))
    return pair_keys(rows_a, rows_b)[rows_a >= 0]


def possible(run: Result) -> Ints:
    """The likeliest first, as a match spares the clerks its rivals."""
    at = np.flatnonzero(run.classes == POSSIBLE)
    probability = run.assignments["probability"][at]
    return _pairs(run, at[np.argsort(-probability, kind="stable")])


def teaching(run: Result) -> Ints:
    """The pairs nearest to even odds, of any class, taking each pattern of agreement in turn.

    A second pair that agrees and differs just as the first did would teach little more.
    """
    certainty = np.abs(run.assignments["probability"] - 0.5)
    at = np.flatnonzero(certainty < 0.499)
    at = at[np.argsort(certainty[at], kind="stable")[:TEACHING_POOL]]
    # Each field differs, is close, agrees or is missing.
    levels = np.digitize(run.candidates.vectors[at].grades, [0.7 * EXACT, EXACT, EXACT + 1])
    pattern = np.unique(levels, axis=1, return_inverse=True)[1].ravel()
    order = np.argsort(pattern, kind="stable")
    turn = np.empty(len(at), np.int64)
    turn[order] = np.arange(len(at)) - np.searchsorted(pattern[order], pattern[order])
    return _pairs(run, at[np.argsort(turn, kind="stable")])


def unsettled(verdicts: Verdicts, mode: Mode) -> Ints:
    """Pairs for a second look: matches that conflict, and then the unsure."""
    pairs = pair_keys(verdicts.rows_a, verdicts.rows_b)
    return np.append(np.sort(pairs[verdicts.conflicting(mode)]), pairs[verdicts.classes == UNSURE])


def distinct(*queues: Ints) -> Ints:
    """The queues one after another, with each pair in its first place only."""
    pairs = np.concatenate(queues)
    order = np.argsort(pairs, kind="stable")
    return pairs[np.sort(order[firsts(pairs[order])])]


def _pairs(run: Result, at: Ints) -> Ints:
    return pair_keys(*run.roster.pair_rows(run.candidates.left[at], run.candidates.right[at]))
