"""Read a text file: delimited, or of fixed width."""

import codecs

import pyarrow as pa
import pyarrow.compute as pc

from linkage.read.cells import column_text
from linkage.read.delimited import read_delimited
from linkage.read.encoding import as_utf8
from linkage.read.files import File
from linkage.read.layout import Layout
from linkage.read.totals import drop_totals

_END_OF_FILE = b"\x1a"  # Ctrl-Z, with which DOS programs close a file.


def read_text(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    data = as_utf8(file.read(), layout.encoding, notes).removeprefix(codecs.BOM_UTF8)
    if _END_OF_FILE in data[-3:]:
        data = data.rstrip(_END_OF_FILE + b"\r\n")
    if layout.fixed_width:
        table = _read_fixed_width(data, layout.fixed_width, layout.header_row or 0)
    else:
        table = read_delimited(data, layout, notes)
    return drop_totals(table, layout.totals, notes)


def _read_fixed_width(data: bytes, spans: dict[str, tuple[int, int]], skip: int) -> pa.Table:
    lines = pa.chunked_array([data.splitlines()[skip:]], pa.string())
    lines = lines.filter(pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
    columns = [pc.utf8_slice_codeunits(lines, first - 1, last) for first, last in spans.values()]
    return pa.table([column_text(pc.utf8_trim_whitespace(c)) for c in columns], list(spans))
