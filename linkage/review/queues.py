"""Which pairs to review, and in what order. A pair is the key of its two rows, lower first."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, firsts, pair_keys
from linkage.compare.vectors import EXACT
from linkage.errors import InputError
from linkage.read import find_column, read_table
from linkage.read.formulas import from_spreadsheet
from linkage.review.verdicts import (
    PAIR_COLUMNS,
    UNSURE,
    conflicting,
    current_verdicts,
    locate_pairs,
)
from linkage.run import Run
from linkage.sort.known import POSSIBLE

TEACHING_POOL = 5_000


def sampled(run: Run, folder: Path) -> Ints:
    """The pairs of the folder's sample, in its order."""
    path = folder / "sample.csv"
    if not path.exists():
        return np.empty(0, np.int64)
    table = read_table(path)
    try:
        named = {name: from_spreadsheet(table[find_column(table, name)]) for name in PAIR_COLUMNS}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    rows_a, rows_b = locate_pairs(run.roster, pa.table(named))
    return pair_keys(rows_a, rows_b)[rows_a >= 0]


def possible(run: Run) -> Ints:
    """The likeliest first, as a match spares the clerks its rivals."""
    at = np.flatnonzero(run.codes() == POSSIBLE)
    probability = run.decisions.table["probability"].to_numpy()[at]
    return _pairs(run, at[np.argsort(-probability, kind="stable")])


def teaching(run: Run) -> Ints:
    """The pairs nearest to even odds, of any class, taking each pattern of agreement in turn.

    A second pair that agrees and differs just as the first did would teach little more.
    """
    certainty = np.abs(run.decisions.table["probability"].to_numpy() - 0.5)
    at = np.flatnonzero(certainty < 0.499)
    at = at[np.argsort(certainty[at], kind="stable")[:TEACHING_POOL]]
    # Each field differs, is close, agrees or is missing.
    levels = np.digitize(run.candidates.vectors[at].grades, [0.7 * EXACT, EXACT, EXACT + 1])
    pattern = np.unique(levels, axis=1, return_inverse=True)[1].ravel()
    order = np.argsort(pattern, kind="stable")
    turn = np.empty(len(at), np.int64)
    turn[order] = np.arange(len(at)) - np.searchsorted(pattern[order], pattern[order])
    return _pairs(run, at[np.argsort(turn, kind="stable")])


def unsettled(run: Run, folder: Path) -> Ints:
    """Pairs for a second look: matches that conflict, and then the unsure."""
    rows_a, rows_b, classes = current_verdicts(folder, run.roster)
    pairs = pair_keys(rows_a, rows_b)
    clash = conflicting(run.roster, rows_a, rows_b, classes, run.job.many)
    return np.append(np.sort(pairs[clash]), pairs[classes == UNSURE])


def distinct(*queues: Ints) -> Ints:
    """The queues one after another, with each pair in its first place only."""
    pairs = np.concatenate(queues)
    order = np.argsort(pairs, kind="stable")
    return pairs[np.sort(order[firsts(pairs[order])])]


def _pairs(run: Run, at: Ints) -> Ints:
    return pair_keys(*run.roster.pair_rows(run.candidates.left[at], run.candidates.right[at]))
