"""A user's recordlinkage `Index` and `Compare`, in place of our blocking and comparison."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import recordlinkage
from recordlinkage.base import BaseCompare, BaseCompareFeature, BaseIndex, BaseIndexAlgorithm
from recordlinkage.compare import Date, Geographic, Numeric, String
from recordlinkage.utils import listify

from linkage.arrays import Floats, Ints, Mask, pair_keys
from linkage.block.index import Index
from linkage.clean.series import column_of, pairs_of, positions, rows_of, series_of
from linkage.compare.quantities import numbers
from linkage.compare.vectors import Vectors
from linkage.errors import InputError
from linkage.job import Job
from linkage.read import Layout, read_table
from linkage.record_keys import RecordKeys

# Neither pandas' look-ups nor a user's feature is safe on several threads.
ONE_AT_A_TIME = Lock()


class Frames:
    """The inputs as recordlinkage wants them. A file's values are text, and its ids the index."""

    def __init__(self, inputs: Sequence[Any], job: Job, roster: RecordKeys) -> None:
        if len(inputs) > 2:
            raise InputError("recordlinkage's `index` and `compare` take one or two files.")
        self.job, self.roster = job, roster
        self.frames = [self._frame(source, file) for file, source in enumerate(inputs)]

    def index(self, index: Any) -> Index:
        """Take an `Index`, one of its algorithms, or pairs of index labels or else of ids."""
        a, b = self.frames[0], self.frames[-1]
        if isinstance(index, BaseIndex | BaseIndexAlgorithm):
            index = self._made_by(index)
        elif not isinstance(index, pd.MultiIndex) or index.nlevels != 2:
            raise InputError("`index` must be a recordlinkage.Index, or a MultiIndex of pairs.")
        elif any((positions(index, n, f.index) < 0).any() for n, f in enumerate([a, b])):
            a, b = (pd.DataFrame(index=self._ids(file)) for file in (0, len(self.frames) - 1))
            index = index.set_levels([level.astype(str) for level in index.levels])
        rows_a, rows_b = rows_of(index, a, b)
        x, y = self.roster.records[rows_a], self.roster.records[self.roster.starts[-2] :][rows_b]
        keys = np.unique(pair_keys(np.minimum(x, y), np.maximum(x, y))[x != y])
        return Index.of_pairs((keys >> 32).astype(np.int32), keys.astype(np.int32))

    def comparer(self, compare: Any) -> "FeatureComparer":
        if not isinstance(compare, BaseCompare) or not compare.features:
            raise InputError("`compare` must be a recordlinkage.Compare with at least one feature.")
        features = [self._prepared(feature) for feature in compare.features]
        names: list[str] = []
        for name in (name for feature in features for name in feature.names):
            while name in (*names, "context"):
                name += "'"
            names.append(name)
        if strangers := {name for group in self.job.groups or [] for name in group} - set(names):
            raise InputError(
                f"The job's `groups` name {', '.join(sorted(strangers))}, but the features are "
                f"{', '.join(names)}. Label the features as the fields, or leave `groups` out."
            )
        return FeatureComparer(tuple(names), features, self.roster.rows, self.roster.starts)

    def _ids(self, file: int) -> pd.Index:
        return pd.Index(self.roster.ids_of(file).to_pandas())

    def _frame(self, source: Any, file: int) -> pd.DataFrame:
        if not isinstance(source, pd.DataFrame):
            table = read_table(source, self.job.layout(file), self.roster.files[file]["id"])
            return table.to_pandas().set_axis(self._ids(file))
        usable = source.index.is_unique and source.index.nlevels == 1
        return source.copy() if usable else source.set_axis(self._ids(file))

    def _made_by(self, index: BaseIndex | BaseIndexAlgorithm) -> pd.MultiIndex:
        a, b = self.frames[0], self.frames[-1]
        if min(len(a), len(b)) < 1 + (a is b):  # recordlinkage divides by the number of pairs.
            return pairs_of(a, b, np.empty(0, int), np.empty(0, int))
        try:
            # A sorted neighbourhood remembers the values of the first frames that it sees.
            return deepcopy(index).index(*self.frames)
        except KeyError as error:
            raise InputError(f"The index needs a column that is not there: {error}.") from None

    def _prepared(self, feature: BaseCompareFeature) -> "Feature":
        wanted = listify(feature.labels_left, []), listify(feature.labels_right, [])
        sides, known = [], []
        for file, names in zip((0, len(self.frames) - 1), wanted, strict=True):
            side, present = self.frames[file][[]].copy(), np.ones(len(self.frames[file]), bool)
            for name in names:
                values = series_of(self.frames[file], name)
                side[name] = _typed(values, feature, self.job.layout(file))
                present &= column_of(side[name]).codes >= 0
            sides.append(side)
            known.append(present)
        return Feature(feature, *sides, *known)


