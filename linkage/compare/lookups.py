"""Comparators that look values up in the user's tables: name counts and a gazetteer."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, Mask
from linkage.clean.column import Column
from linkage.compare.quantities import distance, numbers
from linkage.compare.registry import Scorer, register
from linkage.errors import InputError
from linkage.fields import Coordinates, spelling
from linkage.read import Layout, find_column, read_table
from linkage.read.columns import name_rows


@register("name_frequency", reflexive=False)
def name_frequency(column: Column, table: str | None = None) -> Scorer:
    """How rare the two values are, alike or not, in the records or in a `name,count` file."""
    counts, total = column.counts, column.total
    if table is not None:
        codes, (cells,) = _look_up(column, table, "count")
        whole = pc.match_substring_regex(cells, r"^\d{1,15}(\.0)?$").to_numpy(zero_copy_only=False)
        _refuse(~whole, table, "the count is unusable", "Give whole numbers, in digits alone.")
        listed = numbers(cells)
        counts, total = np.bincount(codes + 1, listed, len(counts) + 1)[1:], listed.sum()
    counts, scale = np.maximum(counts, 1), np.log(max(total, 2))
    return lambda left, right: np.maximum(1 - np.log((counts[left] + counts[right]) / 2) / scale, 0)


@register("place_distance")
def place_distance(column: Column, gazetteer: str) -> Scorer:
    """As `distance`, for places named in a `name,latitude,longitude` file. Others are unknown."""
    codes, cells = _look_up(column, gazetteer, "latitude", "longitude")
    latitude, longitude = (Coordinates().clean(degrees, Layout()) for degrees in cells)
    valid = _are_degrees(cells[0], 90) & _are_degrees(cells[1], 180)
    used = codes >= 0
    _refuse(
        used & ~valid,
        gazetteer,
        "the coordinates are unusable",
        "Give decimal degrees, negative for south and west.",
    )
    if len(column.values) and not used.any():
        raise InputError(f"{gazetteer} names none of the records' places. Check its `name` column.")
    points = Column.of(pc.binary_join_element_wise(latitude, longitude, " "))
    point_of = np.full(len(column.values), -1, np.int32)
    point_of[codes[used]] = points.codes[used]
    _refuse(
        np.isin(codes, codes[used][point_of[codes[used]] != points.codes[used]]),
        gazetteer,
        "one name has several places",
        "Keep one, or add the region to the name here and in the records.",
    )
    between = distance(points)

    def score(left: Ints, right: Ints) -> Floats:
        a, b = point_of[left], point_of[right]
        return np.where(np.minimum(a, b) >= 0, between(a, b), np.nan)

    return score


def _look_up(column: Column, path: str, *headers: str) -> tuple[Ints, list[pa.StringArray]]:
    """For each row of a file: its name's code in the column or -1, and its other cells."""
    if not isinstance(path, str | Path):
        raise InputError("A comparator's table must be a file, so that the job can name it.")
    table = read_table(path)
    try:
        names, *cells = (
            pc.utf8_trim_whitespace(table[find_column(table, h)].combine_chunks().fill_null(""))
            for h in ("name", *headers)
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return pc.index_in(spelling.name(names), column.values).fill_null(-1).to_numpy(), cells


def _are_degrees(cells: pa.StringArray, most: int) -> Mask:
    """Cleaning would drop an S or a W, and with it the sign."""
    return abs(numbers(pc.replace_substring(cells, ",", "."))) <= most


def _refuse(faulty: Mask, path: str, fault: str, remedy: str) -> None:
    if faulty.any():
        raise InputError(f"{path}: {fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")
