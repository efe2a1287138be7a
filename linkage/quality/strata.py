"""The pairs that a sample can see, in strata of class and score, and how to draw from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkage.arrays import Floats, Ints, Mask, firsts, pair_keys, sigmoid
from linkage.classify.known import CLASSES, MATCH, NONMATCH
from linkage.result import Result

BEST_CANDIDATES = 3
BAND_EDGES = np.array([-14, -10, -8, -6, -4, -2, 0, 2, 4, 6, 8, 10, 13, 16, 20])  # In log-odds.
BAND_SCORES = np.convolve([-18, *BAND_EDGES, 24], [0.5, 0.5], "valid")
SHAPE = len(CLASSES), 2, len(BAND_SCORES)  # A stratum is a class, judged before or not, and a band.
CLASS_OF, _, BAND_OF = np.indices(SHAPE).reshape(len(SHAPE), -1)
CLASS_SHARES = np.array([0.27, 0.18, 0.55])
LEAST_SIZE = 100  # Enough for a pair from every stratum.
# A sample is there to check the model, so it takes the log-odds at a part of their face value:
# a small part outside the matches, where links with unlike records turn up far down the scores.
TRUST = np.array([0.3, 0.2, 0.75])
# By stratum, the log-odds that a match is false, or that another pair is a link.
ERROR_ODDS = BAND_SCORES[BAND_OF] * np.where(CLASS_OF == MATCH, -1, 1)
ERROR_CHANCE = sigmoid(TRUST[CLASS_OF] * ERROR_ODDS)


@dataclass(frozen=True)
class Frame:
    """Every match and possible pair, and the best candidates of each record that lacks a link."""

    rows_a: Ints
    rows_b: Ints
    strata: Ints

    @classmethod
    def of(cls, run: Result, judged: Ints | None = None) -> "Frame":
        """Pairs `judged` before, given as keys of rows, were not at random, so they stand apart."""
        sorter, classes = run.sorter, run.classes
        credibility = run.assignments["credibility_possible"]  # It has no veto.
        log_odds = (
            sorter.slope * (credibility - sorter.electre.cutting_level) + sorter.thresholds[0]
        )
        if not sorter.weighs_context:
            log_odds = run.assignments["own"] + run.assignments["context"]
        at = np.flatnonzero((classes != NONMATCH) | _best_for_the_unlinked(run, log_odds))
        a, b = run.roster.pair_rows(run.candidates.left[at], run.candidates.right[at])
        before = np.isin(pair_keys(a, b), [] if judged is None else judged)
        bands = np.searchsorted(BAND_EDGES, log_odds[at])
        return cls(a, b, np.ravel_multi_index((classes[at], before, bands), SHAPE).astype(np.uint8))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.strata, minlength=len(CLASS_OF))

    @cached_property
    def classes(self) -> Ints:
        return CLASS_OF[self.strata]

    @cached_property
    def members(self) -> list[Ints]:
        return np.split(np.argsort(self.strata, kind="stable"), np.cumsum(self.sizes)[:-1])

    def allocate(self, size: int) -> Ints:
        """Neyman's allocation within each class. What a stratum cannot take goes to the others."""
        chance = np.minimum(ERROR_CHANCE, 0.5)  # Where class and score conflict, trust neither.
        need = self.sizes * np.sqrt(chance * (1 - chance))
        need *= (CLASS_SHARES / np.maximum(np.bincount(CLASS_OF, need), 1e-9))[CLASS_OF]
        # Seats go one at a time to the strongest claim, and a stratum's first is certain.
        seats = np.minimum(self.sizes, size)
        strata = np.repeat(np.arange(len(seats)), seats)
        held = np.arange(len(strata)) - np.searchsorted(strata, strata)
        winners = np.argsort(held / need[strata], kind="stable")[:size]
        return np.bincount(strata[winners], minlength=len(seats))

    def draw(self, size: int, seed: int) -> Ints:
        """Positions in random order, so that a review that stops early still has a fair sample."""
        random = np.random.default_rng(seed)
        quotas = zip(self.members, self.allocate(size), strict=True)
        drawn = [random.choice(members, count, replace=False) for members, count in quotas]
        return random.permutation(np.concatenate(drawn))


def _best_for_the_unlinked(run: Result, log_odds: Floats) -> Mask:
    """Unless linkage is one to one, a record with links may still lack one."""
    pairs, classes = run.candidates, run.classes
    context = run.context
    ends = (pairs.left, pairs.right)
    slots = np.stack(context.slots(*ends) if context.mode.constrained else ends)
    wanting = np.broadcast_to(classes == NONMATCH, slots.shape)
    if context.mode.constrained:
        wanting = wanting & ~np.isin(slots, slots[:, classes == MATCH])
    at, slots = np.nonzero(wanting)[1], slots[wanting]
    order = np.lexsort((-log_odds[at], slots))
    position = np.arange(len(order))
    rank = position - np.maximum.accumulate(position * firsts(slots[order]))
    best = np.zeros(len(pairs), bool)
    best[at[order[rank < BEST_CANDIDATES]]] = True
    return best
