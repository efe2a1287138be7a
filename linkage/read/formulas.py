"""Keep a spreadsheet from running text as a formula, and undo that on the way back."""

import pyarrow as pa
import pyarrow.compute as pc

_STARTS = "=+-@\t\r"
# Apostrophes that were there before are matched too, so that undoing is exact.
_FORMULA = r"('*[=+\-@\t\r])"
_SIGNED_NUMBER = r"^[+-]\d*(\.\d+)?$"


def to_spreadsheet(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Put an apostrophe before each value that would be taken for a formula.

    >>> to_spreadsheet(pa.array(["=1+1", "-5", "-5+A1", "a-5"])).to_pylist()
    ["'=1+1", '-5', "'-5+A1", 'a-5']
    """
    # Most columns have no such value, and their range shows that far sooner than a pattern does.
    least, greatest = pc.min_max(text).as_py().values()
    if not any((least or "")[:1] <= start <= (greatest or "") for start in f"{_STARTS}'"):
        return text
    guarded = pc.replace_substring_regex(text, f"^{_FORMULA}", r"'\1")
    return pc.if_else(pc.match_substring_regex(text, _SIGNED_NUMBER), text, guarded)


def from_spreadsheet(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The inverse of `to_spreadsheet`."""
    return pc.replace_substring_regex(text, f"^'{_FORMULA}", r"\1")


def table_to_spreadsheet(table: pa.Table) -> pa.Table:
    """The same for a table's header and all its text."""
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            words = column.combine_chunks()
            column = pa.DictionaryArray.from_arrays(words.indices, to_spreadsheet(words.dictionary))
        elif not pa.types.is_primitive(column.type):
            column = to_spreadsheet(column.cast(pa.string()))
        columns.append(column)
    names = to_spreadsheet(pa.array(table.column_names, pa.string()))
    return pa.table(columns, names.to_pylist())
