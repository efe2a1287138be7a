"""Exact copies of a record. Two of them stand for the rest in blocking, comparing and fitting.

Counted in full, copies would make their own values look common, and outweigh all other links.
Two are kept so that the model still sees a duplicate, or a tie.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkage.arrays import Ints, Mask, pair_keys, ranges
from linkage.clean.records import Records

BY_CHANCE = 0.01  # If more such records than this are expected, they may be different entities'.


@dataclass(frozen=True)
class Copies:
    originals: Ints  # For each record, the first of its copies, which may be itself.

    @classmethod
    def none(cls, records: Records) -> "Copies":
        return cls(np.arange(len(records), dtype=np.int32))

    @classmethod
    def of(cls, records: Records) -> "Copies":
        """Records are ordered by their content, so copies are adjacent."""
        columns = sorted(records.columns.values(), key=lambda column: -len(column.values))
        later = np.flatnonzero(columns[0].codes[1:] == columns[0].codes[:-1]) + 1
        later = later[~np.isin(later, records.bounds)]
        for column in columns[1:]:
            later = later[column.codes[later] == column.codes[later - 1]]
        starts = np.diff(later, prepend=-1) > 1
        run = np.cumsum(starts) - 1
        firsts, sizes = later[starts] - 1, np.bincount(run) + 1
        # Were fields independent, N * prod(frequency among the others) would be just like it.
        expected = np.full(len(firsts), float(len(records)))
        for column in columns:
            known = np.flatnonzero(column.codes[firsts] >= 0)
            others = column.counts[column.codes[firsts[known]]] - sizes[known]
            expected[known] *= (others + 1) / (column.counts.sum() - sizes[known] + 1)
        originals, real = cls.none(records).originals, (expected < BY_CHANCE)[run]
        originals[later[real]] = firsts[run[real]]
        return cls(originals)

    @cached_property
    def kept(self) -> Ints:
        """In rising order. Each stands for the records from itself up to the next."""
        return np.flatnonzero(np.arange(len(self.originals)) - self.originals < 2).astype(np.int32)

    @cached_property
    def found(self) -> bool:
        return bool((self.originals[1:] == self.originals[:-1]).any())

    @property
    def left_out(self) -> int:
        return len(self.originals) - len(self.kept)

    def distinct(self, records: Records) -> Records:
        return replace(records.take(self.kept), whole=records.bounds) if self.left_out else records

    @cached_property
    def sizes(self) -> Ints:
        """How many records each kept one stands for."""
        return np.diff(self.kept, append=len(self.originals))

    def spread(self, values: Ints | None) -> Ints | None:
        """From a value for each kept record to one for each record."""
        return values if values is None or not self.left_out else np.repeat(values, self.sizes)

    def stand_ins(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """The pair, numbered among the kept records, that stands for each pair of records."""
        a, b = (np.searchsorted(self.kept, side, "right") - 1 for side in (left, right))
        return np.where(a == b, a - 1, a), b

    def pair_count(self, left: Ints, right: Ints) -> int:
        """How many pairs `expanded` would give."""
        within = self.sizes[right[self._of_one_record(left, right)]]
        return int(self.sizes[left] @ self.sizes[right] + within @ (within - 1) // 2)

    def expanded(self, left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
        """All the pairs that these pairs of kept records stand for, sorted, and which each is."""
        sizes, starts = self.sizes, self.kept
        # Each left copy pairs with a run of right copies: all of them, or those after itself.
        own = np.flatnonzero(self._of_one_record(left, right))
        source = np.r_[
            np.repeat(np.arange(len(left)), sizes[left]), np.repeat(own, sizes[right[own]])
        ]
        a = np.r_[ranges(starts[left], sizes[left]), ranges(starts[right[own]], sizes[right[own]])]
        first = np.maximum(starts[right[source]], a + 1)
        counts = (starts + sizes)[right[source]] - first
        a, b = np.repeat(a, counts).astype(np.int32), ranges(first, counts).astype(np.int32)
        order = np.argsort(pair_keys(a, b), kind="stable")
        return a[order], b[order], np.repeat(source, counts)[order]

    def _of_one_record(self, left: Ints, right: Ints) -> Mask:
        """Whether a pair is the first two of three or more copies."""
        return (right == left + 1) & (self.sizes[right] > 1)
