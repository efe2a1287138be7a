"""Compare pairs of records on all their fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.compare.registry import Scorer, comparator
from linkage.compare.vectors import RARITIES, Vectors, outcomes
from linkage.engine import on_threads
from linkage.errors import InputError

SWAPPED = 0.92  # What is left of a similarity that was found crosswise.


@dataclass(frozen=True)
class Prepared:
    codes: Ints
    score: Scorer
    rarity: Ints  # For each value, then 0 for a missing one.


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
        self.swaps = [_swap(records, names) for names in swaps]
        self.nests = nests

    def __call__(self, left: Ints, right: Ints) -> Vectors:
        codes = {n: (f.codes.take(left), f.codes.take(right)) for n, f in self.fields.items()}
        scores = {name: field.score(*codes[name]) for name, field in self.fields.items()}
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


def _prepare(records: Records, name: str) -> Prepared:
    field, column = records.fields[name], records.columns[name]
    chosen = comparator(field.comparator or field.type.comparator)
    try:
        score = chosen.scorer(column, **field.options)
    except TypeError as error:
        raise InputError(f"Field {name} has wrong options: {error}.") from None
    # One of a value's holders is the record itself. Few records cannot show that a value is rare.
    frequency = np.maximum(column.counts - 1, 1) / max(column.counts.sum(), 1)
    half_bits = np.clip(np.rint(-2 * np.log2(frequency)), 1, RARITIES - 1)
    half_bits *= chosen.reflexive and field.frequencies is not False
    return Prepared(column.codes, score, np.append(half_bits, 0).astype(np.uint8))


def _swap(records: Records, names: tuple[str, str]) -> Swap:
    first, second = (records.column(name).values for name in names)
    joint = Column.stack([Column(v, np.append(np.arange(len(v)), -1)) for v in (first, second)])
    codes = joint.codes[: len(first) + 1], joint.codes[len(first) + 1 :]
    return Swap(names, codes, comparator("edit").scorer(joint))
