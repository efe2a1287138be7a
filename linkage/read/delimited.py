"""Read CSV and its kin from UTF-8 bytes."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError
from linkage.read.cells import column_text, contains
from linkage.read.files import arrow_copy
from linkage.read.grid import SAMPLE_ROWS, find_header, header_notes, records_of
from linkage.read.layout import IN_JOB, Layout
from linkage.read.limits import MAX_CELL_BYTES, MAX_ROW_BYTES, check_width, oversized_cell

_SEPARATORS = ",;\t|"
_SNIFFED_CHARACTERS = 300_000


def read_delimited(data: bytes, layout: Layout, notes: list[str]) -> pa.Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    quote = '"' if layout.quote is None else layout.quote
    if hint := re.match(rb'"?sep=([\t -~])"?(?=[\r\n])', data):  # Excel's way to state it.
        data = data[hint.end() :]
    separator = layout.separator or (hint[1].decode() if hint else _find_separator(data, quote))
    if separator == quote:
        raise InputError("`separator` and `quote` must differ.")
    data, spaced = _without_spaces_before_quotes(data, separator, quote)
    sample = list(islice(_rows(data, separator, quote), SAMPLE_ROWS + (layout.header_row or 0)))
    rows = [cells for _, cells in sample]
    skip, names = find_header(rows, layout.header_row)
    notes += header_notes(rows, skip)
    if len(names) == 1 and not layout.separator:
        _refuse_unsplit([cells[0] for cells in rows[max(skip - 1, 0) :] if cells])
    if skip == len(sample):
        return pa.table([pa.nulls(0, pa.string())] * len(names), names)

    start = sum(len(line.encode()) for line in islice(_lines(data), sample[skip][0] - 1))
    if _has_row_names(data, rows, skip, separator, quote):
        notes.append("each row starts with a name that has no header, as in R; it is `column_1`")
        names = ["", *names]
    quoted = bool(quote) and data.find(quote.encode(), start) >= 0
    try:
        columns = _parse(memoryview(data)[start:], len(names), separator, quoted and quote)
    except pa.ArrowInvalid:
        _check_rows(data, separator, quote, skip, len(names))
        raise InputError(f"a row is over the limit of {MAX_ROW_BYTES:,} bytes.") from None
    # Arrow lets a quote that is never closed swallow the rows after it.
    if quoted and any(contains(column, b"\n", b"\r") for column in columns):
        _check_rows(data, separator, quote, skip, len(names))
    if spaced or (len(names) > 1 and all(name.startswith(" ") for name in names[1:])):
        notes.append("the spaces after each separator were not taken as part of the values")
        columns[1:] = [column_text(pc.utf8_ltrim(column, " ")) for column in columns[1:]]
    return records_of(columns, names, layout)


def _without_spaces_before_quotes(data: bytes, separator: str, quote: str) -> tuple[bytes, bool]:
    """Arrow takes a quote after a space for text. Also say whether there was any such space."""
    if not quote or quote.encode() not in data or f"{separator} {quote}".encode() not in data:
        return data, False
    s, q = re.escape(separator), quote
    # Every quoted cell is matched whole, so that what lies within one is never touched.
    cell = rf"(?<![^{s}\r\n]) *+({q}(?:[^{q}]++|{q}{q})*+{q})(?=[{s}\r\n]|\Z)"
    tight = re.sub(cell.encode(), rb"\1", data)
    return tight, len(tight) < len(data)


def _refuse_unsplit(lines: list[str]) -> None:
    """One column whose every line, the header too, is in the same pieces is really several."""
    for mark in sorted(set(re.findall(r"[~^:!#¦§\x01\x1f]", lines[0])) if lines[1:] else ()):
        if len({line.count(mark) for line in lines}) == 1:
            raise InputError(f"each line is divided by {mark!r}. Set `separator` {IN_JOB}.")
    if lines[1:] and all(len(re.findall(r"\S {2,}(?=\S)", line)) > 1 for line in lines[:2]):
        raise InputError(f"its columns are lined up with spaces. Set `fixed_width` {IN_JOB}.")


def _has_row_names(
    data: bytes, rows: list[list[str]], skip: int, separator: str, quote: str
) -> bool:
    """R's write.table gives the first column no header.

    A separator within every row's name or address looks the same, unless text is quoted or
    the separator is a tab.
    """
    records = [row for row in rows[skip:] if row]
    return (
        skip == 1
        and (separator == "\t" or (bool(quote) and data.startswith(quote.encode())))
        and {len(row) for row in records} == {len(rows[0]) + 1}
        and len({row[0] for row in records}) == len(records)
        and any(row[-1] for row in records)
    )


def _parse(
    body: memoryview, width: int, separator: str, quote: str | bool
) -> list[pa.ChunkedArray]:
    buffer = arrow_copy(body)
    keys = [str(at) for at in range(width)]
    read = pa.csv.ReadOptions(column_names=keys, block_size=MAX_ROW_BYTES)
    parse = pa.csv.ParseOptions(
        delimiter=separator, quote_char=quote, newlines_in_values=bool(quote)
    )
    convert = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(keys, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        check_utf8=False,
    )
    with suppress(pa.ArrowInvalid):
        return pa.csv.read_csv(buffer, read, parse, convert).columns
    # Some row is of another width, which is no fault if it is empty. Threads get no handler, as
    # they must hold no Python object.
    read.use_threads = False
    parse.invalid_row_handler = lambda row: "error" if row.text.strip(f"{separator} \t") else "skip"
    return pa.csv.read_csv(buffer, read, parse, convert).columns


def _find_separator(data: bytes, quote: str) -> str:
    """A regular file is taken at its first line's word; any other goes to DuckDB's sniffer."""
    first = next(filter(str.strip, _lines(data)), "")
    offered = [separator for separator in _SEPARATORS if separator in first]
    if len(offered) == 1:
        rows = islice(_rows(data, offered[0], quote), SAMPLE_ROWS)
        widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
        if set(widths[1:]) in (set(), {*widths[:1]}, {width + 1 for width in widths[:1]}):
            return offered[0]
    import duckdb

    with TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder, "sample.csv")
        lines = (line.rstrip("\r\n") for line in islice(_lines(data), SAMPLE_ROWS))
        sample.write_bytes("\n".join(lines)[:_SNIFFED_CHARACTERS].encode())
        query = "select Delimiter from sniff_csv(?, all_varchar = true, null_padding = true)"
        try:
            return database.execute(query, [str(sample)]).fetchall()[0][0]
        except duckdb.Error:
            raise InputError(f"its separator is unclear. Set `separator` {IN_JOB}.") from None


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _rows(
    data: bytes, separator: str, quote: str, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line where it starts. Slow, so it serves for samples and for faults."""
    reader = csv.reader(_lines(data), delimiter=separator, quotechar=quote or None, strict=strict)
    line = 1
    try:
        for cells in reader:
            check_width(len(cells))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise oversized_cell(f"line {line}") from None
        raise InputError(
            f"line {line} has a quote that is not closed at the end of its cell. "
            f'Mend it or, if quotes are plain text in this file, set `quote = ""` {IN_JOB}.'
        ) from None


def _check_rows(data: bytes, separator: str, quote: str, skip: int, width: int) -> None:
    for line, cells in islice(_rows(data, separator, quote, strict=True), skip, None):
        if len(cells) != width and "".join(cells).strip():
            raise InputError(
                f"line {line} has {len(cells)} cell(s), but the header has {width} when split at "
                f"{separator!r}. Mend the line (a value that holds the separator needs quotes), "
                f"or set `separator` or `header_row` {IN_JOB}."
            )
