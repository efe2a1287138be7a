"""Read delimited and fixed-width text."""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError
from linkage.read.cells import column_text, contains
from linkage.read.grid import SAMPLE_ROWS, drop_empty_rows, find_header, header_notes
from linkage.read.layout import Layout
from linkage.read.limits import MAX_CELL_BYTES, oversized_cell

_IN_JOB = "in the job file's [[files]] entry"
_SAMPLE_BYTES = 2 * MAX_CELL_BYTES
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
]


def read_text(path: Path, layout: Layout, notes: list[str]) -> pa.Table:
    if path.suffix.lower() in (".gz", ".bz2", ".zst"):
        codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}[path.suffix.lower()]
        data = pa.input_stream(path, compression=codec).read()
    else:
        data = path.read_bytes()
    data = _as_utf8(data, layout.encoding, notes).removeprefix(codecs.BOM_UTF8)
    if layout.fixed_width:
        return _read_fixed_width(data, layout.fixed_width, layout.header_row or 0)
    return _read_delimited(data, layout, notes)


def _as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is None:
        if b"\0" not in data[:100] and _is_utf8(data):
            return data
        import chardet

        found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
        encoding = found["encoding"]
        if encoding is None:
            raise InputError(
                "it is not text. Other formats are known by their suffix, such as .xlsx, "
                f".parquet or .gz. If it is text, set `encoding` {_IN_JOB}."
            )
        notes.append(f"it is not UTF-8, and was read as {encoding} (`encoding`)")
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"the `encoding` {encoding!r} is unknown. Try 'cp1252'.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"line {line} is not {encoding}. Set `encoding` {_IN_JOB}.") from None


def _is_utf8(data: bytes) -> bool:
    offsets = pa.py_buffer(array("q", [0, len(data)]))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])
    try:
        whole.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _read_fixed_width(data: bytes, spans: dict[str, tuple[int, int]], skip: int) -> pa.Table:
    lines = pa.chunked_array([data.splitlines()[skip:]], pa.string())
    lines = lines.filter(pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
    columns = [pc.utf8_slice_codeunits(lines, first - 1, last) for first, last in spans.values()]
    return pa.table([column_text(pc.utf8_trim_whitespace(c)) for c in columns], list(spans))


def _read_delimited(data: bytes, layout: Layout, notes: list[str]) -> pa.Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    quote = '"' if layout.quote is None else layout.quote
    if hint := re.match(rb'"?sep=([\t -~])"?(?=[\r\n])', data):  # Excel's way to state it.
        data = data[hint.end() :]
    separator = layout.separator or (hint[1].decode() if hint else _find_separator(data, quote))
    sample = list(islice(_rows(data, separator, quote), SAMPLE_ROWS + (layout.header_row or 0)))
    rows = [cells for _, cells in sample]
    skip, names = find_header(rows, layout.header_row)
    notes += header_notes(rows, skip)
    if skip == len(sample):
        return pa.table([pa.nulls(0, pa.string())] * len(names), names)

    quoted = bool(quote) and quote.encode() in data
    start = sum(len(line.encode()) for line in islice(_lines(data), sample[skip][0] - 1))
    keys = [str(at) for at in range(len(names))]

    def skip_if_empty(row: pa.csv.InvalidRow) -> str:
        return "error" if row.text.replace(separator, "").strip() else "skip"

    try:
        table = pa.csv.read_csv(
            pa.py_buffer(data)[start:],
            pa.csv.ReadOptions(column_names=keys, block_size=_SAMPLE_BYTES),
            pa.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote or False,
                newlines_in_values=quoted,
                invalid_row_handler=skip_if_empty,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        _check_rows(data, separator, quote, skip, len(names))
        raise InputError(f"a row is over the limit of {_SAMPLE_BYTES:,} bytes.") from None
    # Arrow lets a quote that is never closed swallow the rows after it.
    if quoted and any(contains(column, b"\n", b"\r") for column in table.columns):
        _check_rows(data, separator, quote, skip, len(names))
    columns = table.columns
    if len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
        notes.append("the spaces after each separator were not taken as part of the values")
        columns[1:] = [column_text(pc.utf8_ltrim(column, " ")) for column in columns[1:]]
    return drop_empty_rows(pa.table(columns, names))


def _find_separator(data: bytes, quote: str) -> str:
    rows = [cells for _, cells in islice(_rows(data, ",", quote), SAMPLE_ROWS) if cells]
    if not rows or (len(set(map(len, rows))) == 1 and not set("".join(rows[0])) & set(";\t|")):
        return ","  # A plain CSV file need not wait for the sniffer to load.
    import duckdb

    with TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder, "sample.csv")
        sample.write_bytes(b"\n".join(data[:500_000].splitlines()[:SAMPLE_ROWS]))
        return database.execute(
            "select Delimiter from sniff_csv(?, all_varchar = true, null_padding = true)",
            [str(sample)],
        ).fetchall()[0][0]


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
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise oversized_cell(f"line {line}") from None
        raise InputError(
            f"line {line} has a quote that is not closed at the end of its cell. "
            f'Mend it or, if quotes are plain text in this file, set `quote = ""` {_IN_JOB}.'
        ) from None


def _check_rows(data: bytes, separator: str, quote: str, skip: int, width: int) -> None:
    for line, cells in islice(_rows(data, separator, quote, strict=True), skip, None):
        if len(cells) != width and "".join(cells).strip():
            raise InputError(
                f"line {line} has {len(cells)} cells, but the header has {width} when split at "
                f"{separator!r}. Mend the line (a value that holds the separator needs quotes), "
                f"or set `separator` or `header_row` {_IN_JOB}."
            )
