"""Find the table in a grid of cells: what text files and spreadsheets have in common."""

import re
from collections.abc import Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.read.layout import Layout

SAMPLE_ROWS = 100
GUESSED_HEADER = b"guessed header"  # A key of the table's metadata.


def find_header(rows: Sequence[Sequence[str]], header_row: int | None) -> tuple[int, list[str]]:
    """The number of rows before the first record, and the names of the columns.

    A title is a row above the header that stops short of the table's width and fills half of
    it at most. It may end in a print date, if the row below has names where later ones have digits.

    >>> find_header([["Births", ""], [], ["id", "name"], ["1", "Ann"]], None)
    (3, ['id', 'name'])
    """
    filled = [[at for at, cell in enumerate(row, 1) if cell.strip()] for row in rows]
    reaches = sorted(cells[-1] for cells in filled if cells)
    if not reaches:
        raise InputError("it is empty. It needs at least a row of column names.")
    # Not the widest row, which may be a faulty one.
    width = reaches[min(len(reaches) * 3 // 4, len(reaches) - 2)]
    if header_row == 0:
        return 0, [f"column_{at}" for at in range(1, max(map(len, rows)) + 1)]
    if header_row is None:
        wide = [n for n, cells in enumerate(filled, 1) if cells and cells[-1] >= width]
        full = [n for n, cells in enumerate(filled, 1) if 2 * len(cells) > width]
        digits = [any(map(str.isdigit, "".join(rows[number - 1]))) for number in full[:2]]
        header_row = full[0] if digits == [False, True] else min(wide + full)
    if header_row > len(rows) or not filled[header_row - 1]:
        raise InputError(f"`header_row` is {header_row}, but that row is empty.")
    return header_row, list(rows[header_row - 1])


def header_notes(rows: Sequence[Sequence[str]], header_row: int) -> list[str]:
    """Say what was not taken as a record, so that a wrong choice of header can be seen."""
    notes = []
    if any(cell.strip() for row in rows[:header_row][:-1] for cell in row):
        notes.append(f"the header is row {header_row}; those above are not records (`header_row`)")
    if header_row and any(re.fullmatch(r"[\s./-]*\d[\d\s./-]*", c) for c in rows[header_row - 1]):
        notes.append(f"row {header_row} was taken as the header, but has numbers (`header_row`)")
    return notes


def records_of(columns: Sequence[pa.ChunkedArray], names: list[str], layout: Layout) -> pa.Table:
    """The table that lies below the header."""
    metadata = {GUESSED_HEADER: b""} if layout.header_row is None else None
    return _drop_empty_rows(pa.table(columns, names, metadata=metadata))


def _drop_empty_rows(table: pa.Table) -> pa.Table:
    """Drop the rows that hold nothing but spaces."""
    masks = []
    for column in table.columns:
        masks.append(pc.or_kleene(column.is_null(), pc.utf8_is_space(column)))
        if not pc.any(masks[-1]).as_py():  # Usually the ids, in the first column.
            return table
    empty = reduce(pc.and_, masks)
    return table.filter(pc.invert(empty)) if pc.any(empty).as_py() else table
