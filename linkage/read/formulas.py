"""Keep a spreadsheet from running text as a formula, and undo that on the way back."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_STARTS = np.isin(np.arange(256), list(b"'=+-@\t\r"))  # By first byte.
# Apostrophes that were there before are matched too, so that undoing is exact.
_FORMULA = r"('*[=+\-@\t\r])"
_SIGNED_NUMBER = r"^[+-]\d*(\.\d+)?$"


def to_spreadsheet(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Put an apostrophe before each value that would be taken for a formula.

    >>> to_spreadsheet(pa.array(["=1+1", "-5", "-5+A1", "a-5"])).to_pylist()
    ["'=1+1", '-5', "'-5+A1", 'a-5']
    """
    if not _may_have_formula(text):
        return text
    guarded = pc.replace_substring_regex(text, f"^{_FORMULA}", r"'\1")
    return pc.if_else(pc.match_substring_regex(text, _SIGNED_NUMBER), text, guarded)


def from_spreadsheet(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The inverse of `to_spreadsheet`."""
    if not _may_have_formula(text):
        return text
    return pc.replace_substring_regex(text, f"^'{_FORMULA}", r"\1")


def table_to_spreadsheet(table: pa.Table) -> pa.Table:
    """The same for a table's header and all its text."""
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            words = column.combine_chunks()
            column = pa.DictionaryArray.from_arrays(
                words.indices, to_spreadsheet(words.dictionary.cast(pa.string()))
            )
        elif not pa.types.is_primitive(column.type):
            column = to_spreadsheet(column.cast(pa.string()))
        columns.append(column)
    names = to_spreadsheet(pa.array(table.column_names, pa.string()))
    return pa.table(columns, names.to_pylist())


def _may_have_formula(text: pa.Array | pa.ChunkedArray) -> bool:
    """Most columns have none, and their first bytes show that far sooner than a pattern does."""
    if isinstance(text, pa.ChunkedArray):
        return any(map(_may_have_formula, text.chunks))
    _, offsets, letters = text.buffers()
    if not (len(text) and letters and letters.size):
        return False
    starts = np.frombuffer(offsets, np.int32, len(text), 4 * text.offset)
    return bool(_STARTS[np.frombuffer(letters, np.uint8).take(starts, mode="clip")].any())
