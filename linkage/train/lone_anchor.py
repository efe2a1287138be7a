"""Learn what a match is where one text is all that identifies an entity.

EM needs a second field to tell its classes apart, so the shape of the similarities must do.
Unrelated texts thin out quickly as similarity rises, and the pairs beyond that tail are matches.
"""

from collections.abc import Callable

import numpy as np

from linkage.arrays import Floats, sigmoid
from linkage.classify.fellegi_sunter import (
    LEVEL_FLOORS,
    LEVELS,
    levels,
    rising_log_ratios,
    shares_of,
    tally,
)
from linkage.classify.mixture import Mixture
from linkage.compare.vectors import EXACT, Vectors
from linkage.fields.base import CLOSE

HALVING = 10  # Nonmatches are supposed at least to halve with so many points of similarity.
NAMESAKES = 0.15  # For each match, where other fields could show that a pair is more than that.
WIDTHS = np.diff(LEVEL_FLOORS, append=EXACT + 1)
MIDDLES = LEVEL_FLOORS + WIDTHS / 2


def nonmatch_tail(counts: Floats) -> Floats:
    """The most nonmatches that each level can hold, given the pairs at the levels below it.

    >>> counts = np.array([8000, 400, 20, 0, 0, 0, 0, 0, 0, 0, 0, 30, 70, 0])
    >>> nonmatch_tail(counts).round().tolist()
    [8000.0, 400.0, 20.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    """
    decay, peak = WIDTHS * 0.5 ** (MIDDLES / HALVING), np.argmax(counts[:-1] / WIDTHS[:-1])
    # The tail begins at the commonest level. An empty one counts as half a pair.
    heights = np.where(np.arange(LEVELS) < peak, np.inf, (counts + 0.5) / decay)
    return np.minimum(decay * np.minimum.accumulate(heights), counts + 0.5)


class LoneAnchorFit:
    """A mixture with one class of matches, whose size and shape the anchor alone decides."""

    def __init__(
        self, vectors: Vectors, totals: Floats, pairs: float, anchor: str, text: bool
    ) -> None:
        """`totals` counts all the `pairs` by field and level.

        Only a `text` has such a tail. Unrelated names and codes share many letters, and often
        differ in just one, so they match only if they are equal.
        """
        field = vectors.names.index(anchor)
        nonmatches = (
            nonmatch_tail(totals[field]) if text else np.append(totals[field, :-1], 0) + 0.5
        )
        matches = np.maximum(totals[field] - nonmatches, 1e-3)
        self.links = float(matches.sum())
        # More alike is never less likely, so levels are pooled as they are for the match weights.
        odds = np.maximum.accumulate(np.exp(rising_log_ratios(matches, nonmatches)))
        copy, u = np.zeros((1, len(totals), LEVELS)), shares_of(totals + 0.5)
        copy[0, field], u[field] = matches / self.links, matches / odds / pairs
        self.mixture = Mixture(copy, u, np.array([self.links / pairs]), matches=1)
        if len(totals) > 1:
            self.mixture = _with_namesakes(self.mixture, vectors, field)
        self.log_odds = self.mixture.log_odds(vectors)
        result = "more pairs are possible" if text else "only equal values are linked"
        self.notes = [
            f"Only {anchor} identifies an entity, so the data cannot show how far a match may "
            f"differ in it, and {result}. Another such column would help."
        ]

    def step(self, probability: Callable[[Floats, float], Floats]) -> Floats:
        """The pairs' chances, from their log-odds and the links. No round changes them."""
        return probability(self.log_odds, self.links)


def _with_namesakes(bare: Mixture, vectors: Vectors, anchor: int) -> Mixture:
    """Namesakes, such as a chain's branches, copy the anchor alone. Matches copy other fields too.

    So a pair stays in doubt unless it is close in another field, as matches are beyond chance.
    """
    seen = shares_of(tally(levels(vectors), sigmoid(bare.log_odds(vectors))) + 0.5)
    copy = np.maximum(seen - bare.u, 0) * (EXACT * CLOSE <= LEVEL_FLOORS)
    copy[anchor] = bare.copy[0, anchor]
    odds = bare.odds * [1 - NAMESAKES, NAMESAKES]
    return Mixture(np.vstack([[copy], bare.copy]), bare.u, odds, matches=1)
