"""Tell a closing row of totals from a record."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

_LABEL = re.compile(
    r"(grand |sub-?)?(tota[ai]?l[es]?|totaux|sum(m[ae]|a)?|somme|soma|(ins)?gesamt(summe|ergebnis)?"
    r"|i alt|razem|celkem|összesen|yhteensä|toplam|σύνολο"
    r"|итого|всего|разом|合計|合计|总计|總計|합계)"
    r"( (g[eé]n[eé]ral|geral|records|rows))?[\d\s:=.,]*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+(\s$€£]*\d[\d.,'\s]*[)%$€£\s]*")


def drop_totals(table: pa.Table, totals: bool | None, notes: list[str]) -> pa.Table:
    if totals is None and _ends_in_totals(table):
        notes.append("the last row holds totals, and is not a record (`totals`)")
        totals = True
    return table[:-1] if totals else table


def _ends_in_totals(table: pa.Table) -> bool:
    """A word for a total, then only numbers. As a firm may be so called, that is not enough.

    The row must also leave out what most records have, or hold a column's sum.
    """
    if len(table) < 2:
        return False
    last = [(column[-1].as_py() or "").strip() for column in table.columns]
    label, *numbers = [at for at, cell in enumerate(last) if cell]
    if not _LABEL.fullmatch(last[label]) or not all(_NUMBER.fullmatch(last[at]) for at in numbers):
        return False
    blanks = (column for column, cell in zip(table.columns, last, strict=True) if not cell)
    return any(2 * column.null_count <= len(table) for column in blanks) or any(
        _adds_up(table[at], decimal) for at in numbers for decimal in ".,"
    )


def _adds_up(column: pa.ChunkedArray, decimal: str) -> bool:
    """Whether the last number is the sum or the count of those above it."""
    digits = pc.replace_substring_regex(column, rf"[^-\d{decimal}]", "")
    digits = pc.replace_substring(digits, ",", ".")
    usable = pc.match_substring_regex(digits, r"^-?\d+(\.\d+)?$")
    numbers = pc.if_else(usable, digits, "0").cast(pa.float64())
    last, above = numbers[-1].as_py(), pc.sum(numbers[:-1]).as_py() or 0
    return last == len(numbers) - 1 or (last != 0 and math.isclose(last, above, rel_tol=1e-4))
