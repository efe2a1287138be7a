"""Between pandas' columns and pairs, and ours."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import Column
from linkage.clean.sources import Source
from linkage.clean.standardise import Cleaning, standardise
from linkage.errors import InputError, suggest
from linkage.fields import FIELD_TYPES
from linkage.read import Layout
from linkage.read.frames import from_pandas

CHUNK = 65_536  # Pairs.


def series_of(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r}. {suggest(str(name), map(str, frame))}")
    return frame[name]


def column_of(series: pd.Series, kind: str | None = None, layout: Layout | None = None) -> Column:
    """Values stay as they are, unless `kind` says how to clean them. Blank ones are missing."""
    column = _encoded([series])
    if kind is None:
        return column
    name, ids = str(series.name), pa.nulls(len(series), pa.string())
    source = Source("the frame", None, "", "", ids, {name: column}, layout or Layout(), [])
    if kind not in FIELD_TYPES:
        raise InputError(f"There is no kind {kind!r}. {suggest(kind, FIELD_TYPES)}")
    return standardise(source, [name], Cleaning.of_kind(kind), notes=[])


def stacked(sides: Sequence[pd.Series], kind: str | None = None) -> Column:
    """The sides end to end, under one set of codes."""
    return Column.stack([column_of(side, kind) for side in sides]) if kind else _encoded(sides)


def pairs_of(a: pd.DataFrame, b: pd.DataFrame, rows_a: Ints, rows_b: Ints) -> pd.MultiIndex:
    return pd.MultiIndex([a.index, b.index], [rows_a, rows_b], verify_integrity=False)


def positions(pairs: pd.MultiIndex, side: int, labels: pd.Index) -> Ints:
    """Where one side of each pair is among `labels`, or -1. Each label is looked up once."""
    level, codes = pairs.levels[side], pairs.codes[side]
    if level.is_(labels) and labels.is_unique:
        return codes
    if not labels.is_unique:
        raise InputError("A frame's index has repeats. Give each record its own label.")
    return np.append(labels.get_indexer(level), -1).astype(np.int32).take(codes)


def rows_of(pairs: pd.MultiIndex, a: pd.DataFrame, b: pd.DataFrame) -> tuple[Ints, Ints]:
    """The two rows of each pair."""
    rows_a, rows_b = positions(pairs, 0, a.index), positions(pairs, 1, b.index)
    if min(rows_a.min(initial=0), rows_b.min(initial=0)) < 0:
        unknown = (rows_a < 0) | (rows_b < 0)
        raise InputError(
            f"{unknown.sum():,} pairs name a record that is not there, first "
            f"{pairs[unknown][:1].tolist()[0]}. Name records by their frame's index, in the "
            "order in which the frames are given."
        )
    return rows_a, rows_b


def _encoded(sides: Sequence[pd.Series]) -> Column:
    texts = [from_pandas(side.reset_index(drop=True).to_frame("text"))[0] for side in sides]
    column = Column.of(pa.chunked_array([c for text in texts for c in text.chunks], pa.string()))
    blank = pc.utf8_is_space(column.values)
    return column.recode(pc.if_else(blank, "", column.values)) if blank.true_count else column
