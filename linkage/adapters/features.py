"""Our comparators as recordlinkage compare features."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import recordlinkage
from recordlinkage.base import BaseCompareFeature

from linkage.arrays import Floats, Ints
from linkage.clean.series import CHUNK, rows_of, series_of, stacked
from linkage.compare.registry import Scorer, comparator
from linkage.engine import on_threads
from linkage.errors import InputError

# These comparators read values in their standard form.
KIND_OF_COMPARATOR = {
    "date": "date",
    "number": "number",
    "distance": "coordinates",
    "given_name": "given_name",
    "name": "name",
    "full_name": "full_name",
    "address": "address",
    "code": "code",
    "years": "birth_year",
}


class Similarity(BaseCompareFeature):
    """Score two columns from 0 to 1 by any registered comparator, which takes the `options`.

    `kind` cleans the values as a job's field of that kind. `threshold` turns scores into 0 or 1.
    A pair with a missing or blank value gets `missing_value`.
    """

    def __init__(
        self,
        left_on: Hashable,
        right_on: Hashable,
        method: str = "levenshtein",
        threshold: float | None = None,
        missing_value: float = np.nan,
        label: Hashable = None,
        kind: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(left_on, right_on, label=label)
        comparator(method)
        self.method = method
        self.threshold = threshold
        self.missing_value = missing_value
        self.kind = kind or KIND_OF_COMPARATOR.get(method)
        self.options = options

    def scorer(self, a: pd.Series, b: pd.Series) -> Scorer:
        """Prepare each distinct value once. The scorer takes rows of `a` and of `b`."""
        column = stacked([a, b], self.kind)
        try:
            score = comparator(self.method).scorer(column, **self.options)
        except TypeError as error:
            raise InputError(f"Comparator {self.method} has wrong options: {error}.") from None
        codes_a, codes_b = np.split(column.codes, [len(a)])

        def score_rows(rows_a: Ints, rows_b: Ints) -> Floats:
            scores = score(codes_a.take(rows_a), codes_b.take(rows_b))
            if self.threshold is not None:
                scores = (scores >= np.float32(self.threshold)) + 0 * scores
            return scores

        return score_rows

    def scores(self, a: pd.Series, b: pd.Series, rows_a: Ints, rows_b: Ints) -> Floats:
        """Score pairs of rows, on all cores."""
        score, scores = self.scorer(a, b), np.empty(len(rows_a), np.float32)

        def fill(start: int) -> None:
            at = slice(start, start + CHUNK)
            part = score(rows_a[at], rows_b[at])
            scores[at] = np.where(np.isnan(part), self.missing_value, part)

        list(on_threads(fill, range(0, len(scores), CHUNK)))
        return scores

    def compute(
        self, pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None = None
    ) -> pd.Series:
        """recordlinkage's own would compare each record of a lone frame with itself."""
        return Compare([self]).compute(pairs, x, x_link).iloc[:, 0]

    def _compute_vectorized(self, left: pd.Series, right: pd.Series) -> Floats:
        (a, rows_a), (b, rows_b) = _by_record(left, 0), _by_record(right, 1)
        return self.scores(a, b, rows_a, rows_b)


class Compare(recordlinkage.Compare):
    """recordlinkage's `Compare`, but our features read the frames, not a copy for every pair."""

    def _compute(
        self, pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        y = x if x_link is None else x_link
        rows = rows_of(pairs, x, y)
        results = []
        for feature in self.features:
            if isinstance(feature, Similarity):
                sides = series_of(x, feature.labels_left), series_of(y, feature.labels_right)
                results.append((feature.scores(*sides, *rows), feature.label))
            else:
                table = recordlinkage.Compare([feature]).compute(pairs, x, x_link)
                results.append((table, None if feature.label is None else table.columns))
        table = self._union(results)
        table.index = pairs  # Its own `set_index` would encode every pair's labels again.
        return table


def _by_record(values: pd.Series, side: int) -> tuple[pd.Series, Ints]:
    """Undo recordlinkage's copying: one value for each record, and each pair's row among them."""
    codes = values.index.codes[side]
    a_pair = np.full(len(values.index.levels[side]), -1)
    a_pair[codes] = np.arange(len(codes))
    paired = a_pair >= 0
    return values.iloc[a_pair[paired]], (np.cumsum(paired, dtype=np.int32) - 1).take(codes)
