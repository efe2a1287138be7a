"""verdicts.csv, which only grows, and sample.csv. Both name pairs by source and id."""

import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from linkage.errors import InputError
from linkage.read import find_column, read_table, table_digest
from linkage.read.formulas import from_spreadsheet, table_to_spreadsheet
from linkage.record_keys import PAIR_COLUMNS
from linkage.store.atomic import replacing
from linkage.store.output import VERDICT_FILES

LOG, SAMPLE = VERDICT_FILES
COLUMNS = ("time", "reviewer", *PAIR_COLUMNS, "verdict")
VERDICTS = ("nonmatch", "unsure", "match", "undo")


def read_log(folder: Path) -> pa.Table:
    """Every row of the log, as text."""
    path = folder / LOG
    lines = _whole_lines(path.read_bytes() if path.exists() else b"")
    try:
        log = pyarrow.csv.read_csv(
            pa.BufferReader(lines),
            read_options=pyarrow.csv.ReadOptions(use_threads=False),
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(COLUMNS, pa.string())
            ),
        )
        if tuple(log.column_names) != COLUMNS:
            raise ValueError(f"its columns must be {','.join(COLUMNS)}")
        if unknown := set(log["verdict"].unique().to_pylist()) - set(VERDICTS):
            raise ValueError(f"{min(unknown)!r} is none of {', '.join(VERDICTS)}")
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. Mend it, or restore a copy.") from None
    return pa.table([from_spreadsheet(column) for column in log], list(COLUMNS))


def read_sample(folder: Path) -> pa.Table:
    """The sample's pairs. In place of a `time` stands a hash, to tell samples apart."""
    path, columns = folder / SAMPLE, ["time", *PAIR_COLUMNS]
    if not path.exists():
        return pa.table([pa.array([], pa.string())] * len(columns), columns)
    table = read_table(path)
    try:
        named = [from_spreadsheet(table[find_column(table, name)]) for name in PAIR_COLUMNS]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    pairs = pa.table(named, PAIR_COLUMNS)
    digest = table_digest(pairs.sort_by([(name, "ascending") for name in PAIR_COLUMNS]))
    return pairs.add_column(0, "time", pa.repeat(f"{SAMPLE} {digest[:16]}", len(pairs)))


def append_to_log(folder: Path, rows: pa.Table) -> None:
    """Add all the rows or none. They are on disk when this returns."""
    path, sink = folder / LOG, pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(table_to_spreadsheet(rows.select(COLUMNS)), sink, options)
    if len(rows) == 1 and path.exists():  # A single row that is cut short is not read.
        return _append(path, sink.getvalue().to_pybytes())
    with replacing(path) as draft:
        if path.exists():
            shutil.copyfile(path, draft)
        _append(draft, sink.getvalue().to_pybytes())
    if os.name == "posix":  # A new file is safe only once its folder lists it.
        listing = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(listing)
        finally:
            os.close(listing)


def _append(path: Path, lines: bytes) -> None:
    with path.open("a+b") as file:
        size = file.tell()
        file.seek(max(size - 1, 0))
        if file.read() != b"\n":
            file.seek(0)
            whole = _whole_lines(file.read())
            file.truncate(min(size, len(whole)))
            lines = whole[size:] + lines
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())


def _whole_lines(content: bytes) -> bytes:
    """Drop a last line that a crash cut short. Nobody was told that it had been saved."""
    if content.rpartition(b",")[2].strip(b'"').decode(errors="replace") in VERDICTS:
        return content + b'"' * (content.count(b'"') % 2) + b"\n"
    return content[: content.rfind(b"\n") + 1] or ",".join(COLUMNS).encode() + b"\n"
