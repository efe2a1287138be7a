"""Write typed values as the text that a clean CSV file would hold."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LIST_SEPARATOR = "; "
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # Of the years 1 to 9999, counted from 1970.
_EXACT_INTEGERS = 2.0**63


def column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any Arrow column as strings, with null for what is empty."""
    chunks = [_array_text(chunk) for chunk in column.chunks]
    text = pa.chunked_array(chunks, pa.string())
    if pc.min(pc.binary_length(text)).as_py() == 0:
        return pc.if_else(pc.equal(text, ""), None, text)
    return text


def values_text(values: Sequence[Any]) -> pa.ChunkedArray:
    """Python values of mixed types as strings, with null for what is empty."""
    with suppress(pa.ArrowException):  # Most columns hold nothing but text.
        return column_text(pa.chunked_array([pa.array(values, pa.string())]))
    return pa.chunked_array([[value_text(value) or None for value in values]], pa.string())


def value_text(value: Any) -> str:
    """One Python value as text.

    >>> value_text([1234.0, None, date(1984, 3, 7), "007", Decimal("0E-10"), b"\\xff"])
    '1234; 1984-03-07; 007; 0; ff'
    """
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | np.ndarray):
        return LIST_SEPARATOR.join(filter(None, map(value_text, value)))
    # Every kind of missing value, pandas.NA included, fails to equal itself.
    if value is None or str(value == value) != "True":
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value)) if abs(float(value)) < _EXACT_INTEGERS else str(value)
    if isinstance(value, Decimal):
        whole = value.to_integral_value()
        return f"{whole if whole == value else value:f}"
    if isinstance(value, date | np.datetime64):
        return str(value)[: len("yyyy-mm-dd")]
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
        return value.hex()
    return str(value)


def contains(column: pa.ChunkedArray, *characters: bytes) -> bool:
    """Whether any string may hold one of the characters; far quicker than a search by cell."""
    blocks = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk))
    return any(character in block for block in blocks for character in characters)


def _array_text(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _array_text(values.dictionary).take(values.indices)
    if pa.types.is_map(kind):
        return _array_text(values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_struct(kind) and kind.num_fields:
        rows = np.tile(np.arange(len(values)), kind.num_fields)
        return _joined(pa.concat_arrays([*map(_array_text, values.flatten())]), rows, len(values))
    if hasattr(values, "value_lengths") or pa.types.is_fixed_size_list(kind):
        rows = np.repeat(np.arange(len(values)), pc.list_value_length(values).fill_null(0))
        return _joined(_array_text(values.flatten()), rows, len(values))
    if pa.types.is_floating(kind):
        return _float_text(values)
    if pa.types.is_decimal(kind):
        return _decimal_text(values)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        days = values.cast(pa.date32(), safe=False)
        count = days.view(pa.int32())
        real = pc.and_(pc.greater_equal(count, FIRST_DAY), pc.less_equal(count, LAST_DAY))
        return pc.if_else(real, days, None).cast(pa.string())
    if not isinstance(kind, pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return values.cast(pa.string())
    return pa.array(map(value_text, values.to_pylist()), pa.string())


def _joined(items: pa.Array, rows: np.ndarray, count: int) -> pa.Array:
    """For each of `count` rows, its items that are not empty."""
    kept = np.flatnonzero(pc.binary_length(items).fill_null(0))
    kept = kept[np.argsort(rows[kept], kind="stable")]
    starts = np.searchsorted(rows[kept], np.arange(count + 1))
    return pc.binary_join(pa.ListArray.from_arrays(starts, items.take(kept)), LIST_SEPARATOR)


def _float_text(values: pa.Array) -> pa.Array:
    wide = values.cast(pa.float64())
    whole = pc.and_(pc.equal(wide, pc.floor(wide)), pc.less(pc.abs(wide), _EXACT_INTEGERS))
    digits = pc.if_else(whole, wide, None).cast(pa.int64()).cast(pa.string())
    return pc.if_else(pc.is_nan(wide), None, pc.coalesce(digits, values.cast(pa.string())))


def _decimal_text(values: pa.Array) -> pa.Array:
    """Without the zeros that fill the column's scale."""
    text = values.cast(pa.string())
    if pc.match_substring(text, "E").true_count:  # Arrow writes a small number as 0E-10.
        text = pa.array(map(value_text, values.to_pylist()), pa.string())
    return pc.replace_substring_regex(text, r"(\.\d*[1-9])0+$|\.0+$", r"\1")
