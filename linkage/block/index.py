"""An index says which pairs a pass makes, and how many, without making them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from linkage.arrays import Ints, firsts, ranges
from linkage.block.keys import Key
from linkage.clean.records import Records
from linkage.errors import InputError
from linkage.job import Pass

RECORD_BITS = 27  # Two records and the byte that numbers their pass share 62 bits.
SLICE_PAIRS = 400_000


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

    @property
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
    owners, entries, bits = _sorted_entries(records, keys)
    bounds = records.bounds if owners is None else np.searchsorted(owners, records.bounds)
    limit = max_block or np.iinfo(np.int64).max
    lefts, starts, counts, partners, _ = _blocks(entries, bits, bounds, records.within, limit)
    index = Index(lefts, starts, counts, partners)
    return index if owners is None else index.renumbered(owners)


def block_sizes(records: Records, keys: Sequence[Key]) -> Ints:
    """How many pairs each block would make."""
    owners, entries, bits = _sorted_entries(records, keys)
    bounds = records.bounds if owners is None else np.searchsorted(owners, records.bounds)
    return _blocks(entries, bits, bounds, records.within, 0)[-1]


def refuse_too_many(passes: Sequence[Pass], indexes: Sequence[Index], limit: int) -> None:
    counts = [index.pair_count for index in indexes]
    if sum(counts) > limit:
        worst = int(np.argmax(counts))
        raise InputError(
            f"Blocking on {passes[worst]} would make {counts[worst]:,} pairs, and all passes "
            f"together may make {limit:,}. Add a key to that pass, or give it a `max_block`."
        )


def slices(indexes: Sequence[Index], record_count: int) -> list[tuple[int, int]]:
    """Cut the left records into runs of about `SLICE_PAIRS` pairs each."""
    marks = np.unique(np.linspace(0, record_count, 2**16).astype(np.int32))
    before = np.zeros(len(marks), np.int64)
    for index in indexes:
        totals = np.append(0, np.cumsum(index.counts, dtype=np.int64))
        before += totals[np.searchsorted(index.lefts, marks)]
    cuts = [*marks[firsts(before // SLICE_PAIRS)].tolist(), record_count]
    return list(pairwise(cuts))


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


def _sorted_entries(records: Records, keys: Sequence[Key]) -> tuple[Ints | None, Ints, int]:
    """Pack each entry's labels above its position, so that one plain sort groups the blocks."""
    several = [key for key in keys if key.offsets is not None]
    if len(several) > 1:
        raise InputError("A pass can have only one `words` or `window` key.")
    owners, packed, size = None, np.zeros(len(records), np.int64), 1
    if several:
        (owners, labels), size = several[0].entries(records), several[0].size
        packed = labels.astype(np.int64)
    bits = len(packed).bit_length()
    for key in (key for key in keys if key.offsets is None):
        if size * key.size >> 63 - bits:
            ranks, size = np.unique(packed, return_inverse=True)[1], len(packed)
            packed = np.where(packed < 0, -1, ranks)
        codes = records.columns[key.field].codes
        _append_labels(packed, codes if owners is None else codes[owners], key.labels, key.size)
        size *= key.size
    entries = _numbered(packed, bits)
    entries.sort()
    return owners, entries, bits


@njit(cache=True, nogil=True)
def _append_labels(packed: Ints, codes: Ints, labels: Ints, size: int) -> None:
    """A missing value makes the whole key -1."""
    for at in range(len(packed)):
        label = labels[codes[at]] if codes[at] >= 0 else -1
        packed[at] = packed[at] * size + label if min(packed[at], label) >= 0 else -1


@njit(cache=True, nogil=True)
def _numbered(packed: Ints, bits: int) -> Ints:
    kept = 0
    for at in range(len(packed)):
        key = packed[at]
        packed[kept] = key << bits | at
        kept += key >= 0
    return packed[:kept]


@njit(cache=True, nogil=True)
def _blocks(
    entries: Ints, bits: int, bounds: Ints, within: bool, max_block: int
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    low, total = (1 << bits) - 1, len(entries)
    spans = np.zeros((bounds[-1] if within else bounds[-2], 2), np.int32)
    partners, sizes = np.empty(total, np.int32), np.empty(total // 2, np.int64)
    file_ends = np.empty(len(bounds), np.int64)
    first = kept = blocks = 0
    while first < total:
        end = first + 1
        while end < total and entries[end] >> bits == entries[first] >> bits:
            end += 1
        if end - first > 1:
            pairs, at = 0, first
            for file in range(1, len(bounds)):
                start = at
                while at < end and entries[at] & low < bounds[file]:
                    at += 1
                file_ends[file] = at
                pairs += (at - start) * (end - at)
            if within:
                pairs = (end - first) * (end - first - 1) // 2
            if pairs:
                sizes[blocks] = pairs
                blocks += 1
            if 0 < pairs <= max_block:
                skipped, file = first + 1 if within else file_ends[1], 1
                for at in range(first, end):
                    while file_ends[file] <= at:
                        file += 1
                    partner = at + 1 if within else file_ends[file]
                    if partner < end:
                        spans[entries[at] & low, 0] = kept + partner - skipped
                        spans[entries[at] & low, 1] = end - partner
                    if at >= skipped:
                        partners[kept + at - skipped] = entries[at] & low
                kept += end - skipped
        first = end
    lefts = np.empty(len(spans) + 1, np.int32)
    starts, counts, found = np.empty_like(lefts), np.empty_like(lefts), 0
    for left in range(len(spans)):
        lefts[found], starts[found], counts[found] = left, spans[left, 0], spans[left, 1]
        found += spans[left, 1] > 0
    lefts, starts, counts = lefts[:found].copy(), starts[:found].copy(), counts[:found].copy()
    return lefts, starts, counts, partners[:kept].copy(), sizes[:blocks]
