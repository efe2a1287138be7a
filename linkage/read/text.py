"""Read text files, whatever their compression and encoding."""

import codecs
import io
from array import array
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.read.cells import column_text
from linkage.read.delimited import read_delimited
from linkage.read.layout import IN_JOB, Layout

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_TELLING_LINES = 5_000
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
]


def read_text(path: Path, layout: Layout, notes: list[str]) -> pa.Table:
    if codec := _COMPRESSIONS.get(path.suffix.lower()):
        data = pa.input_stream(path, compression=codec).read()
    else:
        data = path.read_bytes()
    data = _as_utf8(data, layout.encoding, notes).removeprefix(codecs.BOM_UTF8)
    if layout.fixed_width:
        return _read_fixed_width(data, layout.fixed_width, layout.header_row or 0)
    return read_delimited(data, layout, notes)


def _as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is None:
        wide = b"\0" in data[:100]
        if not wide and _is_utf8(data):
            return data
        import chardet

        # Lines of plain ASCII say nothing of the code page, and would drown those that do.
        lines = (line for line in io.BytesIO(data) if not line.isascii())
        sample = data if wide else b"".join(islice(lines, _TELLING_LINES))
        encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                "it is not text. Other formats are known by their suffix, such as .xlsx, "
                f".parquet or .gz. If it is text, set `encoding` {IN_JOB}."
            )
        notes.append(f"it is not UTF-8, and was read as {encoding} (`encoding`)")
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"the `encoding` {encoding!r} is unknown. Try 'cp1252'.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"line {line} is not {encoding}. Set `encoding` {IN_JOB}.") from None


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
