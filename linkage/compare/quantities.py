"""Comparators for dates, numbers and places."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.compare.strings import edit
from linkage.errors import InputError

EARTH_RADIUS_KM = 6371.0


@register("date")
def date(column: Column, guessed_day: str | None = None) -> Scorer:
    """Rank the ways in which a date goes wrong. Values are `YYYYMMDD`, with zeros for gaps.

    A date on the `guessed_day`, such as "01-01", may have been worked out from an age.
    """
    if guessed_day is not None and not re.fullmatch(r"\d\d-\d\d", guessed_day):
        raise InputError("The option `guessed_day` is a month and a day, such as '07-01'.")
    digits = edit(column)
    whole = np.nan_to_num(numbers(column.values)).astype(np.int32)
    parts = np.array([whole // 10_000, whole // 100 % 100, whole % 100], np.int16)
    is_guess = whole % 10_000 == (int(guessed_day.replace("-", "")) if guessed_day else -1)

    def score(left: Ints, right: Ints) -> Floats:
        a, b = parts.take(left, axis=1), parts.take(right, axis=1)
        same = (a == b) & (a > 0)
        agreed = same.sum(axis=0, dtype=np.int8)
        consistent = (same | (a == 0) | (b == 0)).all(axis=0)
        new_year = ((a[1] == 1) & (a[2] == 1)) | ((b[1] == 1) & (b[2] == 1))
        guessed = (is_guess[left] | is_guess[right]) & (abs(a[0] - b[0]) <= 1)
        slip = agreed == 2
        slip[slip] = digits(left[slip], right[slip]) > 0.8
        ladder = [
            (consistent & (agreed == 2), 0.95),
            (same[0] & (a[1] == b[2]) & (a[2] == b[1]), 0.9),
            (slip, 0.85),
            (agreed == 2, 0.8),
            (same[0] & (consistent | new_year | guessed), 0.75),
            (guessed, 0.7),
            (consistent, 0.6),
            (same[0], 0.4),
            (agreed == 1, 0.2),
        ]
        return np.select(*zip(*ladder, strict=True))

    return score


@register("number")
def number(column: Column) -> Scorer:
    """One less the difference, as a share of the larger magnitude or of the column's spread."""
    values = numbers(column.values)
    finite = np.sort(values[np.isfinite(values)])
    spread = 4 * finite.std() if len(finite) > 1 else np.inf

    def score(left: Ints, right: Ints) -> Floats:
        a, b = values[left], values[right]
        scale = np.clip(np.maximum(abs(a), abs(b)), 1e-300, spread)
        return np.clip(1 - abs(a - b) / scale, 0, 1)

    return score


@register("years")
def years(column: Column) -> Scorer:
    """An age may be a year out by a birthday, a few by rounding, and no further in a match."""
    values = numbers(column.values)

    def score(left: Ints, right: Ints) -> Floats:
        return np.interp(
            abs(values[left] - values[right]), [0, 1, 2, 5, 10, 15], [1, 0.9, 0.7, 0.5, 0.3, 0]
        )

    return score


@register("distance")
def distance(column: Column) -> Scorer:
    """Values are `latitude longitude`. Each tenfold distance beyond 10 m costs a sixth."""
    parts = pc.extract_regex(column.values, r"^(?P<latitude>\S+) (?P<longitude>\S+)$").flatten()
    latitude, longitude = (np.radians(numbers(part)) for part in parts)

    def score(left: Ints, right: Ints) -> Floats:
        km = kilometres(latitude[left], longitude[left], latitude[right], longitude[right])
        return np.clip(1 - np.log10(1 + 100 * km) / 6, 0, 1)

    return score


def kilometres(lat_a: Floats, lon_a: Floats, lat_b: Floats, lon_b: Floats) -> Floats:
    """The great-circle distance between points given in radians."""
    north, east = np.sin((lat_a - lat_b) / 2) ** 2, np.sin((lon_a - lon_b) / 2) ** 2
    chord = np.sqrt(np.minimum(north + np.cos(lat_a) * np.cos(lat_b) * east, 1))
    return 2 * EARTH_RADIUS_KM * np.arcsin(chord)


def numbers(values: pa.StringArray) -> Floats:
    """Read plain decimals. Anything else is NaN."""
    plain = pc.match_substring_regex(values, r"^-?\d{1,30}(\.\d+)?$")
    return pc.if_else(plain, values, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
