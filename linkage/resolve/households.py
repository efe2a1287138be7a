"""Link households through their members, and let that speak for the other members."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Ints, find, firsts, pair_keys, ranges
from linkage.block.index import Index
from linkage.clean.records import Records
from linkage.compare.vectors import EXACT, RARITIES, UNKNOWN, Compare, Vectors
from linkage.engine import in_chunks

FIELD = "moved together"
LARGEST = 30  # More people at one address are an institution, and say little of each other.


def number_homes(records: Records, fields: list[str]) -> Ints:
    """A number for each record's address, or -1 if it is incomplete."""
    key, known = np.zeros(len(records), np.uint64), np.ones(len(records), bool)
    for name in fields:
        # Codes follow row order, and so would the rare addresses whose keys collide.
        column = records.column(name)
        key = (key + column.spread(column.hashes, 0)) * np.uint64(0x9E3779B97F4A7C15)
        known &= column.codes >= 0
    bits = np.uint64(len(records).bit_length())
    packed = np.sort((key >> bits << bits | np.arange(len(records), dtype=np.uint64))[known])
    numbers = np.cumsum(firsts(packed >> bits), dtype=np.int32) - 1
    home = np.full(len(records), -1, np.int32)
    small = np.bincount(numbers)[numbers] <= 2 * LARGEST
    home[(packed - (packed >> bits << bits)).astype(np.int64)[small]] = numbers[small]
    return home


@dataclass(frozen=True)
class Moves:
    """The pairs of different addresses that sure links join."""

    home: Ints
    keys: Ints  # Sorted.
    witnesses: Ints  # The left record of each move's only link, or -1 if it has several.
    population: int | None = None  # How many records there are, if `home` has only some.

    @classmethod
    def none(cls, home: Ints | None) -> "Moves | None":
        nothing = np.empty(0, np.int64)
        return None if home is None else cls(home, nothing, nothing)

    @classmethod
    def of(cls, home: Ints, left: Ints, right: Ints) -> "Moves":
        a, b = home[left], home[right]
        moved = (a != b) & (np.minimum(a, b) >= 0)
        keys = pair_keys(a[moved], b[moved])
        keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
        return cls(home, keys, np.where(counts > 1, -1, left[moved][first]))

    def outcomes(self, left: Ints, right: Ints) -> Ints:
        """Agreement where someone else made the pair's move. That is as rare as an address is."""
        outcomes = np.full(len(left), UNKNOWN, np.uint16)
        if len(self.keys) == 0:
            return outcomes
        a, b = self.home[left], self.home[right]
        at = np.flatnonzero((a != b) & (np.minimum(a, b) >= 0))
        move = find(self.keys, pair_keys(a[at], b[at]))
        at, move = at[move >= 0], move[move >= 0]
        rarity = min(int(2 * np.log2((self.population or len(self.home)) / 10 + 2)), RARITIES - 1)
        outcomes[at[self.witnesses[move] != left[at]]] = EXACT * RARITIES + rarity
        return outcomes

    def extending(self, compare: Compare) -> Compare:
        return lambda left, right: compare(left, right).with_field(
            FIELD, self.outcomes(left, right)
        )

    def mark(self, left: Ints, right: Ints, vectors: Vectors) -> None:
        """Fill in the field for pairs that were compared before the moves were known."""
        vectors.outcomes[vectors.names.index(FIELD)] = in_chunks(
            lambda at: self.outcomes(left[at], right[at]), len(left)
        )

    def index(self, rest: Ints, lefts: int) -> Index:
        """Pair the people left over at the two ends of each move."""
        rest = rest[self.home[rest] >= 0]
        left, right = rest[rest < lefts], rest[rest >= lefts]
        right = right[np.argsort(self.home[right], kind="stable")]
        first, counts = _runs(self.keys >> 32, self.home[left])
        arrivals = self.keys[ranges(first, counts)].astype(np.int32)
        starts, sizes = _runs(self.home[right], arrivals)
        return Index(np.repeat(left, counts), starts, sizes, right)


def _runs(ordered: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    starts = np.searchsorted(ordered, wanted)
    return starts, np.searchsorted(ordered, wanted, "right") - starts


def linked_households(homes: Ints, lefts: int, left: Ints, right: Ints) -> Ints:
    """Each record's household, from 1, or -1 if it has no address. `left` and `right` are matches.

    Two files' households share a number where each holds most of the other's matched members.
    """
    home = np.where(homes < 0, -1, 2 * homes + (np.arange(len(homes)) >= lefts))
    a, b = home[left], home[right]
    keys, members = np.unique(pair_keys(a, b)[np.minimum(a, b) >= 0], return_counts=True)
    a, b, best = keys >> 32, keys.astype(np.int32), np.zeros((2, len(keys)), bool)
    for side, chosen in zip((a, b), best, strict=True):
        order = np.lexsort((-members, side))
        chosen[order[firsts(side[order])]] = True
    linked = np.arange(home.max(initial=0) + 1)
    linked[b[best.all(axis=0)]] = a[best.all(axis=0)]
    return np.where(home < 0, -1, np.unique(linked[home], return_inverse=True)[1] + 1)
