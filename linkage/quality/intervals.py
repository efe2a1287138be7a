"""Totals and intervals from a stratified sample, in which errors are rare and often unseen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from linkage.arrays import Floats, Ints

TAIL = 0.025
DRAWS = 4000


@dataclass(frozen=True)
class Tally:
    """By stratum: its pairs, those reviewed, those that are hits, and the prior chance of one.

    The exact binomial interval supposes one more hit for its upper limit, and one more miss for
    its lower. Here that one pair is shared among the strata, by where it is likeliest to be.
    Each also gains its own chance of a hit, lest a few like verdicts pass for certainty.
    """

    sizes: Ints
    reviewed: Ints
    hits: Floats
    chance: Floats
    seed: int = 0  # Tallies whose draws are combined need different seeds.

    @property
    def total(self) -> float:
        """Each reviewed pair stands for its share of the stratum.

        >>> Tally(*np.array([[1000, 50], [100, 50], [2, 7], [0.01, 0.1]])).total
        27.0
        """
        rate = np.where(self.reviewed > 0, self.hits / np.maximum(self.reviewed, 1), self.chance)
        return float(self.sizes @ rate)

    def most(self, trust_scores: bool = True) -> Floats:
        """Draws of the total, for upper limits.

        Without trust in the scores, the extra hit goes where it stands for the most pairs.
        """
        unseen = self.sizes - self.reviewed
        weights = unseen / (self.reviewed + 1)
        extra = unseen * self.chance if trust_scores else weights == weights.max(initial=0)
        hits = self.hits + extra / (extra.sum() or 1) + self.chance
        misses = self.reviewed - self.hits
        random, tiny = np.random.default_rng(self.seed), 1e-9
        rates = random.beta(hits + tiny, misses + tiny, (DRAWS, len(hits)))
        rates[:, misses == 0] = 1
        return self.hits.sum() + random.binomial(unseen, rates).sum(axis=1)

    def least(self) -> Floats:
        """Draws of the total, for lower limits."""
        others = replace(self, hits=self.reviewed - self.hits, chance=1 - self.chance)
        return self.sizes.sum() - others.most()


def binomial_interval(hits: Floats | Ints, trials: Floats | Ints) -> tuple[Floats, Floats]:
    """Clopper and Pearson's limits.

    >>> np.round(binomial_interval(np.array(0), np.array(100)), 4).tolist()
    [0.0, 0.0362]
    """
    misses = trials - hits
    return (
        np.where(hits > 0, betaincinv(hits, misses + 1, TAIL), 0),
        np.where(misses > 0, betaincinv(hits + 1, misses, 1 - TAIL), 1),
    )
