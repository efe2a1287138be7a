"""Read pairs of ids with their classes: labels, truth and seeds."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.read.columns import find_column, find_ids, name_rows
from linkage.read.layout import Layout
from linkage.read.table import Source, read_table, source_name

CLASSES = ("nonmatch", "possible", "match")


class LabelledPairs(NamedTuple):
    """Row positions in the two files, sorted, and each pair's index into CLASSES."""

    rows_a: np.ndarray
    rows_b: np.ndarray
    classes: np.ndarray


def read_pairs(
    source: Source, ids_a: pa.Array, ids_b: pa.Array, layout: Layout | None = None
) -> LabelledPairs:
    """Read `id_a,id_b[,class]`. If `ids_a is ids_b`, pairs are unordered: lower row first."""
    table = read_table(source, layout)
    try:
        rows_a, rows_b = _positions(table, "id_a", ids_a), _positions(table, "id_b", ids_b)
        if ids_a is ids_b:
            _refuse(rows_a == rows_b, "a record is paired with itself", "Remove such pairs.")
            rows_a, rows_b = np.minimum(rows_a, rows_b), np.maximum(rows_a, rows_b)
        classes = _classes(table)
        keys = rows_a * len(ids_b) + rows_b
        _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
        disputed = np.isin(pair, pair[classes != classes[first][pair]])
        _refuse(disputed, "a pair has contradictory classes", "Keep one class for each pair.")
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
    return LabelledPairs(rows_a[first], rows_b[first], classes[first])


def _positions(table: pa.Table, column: str, ids: pa.Array) -> np.ndarray:
    positions = find_ids(table[find_column(table, column)], ids).fill_null(-1).to_numpy()
    positions = positions.astype(np.int64)
    _refuse(
        positions < 0,
        f"{column} is an unknown id",
        "Check the id column, the order of the files, and that no leading zeros were lost.",
    )
    return positions


def _classes(table: pa.Table) -> np.ndarray:
    if "class" not in map(str.casefold, table.column_names):
        return np.full(len(table), CLASSES.index("match"), np.int8)
    words = pc.replace_substring_regex(table[find_column(table, "class")], r"[\s_-]", "")
    classes = pc.index_in(pc.utf8_lower(words), pa.array(CLASSES)).fill_null(-1).to_numpy()
    _refuse(classes < 0, "the class is empty or unknown", "Write match, possible or nonmatch.")
    return classes.astype(np.int8)


def _refuse(faulty: np.ndarray, fault: str, remedy: str) -> None:
    if faulty.any():
        raise InputError(f"{fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")
