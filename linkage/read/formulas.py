"""Keep a spreadsheet from running text as a formula, and undo that on the way back."""

import pyarrow as pa
import pyarrow.compute as pc

# Apostrophes that were there before are matched too, so that undoing is exact.
_FORMULA = r"('*[=+\-@\t\r])"


def to_spreadsheet(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before each value that would be taken for a formula."""
    return pc.replace_substring_regex(text, f"^{_FORMULA}", r"'\1")


def from_spreadsheet(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The inverse of `to_spreadsheet`."""
    return pc.replace_substring_regex(text, f"^'{_FORMULA}", r"\1")
