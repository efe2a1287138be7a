"""Results as pandas frames, whose ids can be merged with the caller's own."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

if TYPE_CHECKING:
    from linkage.run import Run


def to_frame(table: pa.Table, run: "Run") -> pd.DataFrame:
    """Ids from a pandas frame come back in their own type. Those from a file are text."""
    plain = [c.cast(pa.string()) if pa.types.is_dictionary(c.type) else c for c in table.columns]
    frame = pa.table(plain, table.column_names).to_pandas()
    files = range(len(run.roster.names))
    given = [_given_ids(run, file) for file in files]
    if all(ids is None for ids in given):
        return frame
    texts = [run.roster.ids_of(file) for file in files]
    originals = pd.concat(
        [t.to_pandas() if ids is None else ids for ids, t in zip(given, texts, strict=True)]
        if len({str(getattr(ids, "dtype", None)) for ids in given}) == 1
        else [
            (t.to_pandas() if ids is None else ids).astype(object)
            for ids, t in zip(given, texts, strict=True)
        ]
    ).array
    for suffix in [""] if "id" in frame else ["_a", "_b"]:
        default = run.roster.names[-(suffix == "_b")]
        source = frame.get(f"source{suffix}", pd.Series(default, frame.index)).to_numpy()
        rows = np.zeros(len(frame), int)
        for file, name in enumerate(run.roster.names):
            found = pc.index_in(table[f"id{suffix}"].filter(source == name), texts[file])
            rows[source == name] = run.roster.starts[file] + found.to_numpy()
        frame[f"id{suffix}"] = pd.Series(originals.take(rows)).infer_objects()
    return frame


def _given_ids(run: "Run", file: int) -> Any:
    data, column = run.inputs[file], run.info["inputs"][file]["id"]
    if not isinstance(data, pd.DataFrame):
        return None
    header = next((h for h in data.columns if str(h).strip() == column), None)
    if header is not None:
        return data[header]
    return data.index.to_series() if data.index.nlevels == 1 and data.index.is_unique else None
