"""Turn decimal commas into points, so that later stages know one way to write a number."""

import pyarrow as pa
import pyarrow.compute as pc

from linkage.read.cells import contains
from linkage.read.grid import SAMPLE_ROWS

_GROUPING = r"[. \x{a0}\x{202f}']"
_WITH_COMMA = rf"[-+]?(\d+|[1-9]\d{{0,2}}({_GROUPING}\d{{3}})+)(,\d+([eE][-+]?\d+)?)?"
_WITH_POINT = r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?"


def use_decimal_points(
    table: pa.Table, decimal: str | None, ids: set[str], notes: list[str]
) -> pa.Table:
    """Rewrite the columns that hold nothing but numbers with decimal commas.

    One such column that cannot be read the other way, as `1,234` can, settles the whole file.
    """
    if decimal == ".":
        return table
    names = [
        name
        for name in table.column_names
        if name.casefold() not in ids
        and (len(table) <= SAMPLE_ROWS or _all_fit(table[name][:SAMPLE_ROWS], _WITH_COMMA))
        and contains(table[name], b",")
        and _all_fit(table[name], _WITH_COMMA)
    ]
    if names and decimal is None and all(_all_fit(table[name], _WITH_POINT) for name in names):
        notes.append(
            f"the commas in column {names[0]!r} may mark decimals or thousands, as in 1,234, "
            "and were left as written (`decimal`)"
        )
        return table
    for name in names:
        digits = pc.replace_substring_regex(table[name], _GROUPING, "")
        at = table.column_names.index(name)
        table = table.set_column(at, name, pc.replace_substring(digits, ",", "."))
        notes.append(f"column {name!r} was read as numbers with a decimal comma (`decimal`)")
    return table


def _all_fit(column: pa.ChunkedArray, number: str) -> bool:
    fits = pc.match_substring_regex(column, rf"^\s*({number}|NA|N/A|NULL|[.-])?\s*$")
    return pc.all(fits, min_count=0).as_py()
