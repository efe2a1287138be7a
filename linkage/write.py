"""Write tables, and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError

StrPath = str | os.PathLike[str]

_FORMULA_START = "[=+\\-@\t\r']"


def write_table(table: pa.Table, path: StrPath, *, for_spreadsheet: bool = False) -> None:
    """Write Parquet or CSV, by the suffix."""
    if Path(path).suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        pq.write_table(table, path)
        return
    if for_spreadsheet:
        table = pa.table(
            [to_spreadsheet(c) if pa.types.is_string(c.type) else c for c in table.columns],
            table.column_names,
        )
    try:
        options = pa.csv.WriteOptions(quoting_style="none", quoting_header="none")
        pa.csv.write_csv(table, path, options)
    except pa.ArrowInvalid:
        pa.csv.write_csv(table, path)


def to_spreadsheet(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(column, f"^({_FORMULA_START})", r"'\1")


def from_spreadsheet(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(column, f"^'({_FORMULA_START})", r"\1")


def check_folder(out: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    out = Path(out)
    if out.exists() and (
        not out.is_dir() or (any(out.iterdir()) and not (out / "run.json").exists())
    ):
        raise InputError(f"{out} is not an earlier output. Choose a new or empty folder.")


@contextmanager
def new_folder(
    out: StrPath, keep: Iterable[str] = (), inputs: Iterable[StrPath] = ()
) -> Iterator[Path]:
    check_folder(out, inputs)
    out = Path(out).resolve()
    draft = out.with_name(f".{out.name}.{uuid4().hex[:8]}.partial")
    draft.mkdir(parents=True)
    try:
        yield draft
        old = draft.with_suffix(".old")
        if out.exists():
            for path in out.iterdir():
                if not (draft / path.name).exists():
                    (shutil.copytree if path.is_dir() else shutil.copy2)(path, draft / path.name)
            out.rename(old)
        draft.rename(out)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
