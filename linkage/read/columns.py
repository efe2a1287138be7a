"""Name columns, find one by name, and read one as ids."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError, suggest
from linkage.read.formulas import from_spreadsheet, to_spreadsheet
from linkage.read.layout import IN_JOB

ID_HEADERS = ("id", "unique_id", "record_id", "rec_id")


def find_column(table: pa.Table, name: str) -> str:
    """The header that matches the name, whatever its letter case and outer spaces.

    Failing that, `Id A` will do for `id_a`.
    """
    headers = {header.strip().casefold(): header for header in table.column_names}
    key = name.strip().casefold()
    for spelling in (key, key.replace("_", " ")):
        if spelling in headers:
            return headers[spelling]
    raise InputError(f"There is no column {name!r}. {suggest(key, headers)}")


def name_columns(table: pa.Table) -> pa.Table:
    """A column with no name is called by its place, or dropped if it has no values either."""
    names = {
        at: name.strip() or f"column_{at + 1}"
        for at, name in enumerate(table.column_names)
        if name.strip() or table[at].null_count < len(table)
    }
    if not names:
        raise InputError("it has no columns.")
    counts = Counter(name.casefold() for name in names.values())
    for name in names.values():
        if counts[name.casefold()] > 1:
            raise InputError(
                f"the header names {counts[name.casefold()]} columns {name!r}. Rename them, "
                f"or set `header_row` {IN_JOB} if that is not the header."
            )
    return pa.table([table[at] for at in names], [*names.values()], metadata=table.schema.metadata)


def find_id_column(table: pa.Table, wanted: str | None) -> str:
    """The column that is wanted, or else the first with a usual name for ids; or nothing."""
    if wanted is None:
        return next((header for header in table.column_names if header.lower() in ID_HEADERS), "")
    return wanted and find_column(table, wanted)


def find_ids(given: pa.ChunkedArray, ids: pa.Array) -> pa.ChunkedArray:
    """Each given id's position among `ids`, or null. It may be typed by hand, or be our output."""
    plain = from_spreadsheet(given)
    ours = to_spreadsheet(plain).equals(given)  # Then an apostrophe is likelier ours than the id's.
    found = pc.index_in(plain if ours else given, ids)
    for spelling in (given, plain, pc.utf8_trim_whitespace(given)) if found.null_count else ():
        found = pc.coalesce(found, pc.index_in(spelling, ids))
    return found


def find_id(text: str, ids: pa.Array) -> int:
    """The position of one id, as it is or as our output spells it; or -1."""
    spellings = text, from_spreadsheet(pa.chunked_array([[text]]))[0].as_py()
    return next((at for one in spellings if (at := pc.index(ids, one).as_py()) >= 0), -1)


def read_ids(table: pa.Table, column: str | None, source_name: str) -> pa.StringArray:
    """The ids exactly as given, or row numbers from 1 if no column is named."""
    if column is None:
        return pa.arange(1, len(table) + 1).cast(pa.string())
    try:
        column = find_column(table, column)
    except InputError as error:
        raise InputError(f"{source_name}: {error}") from None
    ids = table[column].combine_chunks()
    empty = pc.or_kleene(ids.is_null(), pc.utf8_is_space(ids))
    if empty.true_count:
        fault, rows = "empty", pc.indices_nonzero(empty).to_numpy()
    elif not _hashes_differ(ids) and len(pc.unique(ids)) < len(ids):
        codes = ids.dictionary_encode().indices.to_numpy()
        fault, rows = "repeated", np.flatnonzero(np.bincount(codes)[codes] > 1)
        rows = rows[np.argsort(codes[rows], kind="stable")]
    else:
        return ids
    raise InputError(
        f"{source_name}: the id in column {column!r} is {fault} in {name_rows(rows)}. "
        "Give every record an id of its own, or name another column as the id."
    )


def _hashes_differ(ids: pa.StringArray) -> bool:
    """Sorting hashes shows that short ids are distinct in a fifth of the time of a hash table."""
    words = -(-(pc.max(pc.binary_length(ids)).as_py() or 0) // 8)
    if not 0 < words <= 8:
        return False
    padded = np.frombuffer(pc.ascii_rpad(ids, 8 * words).buffers()[2], np.uint64, words * len(ids))
    hashes = padded[::words].copy()
    for word in range(1, words):
        hashes = (hashes ^ hashes >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + padded[
            word::words
        ]
    hashes.sort()
    return not (hashes[1:] == hashes[:-1]).any()


def name_rows(positions: Sequence[int] | np.ndarray) -> str:
    """Count rows and name the first few, numbering the records from 1.

    >>> name_rows([0, 4])
    '2 rows (1, 5, not counting the header)'
    """
    first = ", ".join(str(position + 1) for position in positions[:5])
    more = " and more" if len(positions) > 5 else ""
    rows = "row" if len(positions) == 1 else "rows"
    return f"{len(positions):,} {rows} ({first}{more}, not counting the header)"
