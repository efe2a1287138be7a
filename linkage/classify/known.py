"""Pairs whose class the user has settled: by labels, by verdicts or by exact match keys."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.read.pairs import CLASSES

NONMATCH, POSSIBLE, MATCH = range(len(CLASSES))
LABEL = "label"
COPIES = "exact copies"  # The one reason that is ours, and not the user's.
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

    def for_reason(self, reason: str) -> "Known":
        chosen = np.array([text == reason for text in self.reason_texts], bool)[self.reasons]
        return Known(
            self.keys[chosen], self.classes[chosen], self.reasons[chosen], self.reason_texts
        )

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