class Feature:
    """One feature, asked only about pairs that have its values on both sides."""

    def __init__(
        self, feature: BaseCompareFeature, a: pd.DataFrame, b: pd.DataFrame, in_a: Mask, in_b: Mask
    ) -> None:
        self.feature, self.a, self.b, self.in_a, self.in_b = feature, a, b, in_a, in_b
        self.ours = hasattr(feature, "scorer") and feature.scorer(a.iloc[:, 0], b.iloc[:, 0])
        default = " ".join(map(str, a.columns if a.shape[1] else b.columns)) or "feature"
        self.names = list(map(str, listify(feature.label, [default])))
        if feature.label is None and in_a.any() and in_b.any():
            width = self._scores(np.flatnonzero(in_a)[:1], np.flatnonzero(in_b)[:1]).shape[1]
            self.names *= width

    def __call__(self, rows_a: Ints, rows_b: Ints) -> Floats:
        """Pairs x names."""
        scores = np.full((len(rows_a), len(self.names)), np.nan)
        known = self.in_a[rows_a] & self.in_b[rows_b]
        if known.any():
            scores[known] = self._scores(rows_a[known], rows_b[known])
        return scores

    def _scores(self, rows_a: Ints, rows_b: Ints) -> Floats:
        if self.ours:
            return self.ours(rows_a, rows_b)[:, None]
        with ONE_AT_A_TIME:
            pairs = pairs_of(self.a, self.b, rows_a, rows_b)
            table = recordlinkage.Compare([self.feature]).compute(pairs, self.a, self.b)
        try:
            scores = table.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            scores = np.array([np.inf])
        if (abs(scores - 0.5) > 0.5 + 1e-6).any():
            raise InputError(
                f"Feature {self.names[0]} gives values that are not from 0 to 1. "
                "Scale it so that 0 is unlike and 1 is the same."
            )
        return scores.clip(0, 1)


@dataclass(frozen=True)
class FeatureComparer:
    names: tuple[str, ...]
    features: list[Feature]
    rows: Ints  # By record.
    starts: Ints

    def __call__(self, left: Ints, right: Ints) -> Vectors:
        a, b = self.rows[left], self.rows[right]
        if len(self.starts) > 2:  # Within one file, our shuffle and not row order picks the sides.
            a, b = np.minimum(a, b), np.maximum(a, b) - self.starts[1]
        return Vectors.of(np.hstack([feature(a, b) for feature in self.features]), self.names)


def _typed(values: pd.Series, feature: BaseCompareFeature, layout: Layout) -> Any:
    """recordlinkage's features for numbers and dates cannot read text, nor its strings numbers."""
    if isinstance(feature, Numeric | Geographic) and not pd.api.types.is_numeric_dtype(values):
        column = column_of(values, "number", layout)
        return column.spread(numbers(column.values), np.nan)
    if isinstance(feature, Date) and not pd.api.types.is_datetime64_any_dtype(values):
        digits = column_of(values, "date", layout).texts().to_numpy(zero_copy_only=False)
        return pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
    if isinstance(feature, String):
        return column_of(values).texts().to_numpy(zero_copy_only=False)
    return values
