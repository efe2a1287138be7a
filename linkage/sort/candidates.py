"""The pairs that could still matter, and the one function that finds them for a slice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, Mask, find, firsts, pair_keys
from linkage.block.index import Index, merged_pairs
from linkage.compare.vectors import Compare, Vectors
from linkage.sort.evidence import Evidence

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
        if len(other) == 0:
            return self
        both = Candidates.join([self, other])
        keys = both.keys
        order = np.argsort(keys, kind="stable")
        return both[order[firsts(keys[order])]]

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
        left, right, passes = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("left", "right", "passes")
        )
        outcomes = np.concatenate([part.vectors.outcomes for part in parts], axis=1)
        return cls(left, right, passes, Vectors(parts[0].vectors.names, outcomes))


@dataclass(frozen=True)
class Scan:
    """Block, compare and score a run of left records. Pure, so any engine can map it."""

    indexes: Sequence[Index]
    compare: Compare
    teacher: Evidence | None = None  # Without one, every pair is kept.
    hopeless: float = 0  # Pairs with no more log-odds than this are dropped.
    first_pass: int = 0
    settled: Ints | None = None  # The sorted keys of pairs that need no second look.

    def __call__(self, span: tuple[int, int]) -> tuple[Candidates, Ints]:
        """The pairs kept, and how many new pairs each pass made."""
        left, right, passes = merged_pairs(self.indexes, *span)
        if self.settled is not None:
            nearby = slice(*np.searchsorted(self.settled, np.array(span) << 32))
            new = np.flatnonzero(find(self.settled[nearby], pair_keys(left, right)) < 0)
            left, right, passes = left[new], right[new], passes[new]
        made = np.bincount(passes, minlength=len(self.indexes))
        found = Candidates(
            left, right, passes + np.uint8(self.first_pass), self.compare(left, right)
        )
        if self.teacher is None:
            return found, made
        return found[np.flatnonzero(self.teacher.log_odds(found.vectors) > self.hopeless)], made
