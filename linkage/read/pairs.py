"""Read pairs of ids with their classes: labels, truth and seeds."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.read.columns import find_column, find_ids, name_rows
from linkage.read.layout import Layout
from linkage.read.places import Source, source_name
from linkage.read.table import read_table

CLASSES = ("nonmatch", "possible", "match")
_MOST_ANSWERS = 20
_PAIR_HEADER = r".*[_ ][ab]"  # It describes one of the two records, as `id_a` and `name_b` do.
_JUDGING_HEADER = "label|match|verdict|decision|status|truth|outcome|result"
_BOOKKEEPING_HEADER = "reviewer|clerk|annotator|coder|user|date|time|batch|source"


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
    if (header := _class_column(table)) is None:
        return np.full(len(table), CLASSES.index("match"), np.int8)
    classes = _as_classes(table[header])
    _refuse(
        classes < 0,
        "the class is empty or unknown",
        f"In column {header!r}, write match, possible or nonmatch.",
    )
    return classes


def _class_column(table: pa.Table) -> str | None:
    """Without one every pair is a match, so a column that may say otherwise is never ignored."""
    if "class" in map(str.casefold, table.column_names):
        return find_column(table, "class")
    others = [h for h in table.column_names if not re.fullmatch(_PAIR_HEADER, h, re.IGNORECASE)]
    if len(named := [h for h in others if (_as_classes(table[h]) >= 0).any()]) == 1:
        return named[0]
    for header in (*named, *(h for h in others if _may_judge(h, table[h]))):
        raise InputError(
            f"column {header!r} may say which pairs match. If so, call it `class`, and write "
            "match, possible or nonmatch in it. If every pair is a match, remove it."
        )
    return None


def _may_judge(header: str, column: pa.ChunkedArray) -> bool:
    """By its header, or as it holds scores from 0 to 1, or a few answers in any language."""
    if re.search(_JUDGING_HEADER, header, re.IGNORECASE):
        return True
    scores = pc.match_substring_regex(column, r"(?i)^(-?[01]([.,]\d+)?|no?|false)$")
    few = 2 <= len(column.unique()) <= max(len(CLASSES), min(len(column) / 2, _MOST_ANSWERS))
    judging = few or pc.all(scores).as_py()
    return bool(judging) and not re.search(_BOOKKEEPING_HEADER, header, re.IGNORECASE)


def _as_classes(column: pa.ChunkedArray) -> np.ndarray:
    words = pc.utf8_lower(pc.replace_substring_regex(column, r"[\s_-]", ""))
    return pc.index_in(words, pa.array(CLASSES)).fill_null(-1).to_numpy().astype(np.int8)


def _refuse(faulty: np.ndarray, fault: str, remedy: str) -> None:
    if faulty.any():
        raise InputError(f"{fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")
