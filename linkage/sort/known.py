"""Pairs whose class the user has settled: by labels, by verdicts or by exact match keys."""

from dataclasses import dataclass
from math import comb

import numpy as np
import pyarrow as pa

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.block.index import build_index, merged_pairs, refuse_too_many
from linkage.block.keys import make_key
from linkage.clean.records import Records
from linkage.job import Pass
from linkage.read.pairs import CLASSES
from linkage.sort.rivalry import repeated

NONMATCH, POSSIBLE, MATCH = range(len(CLASSES))
CERTAIN = 190.0  # Log-odds that evidence alone is never given.


@dataclass(frozen=True)
class Known:
    keys: Ints  # Sorted.
    classes: Ints
    reasons: Ints  # Positions in `reason_texts`.
    reason_texts: tuple[str, ...]

    @classmethod
    def none(cls) -> "Known":
        return cls(np.empty(0, np.int64), np.empty(0, np.int8), np.empty(0, np.int8), ())

    def adding(
        self, a: Ints, b: Ints, classes: Ints | int, reason: str, overrule: bool = False
    ) -> "Known":
        """What is already known stands, unless the new pairs `overrule` it."""
        if len(a) == 0:
            return self
        texts = tuple(dict.fromkeys((*self.reason_texts, reason)))
        old = self.keys, self.classes, self.reasons
        new = np.broadcast_arrays(
            pair_keys(np.minimum(a, b), np.maximum(a, b)), classes, texts.index(reason)
        )
        keys, classes, reasons = map(
            np.concatenate, zip(*((new, old) if overrule else (old, new)), strict=True)
        )
        keys, first = np.unique(keys, return_index=True)
        return Known(keys, classes[first].astype(np.int8), reasons[first].astype(np.int8), texts)

    def to_table(self) -> pa.Table:
        reasons = pa.DictionaryArray.from_arrays(
            self.reasons, pa.array(self.reason_texts, pa.string())
        )
        return pa.table({"key": self.keys, "class": self.classes, "reason": reasons})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Known":
        reasons = table["reason"].combine_chunks()
        texts = tuple(reasons.dictionary.to_pylist())
        return cls(
            table["key"].to_numpy(), table["class"].to_numpy(), reasons.indices.to_numpy(), texts
        )

    def pairs(self, only: int | None = None) -> tuple[Ints, Ints]:
        keys = self.keys if only is None else self.keys[self.classes == only]
        return (keys >> 32).astype(np.int32), keys.astype(np.int32)

    def applied(self, left: Ints, right: Ints, log_odds: Floats) -> Floats:
        """Sorted pairs' log-odds, with the known ones certain, or even if they are possible."""
        log_odds = log_odds.clip(1 - CERTAIN, CERTAIN - 1)
        if len(self.keys):
            at = find(pair_keys(left, right), self.keys)
            log_odds[at[at >= 0]] = CERTAIN * (self.classes[at >= 0] - POSSIBLE)
        return log_odds


def with_match_keys(known: Known, records: Records, keys: list[list[str]], unique: bool) -> Known:
    """Each key in turn links the records that agree on it: if `unique`, free ones, one a file."""
    files = len(records.bounds) - 1
    for names in keys:
        free = np.arange(len(records), dtype=np.int32)
        if unique:
            free = np.setdiff1d(free, np.concatenate(known.pairs(MATCH)))
        made = [make_key(records, name) for name in names]
        most = comb(files, 2) if unique else None
        index = build_index(records.take(free), made, most).renumbered(free)
        refuse_too_many([Pass(keys=names)], [index], 50 * len(records))
        left, right, _ = merged_pairs([index], 0, len(records))
        if unique:
            ours, theirs = records.file_of(left), records.file_of(right)
            alone = ~repeated(left * np.int64(files) + theirs)
            alone &= ~repeated(right * np.int64(files) + ours)
            left, right = left[alone], right[alone]
        known = known.adding(left, right, MATCH, f"match key {' + '.join(names)}")
    return known
