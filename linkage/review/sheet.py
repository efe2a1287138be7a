"""Send a queue out to a spreadsheet, and take its verdicts back."""

import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask, pair_keys
from linkage.errors import InputError
from linkage.read import find_column
from linkage.read.columns import name_rows
from linkage.read.formulas import from_spreadsheet
from linkage.record_keys import PAIR_COLUMNS
from linkage.review.desk import Desk
from linkage.review.material import Material
from linkage.review.verdicts import UNDO
from linkage.store.tables import write_table
from linkage.store.verdict_log import VERDICTS

SPELLINGS = (*VERDICTS, "n", "u", "m")  # The letters are the page's keys.
CHECK = "export_check"


def export_queue(desk: Desk, path: str | Path) -> int:
    """Write the waiting pairs with their values and no scores. Returns how many they are."""
    path, material = Path(path).expanduser(), desk.material
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: give a file name that ends in .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold a clerk's work. Name a new file.")
    if path.resolve().is_relative_to(material.folder.resolve()):
        raise InputError(f"{path} would hold record values. Name a file outside {material.folder}.")
    waiting, values = desk.waiting(), material.values
    rows = {"a": desk.rows_a[waiting], "b": desk.rows_b[waiting]}
    columns = dict.fromkeys(("verdict", "reviewer"), pa.nulls(waiting.sum(), pa.string()))
    for field in values.column_names:
        columns |= {f"{field} ({side})": values[field].take(rows[side]) for side in rows}
    # Brackets keep a spreadsheet from turning the id 007 into 7, which may be another record's.
    for name, column in material.roster.name_pairs(*rows.values()).items():
        columns[name] = pc.binary_join_element_wise("[", column, "]", "")
    digest = material.roster.digest[:8]
    checks = _checks(values, *rows.values())
    columns[CHECK] = pa.array([f"[{digest} {check}]" for check in checks], pa.string())
    write_table(pa.table(columns), path, for_spreadsheet=True, private_as=material.inputs)
    return int(waiting.sum())


def import_verdicts(material: Material, sheet: pa.Table, reviewer: str) -> int:
    """Record all a sheet's verdicts or none. `reviewer` signs the rows that name nobody."""
    rows_a, rows_b, classes, names = _read(sheet, material)
    material.record(rows_a, rows_b, classes, [name or reviewer for name in names])
    return len(classes)


def named_records(sheet: pa.Table) -> list[tuple[str, str]]:
    """The source and id of both records of each row."""
    texts = [_bare(_column(sheet, name)).to_pylist() for name in PAIR_COLUMNS]
    return [*zip(*texts[:2], strict=True), *zip(*texts[2:], strict=True)]


def _column(sheet: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(sheet[find_column(sheet, name)].fill_null(""))


def _bare(names: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids may be in our sheet's brackets, or be copied from links.csv."""
    return pc.replace_substring_regex(from_spreadsheet(names), r"(?s)^\[(.*)\]$", r"\1")


def _read(sheet: pa.Table, material: Material) -> tuple[Ints, Ints, Ints, list[str]]:
    roster, optional = material.roster, {"reviewer": "", CHECK: ""}
    if len(roster.names) < 3:
        optional |= {"source_a": roster.names[0], "source_b": roster.names[-1]}

    def column(name: str) -> pa.ChunkedArray:
        if name in optional and name not in map(str.casefold, sheet.column_names):
            return pa.chunked_array([pa.repeat(optional[name], len(sheet))])
        return _column(sheet, name)

    words = pc.utf8_lower(pc.replace_substring_regex(column("verdict"), r"[\s_-]", ""))
    given = pc.not_equal(words, "").to_numpy()
    spelt = pc.index_in(words, pa.array(SPELLINGS)).fill_null(-1).to_numpy()
    _refuse(given & (spelt < 0), "the verdict is unknown", "Write match, nonmatch or unsure.")
    if not given.any():
        raise InputError("its verdict column is empty. Fill it in, and save the file.")
    classes = spelt % (UNDO + 1)

    named = {name: _bare(column(name)) for name in PAIR_COLUMNS}
    rows_a, rows_b = roster.locate_pairs(pa.table(named))
    _refuse(given & (rows_a < 0), "there is no such pair", "Leave ids and sources as they were.")
    # A sheet exported before the inputs changed may use the same ids for other records.
    checks = [text.strip("[]").partition(" ") for text in column(CHECK).to_pylist()]
    earlier = np.flatnonzero(
        given & [digest not in ("", roster.digest[:8]) for digest, *_ in checks]
    )
    if len(earlier):
        changed = np.zeros(len(sheet), bool)
        now = _checks(material.values, rows_a[earlier], rows_b[earlier])
        changed[earlier] = [
            checks[row][2] != check for row, check in zip(earlier, now, strict=True)
        ]
        remedy = f"Delete these rows, or clear their `{CHECK}` if the ids still mean the same."
        _refuse(changed, "the records have changed since the export", remedy)
    at = np.flatnonzero(given)
    _, first, pair = np.unique(
        pair_keys(rows_a, rows_b)[at], return_index=True, return_inverse=True
    )
    disputed = np.zeros(len(sheet), bool)
    disputed[at] = np.isin(pair, pair[classes[at] != classes[at][first][pair]])
    _refuse(disputed, "a pair has contradictory verdicts", "Keep one for each pair.")
    return rows_a[at], rows_b[at], classes[at], column("reviewer").take(at).to_pylist()


def _checks(values: pa.Table, rows_a: Ints, rows_b: Ints) -> list[str]:
    """A checksum of what a clerk sees of each pair."""
    columns = (column.take(rows).to_pylist() for column in values for rows in (rows_a, rows_b))
    pairs = ("\n".join(sorted(texts)).casefold() for texts in zip(*columns, strict=True))
    return [f"{zlib.crc32(pair.encode()):08x}" for pair in pairs]


def _refuse(faulty: Mask, fault: str, remedy: str) -> None:
    if faulty.any():
        raise InputError(f"{fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")
