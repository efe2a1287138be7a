"""Results as pandas frames, whose ids can be merged with the caller's own."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

if TYPE_CHECKING:
    from linkage.run import Run


def to_frame(table: pa.Table, run: "Run") -> pd.DataFrame:
    """Ids from a pandas frame come back in their own type. Those from a file are text."""
    frame = pa.table([*map(_plain, table.columns)], table.column_names).to_pandas()
    if not any(isinstance(data, pd.DataFrame) for data in run.inputs):
        return frame
    names = run.roster.names
    given = [_given_ids(run, file) for file in range(len(names))]
    if all(pd.api.types.infer_dtype(ids) == "string" for ids in given):
        return frame
    if len({str(ids.dtype) for ids in given}) > 1:
        given = [ids.astype(object) for ids in given]
    by_row = pd.concat(given).array
    for suffix in [""] if "id" in frame else ["_a", "_b"]:
        usual = names[-1] if suffix == "_b" else names[0]
        source = frame.get(f"source{suffix}", pd.Series(usual, frame.index)).to_numpy()
        rows = np.zeros(len(frame), int)
        for file, name in enumerate(names):
            ids = table[f"id{suffix}"].filter(source == name)
            found = pc.index_in(ids, run.roster.ids_of(file))
            rows[source == name] = run.roster.starts[file] + found.to_numpy()
        frame[f"id{suffix}"] = pd.Series(by_row.take(rows)).infer_objects()
    return frame


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_float32(column.type):  # Or 16.7 would show as 16.700001.
        return column.cast(pa.string()).cast(pa.float64())
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column


def _given_ids(run: "Run", file: int) -> pd.Series:
    data, column = run.inputs[file], run.info["inputs"][file]["id"]
    if isinstance(data, pd.DataFrame):
        for header in data.columns:
            if column and str(header).strip() == column:
                return data[header]
        if data.index.nlevels == 1 and data.index.is_unique:
            return data.index.to_series()
    return run.roster.ids_of(file).to_pandas()
