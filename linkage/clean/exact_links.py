"""Pairs that agree exactly on a few fields. They show how the other fields behave in links."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import prod

import numpy as np

from linkage.arrays import Ints, firsts
from linkage.clean.coincidence import agreeing, collision, joint_keys, whole_blocks
from linkage.clean.column import Column

KEY_FIELDS = 5  # The most informative ones. A key is two or three of them.
MOST_COLLISION = 0.25
MOST_BY_CHANCE = 0.2  # Of the pairs that agree on a key.
ENOUGH = 0.5  # Of the sampled records. No other key could pair many more.

Key = tuple[str, ...]


@dataclass
class ExactLinks:
    """A sample of such pairs. Some are relatives, so they only suit questions about majorities."""

    columns: dict[str, Column]  # The files end to end.
    bounds: Ints
    _found: dict[Key, tuple[Ints, Ints]] = field(default_factory=dict)
    _blocks: dict[str, Ints] = field(default_factory=dict)

    def without(self, name: str | None, files: tuple[int, int] | None = None) -> tuple[Ints, Ints]:
        """By the key that finds most without this field, so that it played no part."""
        best = np.empty(0, int), np.empty(0, int)
        for key in self._keys:
            if name not in key:
                left, right = self.agreeing_on(key)
                if files:
                    between = (self._file(left) == files[0]) & (self._file(right) == files[1])
                    left, right = left[between], right[between]
                best = (left, right) if len(left) > len(best[0]) else best
                if 2 * len(left) > ENOUGH * len(self._blocks[key[0]]):
                    break
        return best

    @cached_property
    def _chance(self) -> dict[str, float]:
        return {name: collision(column) for name, column in self.columns.items()}

    @cached_property
    def _keys(self) -> list[Key]:
        def information(name: str) -> float:
            filled = self.columns[name].counts.sum() / max(self.bounds[-1], 1)
            return float(-(filled**2) * np.log(self._chance[name]))

        usable = (name for name, chance in self._chance.items() if 0 < chance < MOST_COLLISION)
        names = sorted(usable, key=information, reverse=True)[:KEY_FIELDS]
        return [*combinations(names, 2), *combinations(names, 3)]

    def _file(self, records: Ints) -> Ints:
        return np.searchsorted(self.bounds, records, "right") - 1

    def agreeing_on(self, key: Key) -> tuple[Ints, Ints]:
        if key not in self._found:
            self._found[key] = self._joined(key)
        return self._found[key]

    def _joined(self, key: Key) -> tuple[Ints, Ints]:
        """The records that are alone with their key in their files, or that are two in one file."""
        first, *rest = key
        if first not in self._blocks:
            self._blocks[first] = whole_blocks(self.columns[first])
        rows = self._blocks[first]
        for name in rest:
            rows = rows[self.columns[name].codes[rows] >= 0]
        codes = [self.columns[name].codes[rows] for name in key]
        by_chance = agreeing(codes[:1]) * prod(self._chance[name] for name in rest)
        if by_chance > MOST_BY_CHANCE * agreeing(codes):
            return rows[:0], rows[:0]
        # Hashes put the pairs in an order that owes nothing to their rows.
        keys = joint_keys([self.columns[n].hashes[c] for n, c in zip(key, codes, strict=True)])
        order = np.argsort(keys, kind="stable")
        rows, starts = rows[order], firsts(keys[order])
        group, files = np.cumsum(starts) - 1, len(self.bounds) - 1
        crowded = np.bincount(group) > max(files, 2)
        if files > 1:
            crowded[group[~starts & ~firsts(self._file(rows))]] = True
        rows, group = rows[~crowded[group]], group[~crowded[group]]
        steps = range(1, max(files, 2))
        at = [np.flatnonzero(group[step:] == group[:-step]) for step in steps]
        return rows[np.concatenate(at)], rows[
            np.concatenate([a + s for a, s in zip(at, steps, strict=True)])
        ]
