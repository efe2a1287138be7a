"""Read what comes in typed columns: frames, Arrow streams, and Parquet and Arrow files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from linkage.databases.base import BATCH_ROWS, Batch, arrow_batches
from linkage.errors import InputError
from linkage.read.cells import column_text, value_text, values_text
from linkage.read.files import File, damage
from linkage.read.layout import Layout
from linkage.read.limits import check_width


def read_frame(source: Any, notes: list[str]) -> pa.Table:
    if is_pandas(source):
        return from_pandas(source)
    if isinstance(source, pa.Table):
        return from_batches([(source.column_names, source.columns)], notes)
    if hasattr(source, "to_delayed"):  # Dask's frame.
        return pa.concat_tables(from_pandas(part.compute()) for part in source.to_delayed())
    if hasattr(source, "collect_schema") and hasattr(source, "sink_parquet"):  # Lazy, in polars.
        with damage("lazy frame", "Try its collect()."):
            return from_batches(_polars_batches(source), notes)
    if hasattr(source, "scanner") or hasattr(source, "scan_batches"):  # An Arrow dataset.
        reader = (source.scanner() if hasattr(source, "scanner") else source).to_reader()
        return _without_index(from_batches(arrow_batches(reader), notes))
    if hasattr(source, "__arrow_c_stream__") and getattr(source, "ndim", 2) == 2:
        return from_batches(arrow_batches(pa.RecordBatchReader.from_stream(source)), notes)
    if hasattr(source, "__arrow_c_array__"):
        return read_frame(pa.table(source), notes)
    raise InputError(f"give a path, a data frame or an Arrow table, not {type(source).__name__}.")


def from_batches(batches: Iterable[Batch], notes: list[str]) -> pa.Table:
    """Each batch becomes text before the next is read, so that no more is held in both forms."""
    tables = []
    for names, columns in batches:
        check_width(len(names))
        texts = [_text(name, column, notes) for name, column in zip(names, columns, strict=True)]
        tables.append(pa.table(texts, list(names)))
    return pa.concat_tables([table for table in tables if len(table)] or tables[:1])


def from_pandas(frame: Any) -> pa.Table:
    """A named index becomes a column, unless the frame has that column as well."""
    index = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in list(frame.columns)
    ]
    columns = [*index, *frame.items()]
    return from_batches([([value_text(name) for name, _ in columns], [c for _, c in columns])], [])


def is_pandas(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def typed_ids(source: Any, id_column: str) -> Any:
    """A copy of a pandas frame's ids as a Series, unless they are text or row numbers."""
    if not is_pandas(source):
        return None
    from pandas.api.types import infer_dtype

    headers = [
        header for header in source.columns if id_column and str(header).strip() == id_column
    ]
    if not headers and not (source.index.nlevels == 1 and source.index.is_unique):
        return None
    ids = source[headers[0]] if headers else source.index.to_series()
    return None if infer_dtype(ids) == "string" else ids.copy()


def read_parquet(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    import pyarrow.parquet as pq

    # In nanoseconds, as is the default, Spark's and Hive's dates after 2262 would wrap around.
    with (
        damage("Parquet file"),
        pq.ParquetFile(file.open_arrow(), coerce_int96_timestamp_unit="ms") as parquet,
    ):
        batches = parquet.iter_batches(4 * BATCH_ROWS)
        reader = pa.RecordBatchReader.from_batches(parquet.schema_arrow, batches)
        return _without_index(from_batches(arrow_batches(reader), notes))


def read_arrow(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    """Arrow's file format, which is Feather's, or its stream format."""
    with damage("Arrow or Feather file"), file.open_arrow() as stream:
        if file.start.startswith(b"ARROW1"):
            stored = pa.ipc.open_file(stream)
            batches = map(stored.get_batch, range(stored.num_record_batches))
            reader = pa.RecordBatchReader.from_batches(stored.schema, batches)
        else:
            reader = pa.ipc.open_stream(stream)
        return _without_index(from_batches(arrow_batches(reader), notes))


def _polars_batches(lazy: Any) -> Iterator[Batch]:
    names = lazy.collect_schema().names()
    yield names, [()] * len(names)
    for frame in lazy.collect_batches():
        yield names, pa.table(frame).columns


def _text(name: str, column: Any, notes: list[str]) -> pa.ChunkedArray:
    """A column of Arrow, pandas or Python values as text."""
    try:
        if isinstance(column, list | tuple):
            return values_text(column)
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            return _series_text(column)
        text = column_text(pa.chunked_array([column]) if isinstance(column, pa.Array) else column)
        text.validate(full=True)
    except (ValueError, OverflowError, pa.ArrowException):
        raise InputError(
            f"column {name!r} has a value that cannot be read as text. Convert or drop that column."
        ) from None
    if pa.types.is_temporal(column.type) and text.null_count > column.null_count:
        notes.append(f"dates in column {name!r} outside the years 1 to 9999 were left blank")
    if "binary" in str(column.type):
        notes.append(f"column {name!r} holds bytes, which were read as UTF-8 or else as hex")
    return text


def _series_text(series: Any) -> pa.ChunkedArray:
    from pandas.api.types import infer_dtype

    # Arrow would force mixed objects into one type, and knows periods only as numbers.
    if infer_dtype(series) in ("string", "integer", "floating", "datetime64", "boolean"):
        with suppress(OverflowError, pa.ArrowException):
            return column_text(pa.table([pa.array(series, from_pandas=True)], ["x"])[0])
    return values_text(list(series.astype(object)))


def _without_index(table: pa.Table) -> pa.Table:
    """pandas stores an unnamed index under such a name; it is row order, not data."""
    return table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
