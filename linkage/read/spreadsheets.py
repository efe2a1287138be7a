"""Read one sheet of a workbook."""

from datetime import date, time
from functools import partial
from typing import Any

import pyarrow as pa

from linkage.errors import InputError, import_extra, suggest
from linkage.read.cells import value_text, values_text
from linkage.read.files import File, damage
from linkage.read.grid import SAMPLE_ROWS, find_header, header_notes, records_of
from linkage.read.layout import IN_JOB, Layout
from linkage.read.limits import check_width
from linkage.read.totals import drop_totals

_MIDNIGHT = time()


def read_spreadsheet(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    calamine = import_extra("python_calamine", "excel")
    with damage("spreadsheet"), file.open() as stream, calamine.load_workbook(stream) as book:
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheet = _choose_sheet(book, visible, layout.sheet, notes)
        rows = sheet.to_python(skip_empty_area=False)
        check_width(len(rows[0]) if rows else 0)
        _restore_early_dates(rows, file, sheet.name, notes)
    sample = [list(map(value_text, row)) for row in rows[: SAMPLE_ROWS + (layout.header_row or 0)]]
    skip, names = find_header(sample, layout.header_row)
    notes += header_notes(sample, skip)
    records = rows[skip:]
    columns = [values_text([row[at] for row in records]) for at in range(len(names))]
    return drop_totals(records_of(columns, names, layout), layout.totals, notes)


def _choose_sheet(book: Any, visible: list[str], wanted: str | int | None, notes: list[str]) -> Any:
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        if hidden := [name for name in names if name not in visible]:
            notes.append(f"sheet {hidden[0]!r} is hidden, and was not read (`sheet`)")
        filled = [sheet for sheet in map(load, visible) if sheet.height]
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


def _restore_early_dates(rows: list[list[Any]], file: File, sheet: str, notes: list[str]) -> None:
    """calamine gives a date before 1900 as midnight. openpyxl reads it, but is far slower."""
    lost = {number for number, row in enumerate(rows) if _MIDNIGHT in row}
    if not lost or file.suffix == ".ods":  # That format stores dates as they are written.
        return
    if file.suffix not in (".xlsx", ".xlsm"):
        notes.append("any date before 1900 was read as 00:00:00; save it as .xlsx to keep those")
        return
    with file.open() as stream:
        book = import_extra("openpyxl", "excel").load_workbook(
            stream, read_only=True, data_only=True
        )
        again = book[sheet].iter_rows(1, max(lost) + 1, 1, len(rows[0]), values_only=True)
        for row, cells in zip(rows, again, strict=False):
            for at, cell in enumerate(cells):
                if row[at] == _MIDNIGHT and isinstance(cell, date):
                    row[at] = cell
