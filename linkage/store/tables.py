"""Write a table as CSV or Parquet. Nothing in a CSV file can run as a spreadsheet's formula."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.read.formulas import table_to_spreadsheet
from linkage.store.atomic import StrPath, replacing

BATCH_ROWS = 16_384


def write_table(
    table: pa.Table, path: StrPath, *, for_spreadsheet: bool = False, private_as: Iterable[Any] = ()
) -> None:
    """The suffix gives the format. A CSV file `for_spreadsheet` is marked as UTF-8, and quoted."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: give a file name that ends in .csv or .parquet.")
    with replacing(path, private_as) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet as pq

            pq.write_table(table, file, write_page_checksum=True)
        elif for_spreadsheet:
            file.write(codecs.BOM_UTF8)
            pa.csv.write_csv(table_to_spreadsheet(table), file)
        else:
            batches = (table.slice(start, BATCH_ROWS) for start in range(0, len(table), BATCH_ROWS))
            file.write(_as_csv(table.slice(0, 0), header=True))
            file.writelines(on_threads(_as_csv, batches))


def _as_csv(rows: pa.Table, header: bool = False) -> pa.Buffer:
    """Arrow quotes all text or none, so only a batch that needs quotes gets them."""
    rows, sink = table_to_spreadsheet(rows), pa.BufferOutputStream()
    try:
        bare = pa.csv.WriteOptions(
            include_header=header, quoting_style="none", quoting_header="none"
        )
        pa.csv.write_csv(rows, sink, bare)
    except pa.ArrowInvalid:
        sink = pa.BufferOutputStream()
        pa.csv.write_csv(rows, sink, pa.csv.WriteOptions(include_header=header))
    return sink.getvalue()
