"""Compare pairs of records on all their fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, pair_keys, ranges
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.compare.registry import Scorer, comparator
from linkage.compare.vectors import RARITIES, Vectors, outcomes
from linkage.engine import on_threads
from linkage.errors import InputError

SWAPPED = 0.92  # What is left of a similarity that was found crosswise.
MOST_ALTERNATIVES = 10


@dataclass(frozen=True)
class Prepared:
    codes: Ints
    values: Column  # What is compared: the field's values, or else their alternatives.
    score: Scorer
    rarity: Ints  # For each value, then 0 for a missing one.
    offsets: Ints | None = None  # Where the alternatives of each of `codes` start in `values`.

    def compared(self, left: Ints, right: Ints) -> tuple[tuple[Ints, Ints], Floats]:
        """The two values of each pair, and their similarity. Of alternatives, the most alike."""
        a, b = self.codes.take(left), self.codes.take(right)
        if self.offsets is None:
            return (a, b), self.score(a, b)
        # A missing value has one alternative, which is missing too.
        items = np.append(self.values.codes, np.int32(-1))
        sizes = np.append(np.minimum(np.diff(self.offsets), MOST_ALTERNATIVES), 1)
        counts = sizes[a] * sizes[b]
        pair = np.repeat(np.arange(len(a)), counts)
        first, second = np.divmod(ranges(np.zeros_like(counts), counts), sizes[b][pair])
        a, b = items[self.offsets[a][pair] + first], items[self.offsets[b][pair] + second]
        scores = self.score(a, b)
        rarest = np.minimum(self.rarity[a], self.rarity[b])
        best = np.lexsort((np.nan_to_num(scores) + rarest * 1e-6, pair))[np.cumsum(counts) - 1]
        # The more alternatives fail, the more that says, so each lowers the floor by a level.
        return (a[best], b[best]), np.maximum(
            scores[best], np.float32(0.35) - counts / 10, dtype=np.float32
        )


@dataclass(frozen=True)
class Swap:
    """Two fields' values under one set of codes, so that they can be compared crosswise."""

    names: tuple[str, str]
    joint_codes: tuple[Ints, Ints]
    score: Scorer

    def improve(self, codes: dict[str, tuple[Ints, Ints]], scores: dict[str, Floats]) -> None:
        first, second = (scores[name] for name in self.names)
        poor = np.flatnonzero(~(np.fmax(first, second) > 0.7))
        (a1, b1), (a2, b2) = (
            [joint[side[poor]] for side in codes[name]]
            for name, joint in zip(self.names, self.joint_codes, strict=True)
        )
        crossed = ((a1 == b2) & (a1 >= 0)) | ((a2 == b1) & (a2 >= 0))
        first[poor[crossed]] = SWAPPED * self.score(a1[crossed], b2[crossed])
        second[poor[crossed]] = SWAPPED * self.score(a2[crossed], b1[crossed])


class Comparer:
    """Everything that depends on a value alone is done here, once."""

    def __init__(
        self, records: Records, swaps: list[tuple[str, str]], nests: Sequence[tuple[str, str]] = ()
    ) -> None:
        prepared = on_threads(lambda name: _prepare(records, name), records.fields)
        self.fields = dict(zip(records.fields, prepared, strict=True))
        self.swaps = [_swap(self.fields, names) for names in swaps]
        self.nests = nests

    def __call__(self, left: Ints, right: Ints) -> Vectors:
        codes, scores = {}, {}
        for name, field in self.fields.items():
            codes[name], scores[name] = field.compared(left, right)
        for swap in self.swaps:
            swap.improve(codes, scores)
        # Of two spellings, the commoner is likelier to be the true one.
        rarities = {n: np.minimum(*map(f.rarity.take, codes[n])) for n, f in self.fields.items()}
        for fine, coarse in self.nests:
            # Within one postcode, it is no coincidence to share the town.
            np.minimum(rarities[coarse], 1, out=rarities[coarse], where=scores[fine] == 1)
        matrix = np.empty((len(self.fields), len(left)), np.uint16)
        for row, name in zip(matrix, self.fields, strict=True):
            row[:] = outcomes(scores[name], rarities[name])
        return Vectors(tuple(self.fields), matrix)


def swapped_pairs(
    records: Records, swaps: Sequence[tuple[str, str]], left: Ints, right: Ints, vectors: Vectors
) -> Ints:
    """The sorted keys of the pairs that owe a similarity to comparing two fields crosswise."""
    keys = [np.empty(0, np.int64)]
    for names in (names for names in swaps if {*names} <= {*vectors.names}):
        at = np.flatnonzero((vectors.similarities(names) == np.float32(SWAPPED)).any(axis=0))
        first, second = (records.columns[name] for name in names)
        for a, b in ((left[at], right[at]), (right[at], left[at])):
            crossed = pc.equal(first.take(a).texts(), second.take(b).texts()).fill_null(False)
            keys.append(pair_keys(left[at], right[at])[crossed.to_numpy(zero_copy_only=False)])
    return np.unique(np.concatenate(keys))


def _prepare(records: Records, name: str) -> Prepared:
    field, column = records.fields[name], records.columns[name]
    codes, offsets = column.codes, None
    if field.alternatives:
        column, offsets = column.alternatives, column.items[1]
    chosen = comparator(field.comparator or field.type.comparator)
    try:
        score = chosen.scorer(column, **field.options)
    except TypeError as error:
        raise InputError(f"Field {name} has wrong options: {error}.") from None
    # One of a value's holders is the record itself. Few records cannot show that a value is rare.
    frequency = np.maximum(column.counts - 1, 1) / max(column.total, 1)
    half_bits = np.clip(np.rint(-2 * np.log2(frequency)), 1, RARITIES - 1)
    half_bits *= chosen.reflexive and field.frequencies is not False
    return Prepared(codes, column, score, np.append(half_bits, 0).astype(np.uint8), offsets)


def _swap(fields: dict[str, Prepared], names: tuple[str, str]) -> Swap:
    first, second = (fields[name].values.values for name in names)
    joint = Column.stack([Column(v, np.append(np.arange(len(v)), -1)) for v in (first, second)])
    codes = joint.codes[: len(first) + 1], joint.codes[len(first) + 1 :]
    return Swap(names, codes, comparator("edit").scorer(joint))
