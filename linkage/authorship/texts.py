"""Read a user's texts."""

import pandas as pd
import pyarrow as pa

from linkage.compare.text_grams import tidy
from linkage.errors import InputError
from linkage.read import Source, find_column, read_ids, read_table, reading_notes, source_name


def read_known(source: Source) -> tuple[pd.DataFrame, list[str]]:
    """The columns `author` and `text`, and warnings. Rows that lack either are left out."""
    table = read_table(source)
    known = pd.DataFrame({name: _column(table, name, source) for name in ("author", "text")})
    usable = (known != "").all(axis="columns")
    if not usable.any():
        raise InputError(
            f"{source_name(source)}: no row has both an author and a text. "
            "Give at least one text for each known author."
        )
    warnings = reading_notes(table)
    if not usable.all():
        warnings.append(f"Known rows left out for lack of author or text: {(~usable).sum():,}.")
    names = known["author"][usable].drop_duplicates()
    if names.str.casefold().duplicated().any():
        warnings.append("Some authors' names differ only in case. They count as different authors.")
    return known[usable].reset_index(drop=True), warnings


def read_unknown(source: Source) -> tuple[pd.DataFrame, list[str]]:
    """The columns `id` and `text`, and warnings."""
    table = read_table(source)
    ids = read_ids(table, "id", source_name(source)).to_pylist()
    unknown = pd.DataFrame({"id": ids, "text": _column(table, "text", source)}, dtype=object)
    return unknown, reading_notes(table)


def _column(table: pa.Table, name: str, source: Source) -> list[str]:
    try:
        column = table[find_column(table, name)]
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
    return [tidy(value) for value in column.fill_null("").to_pylist()]
