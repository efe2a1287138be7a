"""Tell records from the other rows that reports have: totals, footnotes, rules and headers."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

_LABEL = re.compile(
    r"(grand |sub-?)?(tota[ai]?l[est]?|totaux|count|anzahl|ogółem|sum(m[ae]|a)?|somme|soma"
    r"|(ins)?gesamt(summe|ergebnis)?|i alt|razem|celkem|összesen|yhteensä|toplam|σύνολο"
    r"|итого|всего|разом|合計|合计|总计|總計|합계)"
    r"( (g[eé]n[eé]ral|geral|records|rows|(number|no\.?) of \w+))?[\s:=]*(\d[\d.,]*( \w+)?)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+(\s$€£]*\d[\d.,'\s]*[)%$€£\s]*")
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle|fuente|fonte|bron|источник) ?: |[©*] ?\w", re.I)
_MOST_CLOSING_ROWS = 10


def drop_totals(table: pa.Table, totals: bool | None, notes: list[str]) -> pa.Table:
    """If the user says whether the last row holds totals, all the others are records."""
    if totals is not None or not table.num_columns:
        return table[:-1] if totals else table
    count, table = len(table), _without_rules_and_headers(table)
    for _ in range(_MOST_CLOSING_ROWS):
        if not (_ends_in_footnote(table) or _ends_in_totals(table)):
            break
        table = table[:-1]
    if dropped := count - len(table):
        notes.append(f"{dropped} row(s) of totals, notes or headings are not records (`totals`)")
    return table


def _without_rules_and_headers(table: pa.Table) -> pa.Table:
    """SQL clients underline the header, and files that were joined end to end repeat it."""
    if len(table) and all(
        re.fullmatch(r"\s*[-=]{2,}\s*", c[0].as_py() or "") for c in table.columns
    ):
        table = table[1:]
    repeated = None
    for name, column in zip(table.column_names, table.columns, strict=True):
        same = pc.equal(column, name).fill_null(not name)
        repeated = same if repeated is None else pc.and_(repeated, same)
        if not pc.any(repeated).as_py():
            return table
    return table.filter(pc.invert(repeated)) if table.num_columns > 1 else table


def _ends_in_footnote(table: pa.Table) -> bool:
    if len(table) < 2 or table.num_columns < 3:
        return False
    first, *others = (column[-1].as_py() or "" for column in table.columns)
    return bool(_FOOTNOTE.match(first)) and not "".join(others).strip()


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
