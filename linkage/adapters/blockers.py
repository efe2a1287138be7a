"""Our blocking passes as recordlinkage index algorithms."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from recordlinkage.base import BaseIndexAlgorithm
from recordlinkage.utils import listify

from linkage.arrays import Ints, firsts, pair_keys
from linkage.block.index import Index, build_index, merged_pairs, refuse_too_many
from linkage.block.keys import Key, make_key
from linkage.clean.records import Records
from linkage.clean.series import CHUNK, pairs_of, rows_of, series_of, stacked
from linkage.errors import InputError
from linkage.job import Pass

MAX_PAIRS = 200_000_000  # A MultiIndex holds all its pairs at once.
KIND_OF_FORM = {"year": "date", "month_day": "date", "area": "coordinates"}

Names = Hashable | Sequence[Hashable]


class Block(BaseIndexAlgorithm):
    """Pair the records that agree on every key: a column, or a form such as `surname:soundex`.

    `right_on` names the second frame's columns. A block of over `max_block` pairs is skipped.

    >>> people = pd.DataFrame({"surname": ["Smith", "Jones", "Smyth"]}, index=["x", "y", "z"])
    >>> Block("surname:soundex").index(people).tolist()
    [('z', 'x')]
    """

    def __init__(
        self, left_on: Names, right_on: Names = None, max_block: int | None = None, **options: Any
    ) -> None:
        super().__init__(**options)
        self.left_on = listify(left_on, [])
        self.right_on = listify(right_on, self.left_on)
        self.max_block = max_block
        if not self.left_on or len(self.left_on) != len(self.right_on):
            raise InputError("Give at least one key, and as many in `right_on` as in `left_on`.")
        if max_block is not None and max_block < 1:
            raise InputError(f"`max_block` must be at least 1, not {max_block}.")

    def _link_index(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.MultiIndex:
        return pairs_of(a, b, *self._pairs(*self._encoded([a, b])))

    def _dedup_index(self, frame: pd.DataFrame) -> pd.MultiIndex:
        if self.left_on != self.right_on:
            return super()._dedup_index(frame)
        earlier, later = self._pairs(*self._encoded([frame]))
        return pairs_of(frame, frame, later, earlier)

    def _encoded(self, frames: list[pd.DataFrame]) -> tuple[Records, list[Key]]:
        columns, names = {}, []
        for number, keys in enumerate(zip(self.left_on, self.right_on, strict=True)):
            sides, forms = zip(*map(_column_and_form, frames, keys), strict=True)
            if len(set(filter(None, forms))) > 1:
                raise InputError(f"The keys {keys[0]!r} and {keys[1]!r} must have the same form.")
            form = max(forms)
            columns[str(number)] = stacked(sides, KIND_OF_FORM.get(form))
            names.append(f"{number}:{form}")
        bounds = np.cumsum([0, *map(len, frames)])
        records = Records({}, columns, bounds, np.arange(bounds[-1]))
        try:
            return records, [make_key(records, name) for name in names]
        except InputError as error:
            raise InputError(f"In {self.left_on}: {error}") from None

    def _pairs(self, records: Records, keys: list[Key]) -> tuple[Ints, Ints]:
        index = self._counted(records, keys)
        if all(key.offsets is None for key in keys):
            return _rows(index, records)
        # Records with several labels can meet in several blocks.
        left, right, _ = merged_pairs([index], 0, len(records))
        return left, right - int(records.bounds[-2])

    def _counted(self, records: Records, keys: list[Key]) -> Index:
        index = build_index(records, keys, self.max_block)
        refuse_too_many([Pass(keys=list(map(str, self.left_on)))], [index], MAX_PAIRS)
        return index


class RareWords(Block):
    """Pair the records that share a word, unless that word would make over `max_block` pairs."""

    def __init__(
        self, left_on: str, right_on: str | None = None, max_block: int = 100, **options: Any
    ) -> None:
        super().__init__(f"{left_on}:words", right_on, max_block, **options)


class SortedNeighbourhood(Block):
    """Pair the records whose values lie within a `window` of distinct values, in sorted order.

    They must also agree on the columns in `block_on`.
    """

    def __init__(
        self,
        left_on: Hashable,
        right_on: Hashable = None,
        window: int = 3,
        block_on: Names = None,
        **options: Any,
    ) -> None:
        if not isinstance(window, int) or window < 1 or window % 2 == 0:
            raise InputError(f"`window` must be a positive odd number, not {window!r}.")
        more = listify(block_on, [])
        right_on = left_on if right_on is None else right_on
        super().__init__([left_on, *more], [right_on, *more], **options)
        self.window = window

    def _dedup_index(self, frame: pd.DataFrame) -> pd.MultiIndex:
        return BaseIndexAlgorithm._dedup_index(self, frame)

    def _link_index(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.MultiIndex:
        records, (_, *others) = self._encoded([a, b])
        ranks, count = self._ranks(records, others, a[self.left_on[0]], b[self.right_on[0]])
        # A left record enters every block of its window and a right one only its own,
        # so no pair is made twice.
        windows = np.arange(count)[:, None] + np.arange(self.window)
        sizes = np.repeat([0, self.window, 1], [1, count, count])
        key = Key("0", np.append(windows, windows[:, self.window // 2]), np.cumsum(sizes))
        ranks[len(a) :] += np.where(ranks[len(a) :] < 0, 0, count)
        columns = records.columns | {"0": replace(records.columns["0"], codes=ranks)}
        index = self._counted(replace(records, columns=columns), [key, *others])
        return pairs_of(a, b, *_rows(index, records))

    @staticmethod
    def _ranks(records: Records, others: list[Key], *sides: pd.Series) -> tuple[Ints, int]:
        """Each record's place among the values of complete records, or -1; and how many places."""
        column = records.columns["0"]
        if all(map(pd.api.types.is_numeric_dtype, sides)):
            column = replace(column, values=column.values.cast("float64"))
        ranks = make_key(replace(records, columns={"0": column}), "0:window1")
        places = column.spread(ranks.labels, 0)
        for key in others:
            places[records.columns[key.field].codes < 0] = 0
        used = np.bincount(places, minlength=1) > 0
        used[0] = False
        return (np.cumsum(used) - 1).take(places), int(used.sum())


