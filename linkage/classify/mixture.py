"""A mixture of classes of pairs: matches, related nonmatches, and pairs of strangers.

In class k, field f is a noisy copy that lands on comparison level l with chance c[k,f,l], or else
is drawn by chance. Against a pair of strangers, its likelihood ratio is

    c[k,f,l] / u[f,l] + 1 - sum(c[k,f,:])

where, for exact agreement, u is the value's frequency. This extends Winkler's three-class model.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from linkage.arrays import Floats
from linkage.classify.fellegi_sunter import LEVEL_OF_GRADE, LEVELS, PRIOR_M
from linkage.compare.vectors import RARITIES, Vectors
from linkage.engine import in_chunks

CELLS = (LEVELS + 1) * RARITIES  # A cell is a level, or missing, with a rarity.
CELL_OF_OUTCOME = (
    (LEVEL_OF_GRADE[:, None] * RARITIES + np.arange(RARITIES)).astype(np.int32).ravel()
)


@dataclass(frozen=True)
class Mixture:
    copy: Floats  # c: classes x fields x levels. The first `matches` classes are matches.
    u: Floats  # Fields x levels.
    odds: Floats  # Each class's pairs for each pair of strangers.
    matches: int

    @cached_property
    def ratios(self) -> tuple[Floats, Floats]:
        """The likelihood ratio's first term, and the whole, by class, field, level and rarity."""
        frequency = 2 ** (-np.arange(RARITIES) / 2)
        # A common value also has common misspellings.
        chance = np.maximum(self.u[:, :, None], PRIOR_M[:, None] * frequency)
        chance[:, -1] = frequency
        chance[:, :, 0] = self.u  # Rarity 0 means that frequencies are unknown.
        copied = self.copy[..., None] / np.maximum(chance, 1e-12)
        return copied, copied + (1 - self.copy.sum(axis=2))[..., None, None]

    def weigh(self, cells: sparse.csr_array) -> tuple[Floats, Floats]:
        """Each pair's log-odds of a match, and each class's share of its side: classes x pairs."""
        scores = np.ascontiguousarray((cells @ self._table).T)
        scores += np.log(self.odds).astype(np.float32)[:, None]
        strangers = np.zeros((1, cells.shape[0]), np.float32)
        match, within_matches = _softmax(scores[: self.matches])
        nonmatch, within_others = _softmax(np.vstack([scores[self.matches :], strangers]))
        return match - nonmatch, np.vstack([within_matches, within_others[:-1]])

    def log_odds(self, vectors: Vectors) -> Floats:
        return in_chunks(lambda at: self.weigh(cells_of(vectors[at]))[0], len(vectors))

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("copy", "u", "odds")}
        return arrays | {"matches": self.matches}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Mixture":
        copy, u, odds = (np.array(saved[name]) for name in ("copy", "u", "odds"))
        return cls(copy, u, odds, saved["matches"])

    @cached_property
    def _table(self) -> Floats:
        """The log likelihood ratios, as cells x classes. A missing value has none."""
        logs = np.pad(np.log(self.ratios[1]), [(0, 0), (0, 0), (0, 1), (0, 0)])
        return np.ascontiguousarray(logs.reshape(len(logs), -1).T, np.float32)


def cells_of(vectors: Vectors) -> sparse.csr_array:
    """Pairs x cells, with a 1 for each field, so that a product sums over the fields."""
    fields = len(vectors.names)
    first_cells = CELLS * np.arange(fields, dtype=np.int32)[:, None]
    cells = (CELL_OF_OUTCOME.take(vectors.outcomes) + first_cells).T.ravel()
    entries = np.ones(len(cells), np.float32), cells, np.arange(0, len(cells) + 1, fields)
    return sparse.csr_array(entries, shape=(len(vectors), fields * CELLS))


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """log(sum(exp)) over the rows, and each row's share of that sum."""
    top = scores.max(axis=0)
    shares = np.exp(scores - top)
    total = shares.sum(axis=0)
    return top + np.log(total), shares / total
