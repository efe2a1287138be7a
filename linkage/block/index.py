"""An index says which pairs a pass makes, and how many, without making them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from linkage.arrays import Ints, firsts, ranges
from linkage.block.grouping import Blocks
from linkage.block.keys import Key
from linkage.clean.records import Records
from linkage.errors import InputError
from linkage.job import Pass

RECORD_BITS = 27  # Two records and the byte that numbers their pass share 62 bits.
SLICE_PAIRS = 200_000


@dataclass(frozen=True)
class Index:
    """Record `lefts[i]` pairs with the `counts[i]` records from `partners[starts[i]]` on."""

    lefts: Ints  # In rising order, perhaps with repeats.
    starts: Ints
    counts: Ints
    partners: Ints

    @classmethod
    def of_pairs(cls, left: Ints, right: Ints) -> "Index":
        order = np.argsort(left, kind="stable")
        steps = np.arange(len(left), dtype=np.int32)
        return cls(left[order], steps, np.ones_like(steps), right[order])

    @cached_property
    def pair_count(self) -> int:
        return int(self.counts.sum(dtype=np.int64))

    def before(self, stop: int) -> "Index":
        """The pairs whose left record lies before `stop`."""
        end = np.searchsorted(self.lefts, self.lefts.dtype.type(stop))
        return Index(self.lefts[:end], self.starts[:end], self.counts[:end], self.partners)

    def renumbered(self, records: Ints) -> "Index":
        """From positions among `records` to the records themselves."""
        return Index(records[self.lefts], self.starts, self.counts, records[self.partners])

    def pairs(self, start: int, stop: int) -> tuple[Ints, Ints]:
        at = slice(*np.searchsorted(self.lefts, np.array([start, stop], self.lefts.dtype)))
        right = self.partners.take(ranges(self.starts[at], self.counts[at]))
        return np.repeat(self.lefts[at], self.counts[at]), right


def build_index(records: Records, keys: Sequence[Key], max_block: int | None = None) -> Index:
    blocks = Blocks.of(records, keys)
    index = Index(*blocks.spans(max_block or np.iinfo(np.int64).max)[:4])
    return index if blocks.owners is None else index.renumbered(blocks.owners)


def block_sizes(records: Records, keys: Sequence[Key]) -> Ints:
    """How many pairs each block would make."""
    return Blocks.of(records, keys).spans(0)[-1]


def refuse_too_many(passes: Sequence[Pass], indexes: Sequence[Index], limit: int) -> None:
    counts = [index.pair_count for index in indexes]
    if sum(counts) > limit:
        worst = int(np.argmax(counts))
        raise InputError(
            f"Blocking on {passes[worst]} would make {counts[worst]:,} pairs, and all passes "
            f"together may make {limit:,}. Add a key to that pass, or give it a `max_block`."
        )


def slices(indexes: Sequence[Index]) -> list[tuple[int, int]]:
    """Cut the left records into runs of about `SLICE_PAIRS` pairs each."""
    stop = max((int(index.lefts[-1]) + 1 for index in indexes if len(index.lefts)), default=0)
    count = sum(index.pair_count for index in indexes) // SLICE_PAIRS + 1
    marks = np.unique(np.linspace(0, stop, 16 * count).astype(np.int32))
    before = np.zeros(len(marks), np.int64)
    for index in indexes:
        totals = np.append(0, np.cumsum(index.counts, dtype=np.int64))
        before += totals[np.searchsorted(index.lefts, marks)]
    return list(pairwise([*marks[firsts(before // SLICE_PAIRS)].tolist(), stop]))


def merged_pairs(indexes: Sequence[Index], start: int, stop: int) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs of a run of left records, sorted, and the first pass that made each."""
    bits = RECORD_BITS
    packed = [np.empty(0, np.int64)]
    for number, index in enumerate(indexes):
        left, right = index.pairs(start, stop)
        packed.append((left.astype(np.int64) << bits | right) << 8 | number)
    pairs = np.concatenate(packed)
    pairs.sort()
    pairs = pairs[firsts(pairs >> 8)]
    left, right = (pairs >> bits + 8).astype(np.int32), (pairs >> 8 & 2**bits - 1).astype(np.int32)
    distinct = left < right  # A record that repeats a word meets itself.
    return left[distinct], right[distinct], pairs[distinct].astype(np.uint8)