class AnyOf(BaseIndexAlgorithm):
    """The pairs that any of the algorithms makes, merged as integers rather than as labels."""

    def __init__(self, *algorithms: BaseIndexAlgorithm, **options: Any) -> None:
        super().__init__(**options)
        if not algorithms:
            raise InputError("Give at least one index algorithm.")
        self.algorithms = algorithms

    def _link_index(self, *frames: pd.DataFrame) -> pd.MultiIndex:
        a, b = frames[0], frames[-1]
        made = [rows_of(algorithm.index(*frames), a, b) for algorithm in self.algorithms]
        keys = np.concatenate([pair_keys(*rows) for rows in made])
        keys.sort()
        keys = keys[firsts(keys)]
        return pairs_of(a, b, keys >> 32, keys.astype(np.int32))

    _dedup_index = _link_index


def _rows(index: Index, records: Records) -> tuple[Ints, Ints]:
    """All the pairs, by row in each frame. Slices keep the working arrays small."""
    index = replace(index, partners=index.partners - int(records.bounds[-2]))
    left, right = np.empty((2, index.pair_count), np.int32)
    at = 0
    for span in pairwise(np.linspace(0, records.lefts, 2 + len(left) // CHUNK)):
        made = index.pairs(*map(int, span))
        end = at + len(made[0])
        left[at:end], right[at:end] = made
        at = end
    return left, right


def _column_and_form(frame: pd.DataFrame, key: Hashable) -> tuple[pd.Series, str]:
    if isinstance(key, str) and key not in frame.columns and ":" in key:
        name, _, form = key.rpartition(":")
        return series_of(frame, name), form
    return series_of(frame, key), ""
