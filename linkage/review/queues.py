"""Which pairs to review, and in what order. A pair is the key of its two rows, lower first."""

from pathlib import Path

import numpy as np

from linkage.arrays import Ints, find, firsts, pair_keys, places, sigmoid
from linkage.classify.known import POSSIBLE
from linkage.compare.vectors import EXACT
from linkage.mode import Mode
from linkage.result import Result
from linkage.review.copies import keys_of_originals
from linkage.review.verdicts import UNSURE, Verdicts
from linkage.store.follow import locate_mentions, read_trail
from linkage.store.verdict_log import read_sample

TEACHING_POOL = 5_000
LEAST_DOUBT = 0.001  # The errors that a verdict must be expected to correct.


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
    """The pairs, of any class, whose verdicts would do the most good."""
    return _pairs(run, _most_at_stake(run) if run.context.clustered else _most_doubtful(run))


def _most_doubtful(run: Result) -> Ints:
    """The pairs nearest to even odds, taking each pattern of agreement in turn.

    A second pair that agrees and differs just as the first did would teach little more.
    """
    certainty = np.abs(run.assignments["probability"] - 0.5)
    at = np.flatnonzero(certainty < 0.5 - LEAST_DOUBT)
    at = at[np.argsort(certainty[at], kind="stable")[:TEACHING_POOL]]
    # Each field differs, is close, agrees or is missing.
    levels = np.digitize(run.candidates.vectors[at].grades, [0.7 * EXACT, EXACT, EXACT + 1])
    pattern = np.unique(levels, axis=1, return_inverse=True)[1].ravel()
    order = np.argsort(pattern, kind="stable")
    turn = np.empty(len(at), np.int64)
    turn[order] = places(pattern[order])
    return at[np.argsort(turn, kind="stable")]


def _most_at_stake(run: Result) -> Ints:
    """A typical pair from each merge, made or not, by how many of its pairs may be wrong."""
    pairs, own = run.candidates, run.assignments["own"]
    vetoed = run.sorter.weights.any_veto(pairs.vectors)
    found, odds = run.context.unaided(pairs.left, pairs.right, own, vetoed)
    questions, chance = found.questions(pairs.left, pairs.right), sigmoid(odds)
    stakes = np.bincount(questions, np.where(found.merges >= 0, 1 - chance, chance))
    stakes[questions[find(pairs.keys, run.known.keys)]] = 0  # These have their answer.
    typical = np.bincount(questions, odds * chance) / np.bincount(questions, chance)
    order = np.lexsort((np.abs(odds - typical[questions]), questions))
    ranked = np.argsort(-stakes, kind="stable")[:TEACHING_POOL]
    return order[firsts(questions[order])][ranked[stakes[ranked] > LEAST_DOUBT]]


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
    """Of the pairs that differ only in which exact copy they have, the first stands for all."""
    left, right = run.candidates.left[at], run.candidates.right[at]
    first = np.sort(np.unique(keys_of_originals(run, left, right), return_index=True)[1])
    return pair_keys(*run.roster.pair_rows(left[first], right[first]))
