"""Read any source as a table of text, and check what holds for every format."""

import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError
from linkage.read import frames
from linkage.read.decimals import use_decimal_points
from linkage.read.layout import IN_JOB, Layout
from linkage.read.limits import MAX_CELL_BYTES, oversized_cell
from linkage.read.text import read_text

Source = str | os.PathLike[str] | Any
"""A path, a pandas frame, or anything that offers Arrow."""


def read_table(
    source: Source, layout: Layout | None = None, id_column: str | None = None
) -> pa.Table:
    """Read a file or a frame. Every column is of Arrow type `string`, and empty cells are null.

    Text stays as given, but for decimal commas in columns of numbers other than the ids.
    """
    ids = {"id", "id_a", "id_b", (id_column or "").strip().casefold()}
    layout = layout or Layout()
    notes: list[str] = []
    try:
        table = _name_columns(_read(source, layout, notes))
        _check_cells(table)
        table = use_decimal_points(table, layout.decimal, ids, notes)
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
    except (OSError, UnicodeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{source_name(source)}: it cannot be read ({reason}).") from None
    return table.replace_schema_metadata({"notes": "\n".join(notes)})


def reading_notes(table: pa.Table) -> list[str]:
    """What `read_table` decided that the user should know, each with the option to overrule it."""
    return (table.schema.metadata or {}).get(b"notes", b"").decode().splitlines()


def source_name(source: Source) -> str:
    """What messages call the source."""
    return str(source) if isinstance(source, str | os.PathLike) else "The data frame"


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file."""
    with Path(path).expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_digest(table: pa.Table) -> str:
    """The SHA-256 of a table of text, written as CSV."""
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink)
    return hashlib.sha256(sink.getvalue()).hexdigest()


def _read(source: Source, layout: Layout, notes: list[str]) -> pa.Table:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        suffix = path.suffix.lower()
        if not path.exists():
            raise InputError("there is no such file.")
        if suffix in (".parquet", ".pq"):
            return frames.read_parquet(path)
        if suffix in frames.SPREADSHEETS:
            return frames.read_spreadsheet(path, layout, notes)
        if suffix in frames.STATISTICAL:
            return frames.read_statistical(path)
        return read_text(path, layout, notes)
    if frames.is_pandas(source):
        return frames.from_pandas(source)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return frames.from_arrow(source if isinstance(source, pa.Table) else pa.table(source))
    raise InputError(f"give a path, a data frame or an Arrow table, not {type(source).__name__}.")


def _name_columns(table: pa.Table) -> pa.Table:
    """A column with no name is called by its place, or dropped if it has no values either."""
    names = {
        at: name.strip() or f"column_{at + 1}"
        for at, name in enumerate(table.column_names)
        if name.strip() or table[at].null_count < len(table)
    }
    if not names:
        raise InputError("it has no columns.")
    counts = Counter(name.casefold() for name in names.values())
    for name in names.values():
        if counts[name.casefold()] > 1:
            raise InputError(
                f"the header names {counts[name.casefold()]} columns {name!r}. Rename them, "
                f"or set `header_row` {IN_JOB} if that is not the header."
            )
    return table.select(list(names)).rename_columns(list(names.values()))


def _check_cells(table: pa.Table) -> None:
    for name, column in zip(table.column_names, table.columns, strict=True):
        if any(chunk.nbytes > MAX_CELL_BYTES for chunk in column.chunks):
            sizes = pc.binary_length(column)
            largest = pc.max(sizes)
            if (largest.as_py() or 0) > MAX_CELL_BYTES:
                row = pc.index(sizes, largest).as_py() + 1
                raise oversized_cell(f"record {row} of column {name!r}")
