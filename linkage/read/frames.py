"""Read what comes with types: frames, Parquet, spreadsheets and statistical packages' files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from linkage.errors import InputError, suggest
from linkage.read.cells import column_text, value_text, values_text
from linkage.read.grid import SAMPLE_ROWS, drop_empty_rows, find_header, header_notes
from linkage.read.layout import IN_JOB, Layout
from linkage.read.limits import check_width

SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
STATISTICAL = {".sas7bdat", ".xpt", ".sav", ".zsav", ".por", ".dta"}


def from_arrow(table: pa.Table) -> pa.Table:
    check_width(table.num_columns)
    return pa.table([column_text(column) for column in table.columns], table.column_names)


def from_pandas(frame: Any) -> pa.Table:
    """A named index becomes a column, unless the frame has that column as well."""
    check_width(frame.shape[1])
    index = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in list(frame.columns)
    ]
    columns = [*index, *frame.items()]
    names = [value_text(name) for name, _ in columns]
    return pa.table([_series_text(series) for _, series in columns], names)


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


def _series_text(series: Any) -> pa.ChunkedArray:
    from pandas.api.types import infer_dtype

    # Arrow would force mixed objects into one type, and knows periods only as numbers.
    if infer_dtype(series) in ("string", "integer", "floating", "datetime64", "boolean"):
        with suppress(OverflowError, pa.ArrowException):
            return column_text(pa.table([pa.array(series, from_pandas=True)], ["x"])[0])
    return values_text(series.astype(object))


def read_parquet(path: Path) -> pa.Table:
    import pyarrow.parquet as pq

    with _damage("Parquet"), pq.ParquetFile(path) as file:
        check_width(len(file.schema_arrow))
        table = file.read()
    # pandas stores an unnamed index under such a name; it is row order, not data.
    unnamed = [name for name in table.column_names if name.startswith("__index_level_")]
    return from_arrow(table.drop_columns(unnamed))


def read_statistical(path: Path) -> pa.Table:
    suffix = path.suffix.lower()[1:]
    kind = {"xpt": "xport", "zsav": "sav"}.get(suffix, suffix)
    read = getattr(_extra("pyreadstat", "stats"), f"read_{kind}")
    with _damage("SAS, SPSS or Stata"):
        frame, _ = read(str(path))
    return from_pandas(frame)


def read_spreadsheet(path: Path, layout: Layout, notes: list[str]) -> pa.Table:
    calamine = _extra("python_calamine", "excel")
    with _damage("spreadsheet"), calamine.CalamineWorkbook.from_path(path) as book:
        rows = _choose_sheet(book, layout.sheet, notes).to_python(skip_empty_area=False)
    check_width(len(rows[0]) if rows else 0)
    sample = [list(map(value_text, row)) for row in rows[: SAMPLE_ROWS + (layout.header_row or 0)]]
    skip, names = find_header(sample, layout.header_row)
    notes += header_notes(sample, skip)
    records = rows[skip:]
    columns = [values_text(row[at] for row in records) for at in range(len(names))]
    return drop_empty_rows(pa.table(columns, names))


def _choose_sheet(book: Any, wanted: str | int | None, notes: list[str]) -> Any:
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        filled = [sheet for sheet in map(load, names) if sheet.height]
        if len(filled) > 1:
            tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1]
            if len(tables) != 1:
                raise InputError(
                    f"it has several sheets: {', '.join(repr(sheet.name) for sheet in filled)}. "
                    f"Set `sheet` {IN_JOB}."
                )
            notes.append(f"only sheet {tables[0].name!r} holds a table, and was read (`sheet`)")
            return tables[0]
        return filled[0] if filled else load(names[0])
    if str(wanted) in names:
        return load(str(wanted))
    if isinstance(wanted, int) and wanted <= len(names):
        return load(names[wanted - 1])
    raise InputError(f"it has no sheet {wanted!r}. {suggest(str(wanted), names)}")


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this format needs an extra: pip install 'electre-linkage[{extra}]'"
        ) from None


@contextmanager
def _damage(kind: str) -> Iterator[None]:
    """Each library has errors of its own for a file that it cannot parse."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is not a readable {kind} file ({error}). Save it again.") from None
