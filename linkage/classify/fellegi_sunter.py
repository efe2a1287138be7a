"""Fellegi-Sunter: each field adds the log of how much likelier its outcome is in a match."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.compare.vectors import EXACT, MISSING, RARITIES, Vectors

LEVEL_FLOORS = np.array([0, 10, 20, 30, 40, 50, 60, 70, 75, 80, 85, 90, 95, EXACT])
LEVELS = len(LEVEL_FLOORS)
LEVEL_OF_GRADE = np.searchsorted([*LEVEL_FLOORS, MISSING], np.arange(MISSING + 1), "right") - 1
# Before any data: matches mostly agree, and otherwise nearly agree. It weighs as much as 4 pairs.
PRIOR_M = np.array([2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6, 4, 60]) / 100
PRIOR_PAIRS = 4


@dataclass(frozen=True)
class FellegiSunter:
    """`m` and `u` give each field's levels of agreement among matches and among nonmatches."""

    names: tuple[str, ...]
    m: Floats  # fields x levels
    u: Floats
    prior: float  # The log-odds that a pair is a match, before its fields are seen.

    @classmethod
    def untrained(cls, names: tuple[str, ...], misses: Floats, prior: float) -> "FellegiSunter":
        possible = PRIOR_M * (misses > 0)
        possible[:, -1] = PRIOR_M[-1]
        return cls(names, shares_of(possible), shares_of(misses + 0.5 * (possible > 0)), prior)

    def updated(self, hits: Floats, misses: Floats, prior: float) -> "FellegiSunter":
        """Re-estimate from the expected counts of matches and of nonmatches at each level."""
        blank = self.untrained(self.names, hits + misses, prior)
        u = shares_of(misses + 0.5 * (blank.m > 0))
        return replace(blank, m=shares_of(hits + PRIOR_PAIRS * blank.m), u=u)

    def distance(self, other: "FellegiSunter") -> float:
        return max(abs(self.m - other.m).max(), abs(self.prior - other.prior) / 10)

    @cached_property
    def tables(self) -> Floats:
        """The evidence of every outcome of every field, in nats. A missing value gives none."""
        tables = np.zeros((len(self.names), MISSING + 1, RARITIES), np.float32)
        rarity = np.arange(1, RARITIES) * np.log(2) / 2
        for table, m, u in zip(tables, self.m, self.u, strict=True):
            table[:MISSING] = rising_log_ratios(m, u)[LEVEL_OF_GRADE[:MISSING], None]
            # Agreeing on a value is as unlikely by chance as the value is rare,
            # and nearly agreeing on it is worth no more.
            table[EXACT, 1:] = np.log(m[-1]) + rarity
            ceiling = np.maximum(np.log(m.max()) + rarity, 0)
            table[:EXACT, 1:] = np.minimum(table[:EXACT, 1:], ceiling)
        return tables.reshape(len(tables), -1)

    def evidence(self, vectors: Vectors) -> Floats:
        """Fields x pairs."""
        evidence = np.empty(vectors.outcomes.shape, np.float32)
        for table, outcomes, row in zip(self.tables, vectors.outcomes, evidence, strict=True):
            table.take(outcomes, out=row, mode="clip")
        return evidence

    def log_odds(self, vectors: Vectors) -> Floats:
        return self.evidence(vectors).sum(axis=0) + np.float32(self.prior)


def levels(vectors: Vectors) -> Ints:
    return LEVEL_OF_GRADE.take(vectors.grades)


def tally(levels: Ints, weights: np.ndarray | None = None) -> Floats:
    """Fields x levels: the weight of the pairs at each level, missing values left out."""
    return np.array([np.bincount(row, weights, LEVELS + 1)[:LEVELS] for row in levels], float)


def shares_of(counts: Floats) -> Floats:
    counts = np.maximum(counts, 0)
    return counts / counts.sum(axis=1, keepdims=True)


def rising_log_ratios(m: Floats, u: Floats) -> Floats:
    """log(m / u), pooling partial levels until more alike is never less evidence."""
    pools: list[tuple[int, float, float]] = []
    for level in np.flatnonzero(m > 0).tolist():
        pool = (level, m[level], u[level])
        while level < LEVELS - 1 and pools and pools[-1][1] * pool[2] > pool[1] * pools[-1][2]:
            first, m_below, u_below = pools.pop()
            pool = (first, pool[1] + m_below, pool[2] + u_below)
        pools.append(pool)
    starts, pooled_m, pooled_u = np.array(pools).T
    pool_of_level = np.maximum(np.searchsorted(starts, np.arange(LEVELS), "right") - 1, 0)
    return np.log(pooled_m / pooled_u)[pool_of_level]
