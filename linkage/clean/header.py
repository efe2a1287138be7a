"""Refuse a file whose first record was taken for its header, and would be shown as field names."""

import re
from collections import Counter

import pyarrow as pa

from linkage.errors import InputError
from linkage.fields.names import share_with_given_names
from linkage.fields.sample import Sample
from linkage.read.layout import IN_JOB

SAMPLE_ROWS = 1_000
_DATE = r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}"
_COLUMN_WORDS = (
    r"name|nom\b|naam|\b(id|nr|key|code|number|sex|gender|date|dob|age|year|text|title|type)\b"
    "|birth|addr|city|phone|mail"
)


def require_header(table: pa.Table, source_name: str) -> None:
    """The first row is a record if more cells are like their columns than are clearly not."""
    named = sum(map(_is_a_column_word, table.column_names))
    if 2 * named >= table.num_columns or _are_numbered(table.column_names):
        return
    likeness = [
        _like_its_column(header, table[header][:SAMPLE_ROWS]) for header in table.column_names
    ]
    if likeness.count(True) > likeness.count(False):
        raise InputError(
            f"{source_name}: its first row looks like a record, not like the names of columns. "
            f"If it has no header, set `header_row = 0` {IN_JOB}; or else give the header's number."
        )


def _is_a_column_word(header: str) -> bool:
    words = re.sub(r"[\W_]+", " ", header.lower())
    return "@" not in header and re.search(_COLUMN_WORDS, words) is not None


def _are_numbered(headers: list[str]) -> bool:
    """Whether most columns are numbered in turn, as in q1, q2 or in 2019, 2020."""
    numbered = (re.fullmatch(r"(\D*)(\d{1,4})", header) for header in headers)
    found = {(match[1], int(match[2])) for match in numbered if match}
    return 2 * sum((stem, number + 1) in found for stem, number in found) >= len(headers) - 1 > 0


def _like_its_column(header: str, column: pa.ChunkedArray) -> bool | None:
    """None where a column's name and a value would look alike, as with two plain words."""
    values = [value.strip() for value in column.drop_null().to_pylist()]
    if not values or re.fullmatch(r"column_\d+", header):
        return None
    shapes = Counter(map(_shape, values))
    if re.search(_DATE, header) and 2 * sum(bool(re.search(_DATE, v)) for v in values) > len(
        values
    ):
        return True
    if header.isdecimal():  # A year may head a column of smaller numbers.
        return any(value.isdecimal() and len(value) == len(header) for value in values) or None
    if "9" in _shape(header):
        return True if shapes[_shape(header)] else None
    if all("9" in shape for shape in shapes) and header.upper() not in ("NA", "N/A", "NULL", "."):
        return False
    if _is_a_column_word(header):
        return False
    cell, given = (Sample((header,), pa.array(texts)) for texts in ([header], values))
    named = share_with_given_names(cell) > 0 and share_with_given_names(given) > 0.3
    return True if named or header in values else None


def _shape(text: str) -> str:
    """1984-03-07 is 9-9-9, and b17 is a9."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+( [^\W\d]+)*", "a", text))
