"""Write typed values as the text that a clean CSV file would hold."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LIST_SEPARATOR = "; "
_EXACT_INTEGERS = 2.0**63


def column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any Arrow column as strings, with null for what is empty."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        decoded = [
            column_text(pa.chunked_array([chunk.dictionary])).take(chunk.indices).combine_chunks()
            for chunk in column.chunks
        ]
        return pa.chunked_array(decoded, pa.string())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return values_text(column.to_pylist())
    if pa.types.is_floating(kind):
        wide = column.cast(pa.float64())
        whole = pc.and_(pc.equal(wide, pc.floor(wide)), pc.less(pc.abs(wide), _EXACT_INTEGERS))
        digits = pc.if_else(whole, wide, None).cast(pa.int64()).cast(pa.string())
        return pc.if_else(pc.is_nan(wide), None, pc.coalesce(digits, column.cast(pa.string())))
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.date32())
    text = column.cast(pa.string())
    if pc.min(pc.binary_length(text)).as_py() == 0:
        return pc.if_else(pc.equal(text, ""), None, text)
    return text


def values_text(values: Iterable[Any]) -> pa.ChunkedArray:
    """Python values of mixed types as strings, with null for what is empty."""
    return pa.chunked_array([[value_text(value) or None for value in values]], pa.string())


def value_text(value: Any) -> str:
    """One Python value as text.

    >>> value_text([1234.0, None, date(1984, 3, 7), "007"])
    '1234; 1984-03-07; 007'
    """
    if isinstance(value, str):
        return value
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
    if isinstance(value, date | np.datetime64):
        return str(value)[: len("yyyy-mm-dd")]
    return value.decode() if isinstance(value, bytes) else str(value)


def contains(column: pa.ChunkedArray, *characters: bytes) -> bool:
    """Whether any string may hold one of the characters; far quicker than a search by cell."""
    blocks = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk))
    return any(character in block for block in blocks for character in characters)
