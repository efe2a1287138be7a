"""Candidate pairs with their comparison vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, Mask, find, pair_keys
from linkage.compare.vectors import Vectors
from linkage.engine import on_threads

UNBLOCKED = 255  # The pass of a pair that only the user named.


@dataclass(frozen=True)
class Candidates:
    """Pairs, sorted by left record and then by right."""

    left: Ints
    right: Ints
    passes: Ints  # The first pass that made each pair.
    vectors: Vectors

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, at: Ints | Mask | slice) -> "Candidates":
        return Candidates(self.left[at], self.right[at], self.passes[at], self.vectors[at])

    @property
    def keys(self) -> Ints:
        return pair_keys(self.left, self.right)

    def adding(self, other: "Candidates") -> "Candidates":
        """Merge in the pairs that are new."""
        if len(self) == 0:
            return other
        keys = self.keys
        other = other[find(keys, other.keys) < 0]
        ours = np.ones(len(self) + len(other), bool)
        theirs = np.searchsorted(keys, other.keys) + np.arange(len(other))
        ours[theirs] = False
        merged = [np.empty((*a.shape[:-1], len(ours)), a.dtype) for a in self._arrays]

        def fill(rows: tuple[Ints, ...]) -> None:
            rows[0][ours], rows[0][theirs] = rows[1:]

        sides = ([*arrays[:3], *arrays[3]] for arrays in (merged, self._arrays, other._arrays))
        list(on_threads(fill, zip(*sides, strict=True)))
        left, right, passes, outcomes = merged
        return Candidates(left, right, passes, Vectors(self.vectors.names, outcomes))

    @property
    def _arrays(self) -> tuple[Ints, ...]:
        return self.left, self.right, self.passes, self.vectors.outcomes

    def to_table(self) -> pa.Table:
        named = zip(self.vectors.names, self.vectors.outcomes, strict=True)
        outcomes = {f"outcome of {name}": row for name, row in named}
        return pa.table({"left": self.left, "right": self.right, "pass": self.passes} | outcomes)

    @classmethod
    def from_table(cls, table: pa.Table, names: tuple[str, ...]) -> "Candidates":
        left, right, passes = (table[name].to_numpy() for name in ("left", "right", "pass"))
        outcomes = np.array([table[f"outcome of {name}"].to_numpy() for name in names])
        return cls(left, right, passes, Vectors(names, outcomes))

    @classmethod
    def join(cls, parts: Sequence["Candidates"]) -> "Candidates":
        arrays = zip(*(part._arrays for part in parts), strict=True)
        left, right, passes, outcomes = (np.concatenate(pieces, axis=-1) for pieces in arrays)
        return cls(left, right, passes, Vectors(parts[0].vectors.names, outcomes))
