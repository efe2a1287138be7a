"""What is too big to be a table of records."""

from linkage.errors import InputError

MAX_COLUMNS = 5_000
MAX_CELL_BYTES = 2_000_000
MAX_ROW_BYTES = 4_000_000


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"there are {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that you need."
        )


def oversized_cell(place: str) -> InputError:
    return InputError(
        f"{place} holds a cell over the limit of {MAX_CELL_BYTES:,} bytes. "
        "Shorten it, or look there for a quote that is never closed."
    )
