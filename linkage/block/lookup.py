"""Blocking for records that come one at a time: all blocks in one array, for a binary search.

The passes and keys are the linker's, but a block is named by a hash of its labels, which means
the same in any set of records. A `window` key acts as the exact value.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np

from linkage.arrays import Ints, firsts, ranges
from linkage.block.keys import labels_of, split_key
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.job import Job, Pass

MOST_READ, SHORTLIST = 30_000, 300  # Block members read, and records compared, for one query.
MIXER = np.uint64(0x9E3779B97F4A7C15)


def search_passes(job: Job, records: Records) -> list[Pass]:
    """The job's passes, and one for each field alone, since a query may give no other."""
    planned = [one.keys for one in (job.passes or []) + (job.leftover_passes or []) if one.keys]
    alone = []
    for name, field in records.fields.items():
        # A job so small that it compared all pairs has planned no loose keys.
        forms = () if planned else field.type.key_forms(records.columns[name].values)
        forms += ("words",) * field.type.several_words + ("any",) * bool(field.alternatives)
        alone += [[name], *([f"{name}:{form}"] for form in forms)]
    return [
        Pass(keys=list(keys))
        for keys in dict.fromkeys(map(tuple, planned + alone))
        if all(split_key(key, records.columns)[0] in records.columns for key in keys)
    ]


def block_hashes(columns: dict[str, Column], passes: list[Pass]) -> Iterator[tuple[Ints, Ints]]:
    """For each pass, the records that are in a block, and a hash that names that block."""

    @cache
    def labels(key: str) -> tuple[Ints, Ints, Ints | None]:
        field, form = split_key(key, columns)
        if not form:
            return columns[field].codes, columns[field].hashes, None
        own, offsets = labels_of(columns[field], form)
        return columns[field].codes, own.hashes[own.codes], offsets

    everyone = np.arange(len(next(iter(columns.values())).codes), dtype=np.int32)
    for one in passes:
        owners = everyone
        hashes = np.full(len(owners), crc32(str(one).encode()), np.uint64)
        for name in one.keys:
            codes, label_hashes, offsets = labels(name)
            at = codes[owners]
            if offsets is None:
                kept = np.flatnonzero(at >= 0)
                at = at[kept]
            else:
                counts = np.append(np.diff(offsets), 0)[at]
                kept, at = np.repeat(np.arange(len(at)), counts), ranges(offsets[at], counts)
            owners, hashes = owners[kept], (hashes[kept] + label_hashes[at]) * MIXER
        yield owners, hashes


@dataclass(frozen=True)
class BlockTable:
    """An entry is a block's hash above a record's number. A collision only adds a candidate."""

    entries: Ints
    size: int  # The number of records.

    @classmethod
    def of(cls, records: Records, passes: list[Pass]) -> "BlockTable":
        low = _low_bits(len(records))
        packed = [
            hashes & ~low | owners.astype(np.uint64)
            for one in passes
            for owners, hashes in block_hashes(records.columns, [one])
        ]
        entries = np.concatenate(packed)
        del packed
        entries.sort()
        return cls(entries[firsts(entries)], len(records))

    def spans(self, hashes: Ints) -> tuple[Ints, Ints]:
        """Where each block starts, and how many records it has."""
        low = _low_bits(self.size)
        starts = np.searchsorted(self.entries, hashes & ~low)
        return starts, np.searchsorted(self.entries, hashes | low, "right") - starts

    def shortlist(self, hashes: Ints) -> Ints:
        """The records that share most of these blocks, the smallest blocks counting most."""
        if self.size <= SHORTLIST:
            return np.arange(self.size if len(hashes) else 0)
        starts, sizes = self.spans(np.unique(hashes))
        order = np.argsort(sizes, kind="stable")
        starts, sizes = starts[order], sizes[order]
        read = np.diff(np.minimum(np.cumsum(sizes), MOST_READ), prepend=0)
        members = self.entries[ranges(starts, read)] & _low_bits(self.size)
        records, which = np.unique(members.astype(np.int32), return_inverse=True)
        votes = np.bincount(which, np.repeat(np.log((self.size + 1) / (sizes + 1)), read))
        if len(records) <= SHORTLIST:
            return records
        least = np.partition(votes, -SHORTLIST)[-SHORTLIST]
        return np.append(records[votes > least], records[votes == least])[:SHORTLIST]


def _low_bits(size: int) -> np.uint64:
    return np.uint64(2 ** size.bit_length() - 1)
