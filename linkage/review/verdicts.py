"""The clerks' verdicts: a log in the run folder that is only ever added to.

Pairs are named by source and id, so the log outlives the run that it was made for.
"""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.arrays import Ints, Mask, pair_keys
from linkage.errors import InputError
from linkage.read.formulas import from_spreadsheet, to_spreadsheet
from linkage.roster import Roster

LOG = "verdicts.csv"
PAIR_COLUMNS = ("source_a", "id_a", "source_b", "id_b")
COLUMNS = ("time", "reviewer", *PAIR_COLUMNS, "verdict")
VERDICTS = ("nonmatch", "unsure", "match", "undo")
NONMATCH, UNSURE, MATCH, UNDO = range(len(VERDICTS))


def append_verdicts(
    folder: str | Path,
    roster: Roster,
    rows_a: Ints,
    rows_b: Ints,
    classes: Ints,
    reviewer: str | Sequence[str],
) -> None:
    """Record verdicts, given as positions in VERDICTS. They are on disk when this returns."""
    count = len(rows_a)
    if count == 0:
        return
    columns = {
        "time": [datetime.now(UTC).isoformat(timespec="milliseconds")] * count,
        "reviewer": [reviewer] * count if isinstance(reviewer, str) else reviewer,
        **name_pairs(roster, np.asarray(rows_a), np.asarray(rows_b)),
        "verdict": pa.array(VERDICTS).take(np.asarray(classes)),
    }
    table = pa.table([to_spreadsheet(column) for column in pa.table(columns)], list(columns))
    lines = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, lines, pyarrow.csv.WriteOptions(include_header=False))
    _append(Path(folder) / LOG, lines.getvalue().to_pybytes())


def standing_verdicts(folder: str | Path, roster: Roster) -> pa.Table:
    """`row_a`, `row_b`, `class` and `reviewer` of each pair's latest verdict, oldest first.

    An undo withdraws its own reviewer's verdict. Records that the roster lacks are left out.
    """
    log = read_log(folder)
    rows_a, rows_b = locate_pairs(roster, log)
    classes = pc.index_in(log["verdict"], pa.array(VERDICTS)).to_numpy().astype(np.int8)
    reviewers = pc.index_in(log["reviewer"], log["reviewer"].unique()).to_numpy()
    pairs = np.unique(pair_keys(rows_a, rows_b), return_inverse=True)[1]
    at = _last(pair_keys(pairs, reviewers))
    at = at[(classes[at] != UNDO) & (rows_a[at] >= 0)]
    columns = {"row_a": rows_a, "row_b": rows_b, "class": classes, "reviewer": log["reviewer"]}
    return pa.table(columns).take(at[_last(pairs[at])])


def current_verdicts(folder: str | Path, roster: Roster) -> tuple[Ints, Ints, Ints]:
    """The two rows, lower first, and the class of each verdict that stands."""
    standing = standing_verdicts(folder, roster)
    return standing["row_a"].to_numpy(), standing["row_b"].to_numpy(), standing["class"].to_numpy()


def verdict_labels(
    folder: str | Path, roster: Roster, many: bool = False
) -> tuple[Ints, Ints, Ints]:
    """The current verdicts, less the matches that cannot all hold in one-to-one linkage."""
    rows_a, rows_b, classes = current_verdicts(folder, roster)
    usable = ~conflicting(roster, rows_a, rows_b, classes, many)
    return rows_a[usable], rows_b[usable], classes[usable]


def conflicting(roster: Roster, rows_a: Ints, rows_b: Ints, classes: Ints, many: bool) -> Mask:
    """Mark the matches that give a record two partners in one file, where it may have but one."""
    matched = classes == MATCH
    if many or len(roster.names) == 1:
        return np.zeros_like(matched)
    filled = places(roster, rows_a, rows_b)
    taken, times = np.unique(filled[:, matched], return_counts=True)
    return matched & np.isin(filled, taken[times > 1]).any(axis=0)


def places(roster: Roster, rows_a: Ints, rows_b: Ints) -> Ints:
    """A record has one place for a partner from each file. These are the two that a pair fills."""
    rows = np.array([rows_a, rows_b])
    return pair_keys(rows, np.searchsorted(roster.starts, rows[::-1], "right"))


def name_pairs(roster: Roster, rows_a: Ints, rows_b: Ints) -> dict[str, pa.Array]:
    """The PAIR_COLUMNS of pairs of rows."""
    columns = {}
    for side, rows in (("a", rows_a), ("b", rows_b)):
        columns[f"source_{side}"] = roster.sources(rows).cast(pa.string())
        columns[f"id_{side}"] = roster.ids.take(rows)
    return columns


def locate_pairs(roster: Roster, table: pa.Table) -> tuple[Ints, Ints]:
    """The inverse of `name_pairs`, lower row first. It is -1 if the roster has no such pair."""
    rows, files = np.full((2, len(table)), -1), np.full((2, len(table)), -1)
    for side, letter in enumerate("ab"):
        for file, name in enumerate(roster.names):
            named = pc.equal(table[f"source_{letter}"], name).fill_null(False)
            if len(at := np.flatnonzero(named.to_numpy())):
                found = pc.index_in(table[f"id_{letter}"].take(at), roster.ids_of(file))
                rows[side, at] = pc.add(found, int(roster.starts[file])).fill_null(-1).to_numpy()
                files[side, at] = file
    apart = files[0] != files[1] if len(roster.names) > 1 else rows[0] != rows[1]
    return np.where(apart, rows.min(axis=0), -1), rows.max(axis=0)


def read_log(folder: str | Path) -> pa.Table:
    """Every row of the log, as text."""
    path = Path(folder) / LOG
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


def _whole_lines(content: bytes) -> bytes:
    """Drop a last line that a crash cut short. Nobody was told that it had been saved."""
    if content.rpartition(b",")[2].strip(b'"').decode(errors="replace") in VERDICTS:
        return content + b'"' * (content.count(b'"') % 2) + b"\n"
    return content[: content.rfind(b"\n") + 1] or ",".join(COLUMNS).encode() + b"\n"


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
    if size == 0 and os.name == "posix":  # A new file is safe only once its folder lists it.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _last(keys: Ints) -> Ints:
    """The position of each key's last occurrence, in order."""
    return np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])
