"""Group records into blocks by sorting packed integers, several times faster than an argsort."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkage.arrays import Ints
from linkage.block.keys import Key
from linkage.clean.records import Records
from linkage.errors import InputError
from linkage.kernel import kernel


@dataclass(frozen=True)
class Blocks:
    """Entries in block order. An entry is a record, or one of its labels if it has many."""

    packed: Ints  # A label above `bits` bits of the entry's number.
    bits: int
    bucket_ends: Ints  # Label bits that did not fit choose the bucket.
    owners: Ints | None  # Each entry's record, if entries are not records.
    records: Records

    @classmethod
    def of(cls, records: Records, keys: Sequence[Key]) -> "Blocks":
        owners, labels, size = _joint_labels(records, keys)
        bits = len(labels).bit_length()
        packed, ends = _packed(labels, bits, max(size.bit_length() + bits - 63, 0))
        sizes = np.diff(ends, prepend=0)
        for end, count in zip(ends[sizes > 1], sizes[sizes > 1], strict=True):
            packed[end - count : end].sort()
        return cls(packed, bits, ends, owners, records)

    def spans(self, max_block: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
        """An `Index`'s four arrays, by entry, and then how many pairs each block would make."""
        bounds = self.records.bounds
        if self.owners is not None:
            bounds = np.searchsorted(self.owners, bounds)
        return _spans(self.packed, self.bits, self.bucket_ends, bounds, max_block)


def _joint_labels(records: Records, keys: Sequence[Key]) -> tuple[Ints | None, Ints, int]:
    """Each entry's record, one number for all its labels or -1, and how many numbers there are."""
    several = [key for key in keys if key.offsets is not None]
    if len(several) > 1:
        raise InputError("A pass can have only one `words`, `any` or `window` key.")
    owners, joint, size = None, np.zeros(len(records), np.int64), 1
    if several:
        (owners, labels), size = several[0].entries(records), several[0].size
        joint = labels.astype(np.int64)
    for key in (key for key in keys if key.offsets is None):
        if size * key.size >> 62:
            ranks, size = np.unique(joint, return_inverse=True)[1], len(joint)
            joint = np.where(joint < 0, -1, ranks)
        codes = records.columns[key.field].codes
        _append_labels(joint, codes if owners is None else codes[owners], key.labels, key.size)
        size *= key.size
    return owners, joint, size


@kernel()
def _append_labels(joint: Ints, codes: Ints, labels: Ints, size: int) -> None:
    for at in range(len(joint)):
        label = labels[codes[at]] if codes[at] >= 0 else -1
        joint[at] = joint[at] * size + label if min(joint[at], label) >= 0 else -1


@kernel()
def _packed(labels: Ints, bits: int, spare: int) -> tuple[Ints, Ints]:
    """Leave out missing labels, and deal the rest into buckets by their lowest `spare` bits."""
    ends, low = np.zeros((1 << spare) + 1, np.int64), (1 << spare) - 1
    for label in labels:
        ends[(label & low) + 1] += label >= 0
    ends = np.cumsum(ends)
    packed = np.empty(ends[-1], np.int64)
    for at, label in enumerate(labels):
        if label >= 0:
            packed[ends[label & low]] = label >> spare << bits | at
            ends[label & low] += 1
    return packed, ends[:-1]


@kernel()
def _spans(
    packed: Ints, bits: int, bucket_ends: Ints, bounds: Ints, max_block: int
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """An entry's partners are the rest of its block: after itself, or else after its file."""
    low, within = (1 << bits) - 1, len(bounds) == 2
    spans = np.zeros((bounds[-1] if within else bounds[-2], 2), np.int32)
    partners, sizes = np.empty(len(packed), np.int32), np.empty(len(packed) // 2, np.int64)
    file_ends = np.empty(len(bounds), np.int64)
    end = kept = blocks = 0
    for bucket_end in bucket_ends:
        while end < bucket_end:
            first, end = end, end + 1
            while end < bucket_end and packed[end] >> bits == packed[first] >> bits:
                end += 1
            if end - first == 1:
                continue
            pairs, at = (end - first) * (end - first - 1) // 2 * within, first
            for file in range(1, len(bounds)):
                start = at
                while at < end and packed[at] & low < bounds[file]:
                    at += 1
                file_ends[file] = at
                pairs += (at - start) * (end - at)
            sizes[blocks] = pairs
            blocks += pairs > 0
            if not 0 < pairs <= max_block:
                continue
            skipped, file = first + 1 if within else file_ends[1], 1
            for at in range(first, end):
                while file_ends[file] <= at:
                    file += 1
                partner = at + 1 if within else file_ends[file]
                if partner < end:
                    spans[packed[at] & low, 0] = kept + partner - skipped
                    spans[packed[at] & low, 1] = end - partner
                if at >= skipped:
                    partners[kept + at - skipped] = packed[at] & low
            kept += end - skipped
    lefts, found = np.empty(len(spans) + 1, np.int32), 0
    for left in range(len(spans)):
        lefts[found], spans[found, 0], spans[found, 1] = left, spans[left, 0], spans[left, 1]
        found += spans[found, 1] > 0
    starts, counts = spans[:found, 0].copy(), spans[:found, 1].copy()
    return lefts[:found].copy(), starts, counts, partners[:kept].copy(), sizes[:blocks]
