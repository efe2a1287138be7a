"""Bring one field of one file to its standard form."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.clean import text
from linkage.clean.column import Column
from linkage.clean.dates import impossible_dates, parse_dates
from linkage.clean.kinds import share
from linkage.clean.sources import Source
from linkage.errors import InputError
from linkage.job import Kind

PLACEHOLDER = (
    r"^(unknown|unk|missing|null|none|nan?|n a|nil|not (known|stated|given|available)"
    r"|x{3,}|z{3,}|0+|9{5,}|1[89]000101|18991230|9999(1231|9999)|123456789)$"
)


def standardise(source: Source, headers: list[str], kind: Kind | None, notes: list[str]) -> Column:
    if not headers:
        return Column(pa.array([], pa.string()), np.full(len(source.ids), -1, np.int32))
    where = f"{' + '.join(headers)} of {source.name}"
    columns = [source.columns[header] for header in headers]
    try:
        if kind == "date":
            column = _date(columns, source, where, notes)
        else:
            column = _joined([c.recode(_clean(c.values, kind, source)) for c in columns], " ")
    except InputError as error:
        raise InputError(f"Column {where}: {error}") from None
    if kind in ("category", "number", "coordinates"):
        return column
    return _without_placeholders(column, where, notes)


def _clean(values: pa.StringArray, kind: Kind | None, source: Source) -> pa.StringArray:
    match kind:
        case "number":
            return text.number(values, source.layout.decimal or _decimal_mark(values))
        case "coordinates":
            return text.coordinates(values)
        case "code" | "category":
            return text.code(values)
        case "address":
            return text.address(values)
        case "list":
            return text.items(values)
        case "text":
            return text.plain(values)
    return text.name(values)


def _decimal_mark(values: pa.StringArray) -> str:
    commas = share(values, r",(\d{1,2}|\d{4,})\D*$|\.\d{3}[.,]|(^\D*0|\d{4}),")
    points = share(values, r"\.(\d{1,2}|\d{4,})\D*$|,\d{3}[.,]|(^\D*0|\d{4})\.")
    if not commas and not points and share(values, r"\d,\d{3}") > 0.05:
        raise InputError(
            "a comma before three digits may mark decimals or thousands. "
            "Set `decimal` to ',' or '.' in the job file's [[files]] entry."
        )
    return "," if commas > points else "."


def _date(columns: list[Column], source: Source, where: str, notes: list[str]) -> Column:
    if len(columns) == 1:
        (column,), order = columns, source.layout.date_order
        parts = parse_dates(column.values, order)
        if count := column.counts[impossible_dates(column.values, order)].sum():
            notes.append(f"Column {where} has {count:,} impossible dates. Their parts still count.")
        digits = parts @ [10_000, 100, 1]
        return column.recode(pa.array(digits, mask=digits == 0).cast(pa.string()))
    if len(columns) != 3:
        raise InputError("a date takes one column, or three: year, month and day.")
    digits = np.zeros(len(source.ids), np.int64)
    for column, most, place in zip(columns, (4, 2, 2), (10_000, 100, 1), strict=True):
        values = text.code(column.values)
        usable = pc.if_else(pc.match_substring_regex(values, rf"^\d{{1,{most}}}$"), values, "0")
        parts = usable.cast(pa.int64()).to_numpy()
        if place == 100:  # A month may be spelt out.
            named = parse_dates(pc.binary_join_element_wise(values, "2000", " "))[:, 1]
            parts = np.where(parts, parts, named)
        digits += place * column.spread(parts, 0)
    return Column.of(pa.array(digits, mask=digits == 0).cast(pa.string()))


def _joined(columns: list[Column], separator: str) -> Column:
    if len(columns) == 1:
        return columns[0]
    # A blank first piece keeps records that have no value at all in step.
    pieces = [pa.repeat("", len(columns[0].codes)), *(column.texts() for column in columns)]
    joined = Column.of(pc.binary_join_element_wise(*pieces, separator, null_handling="skip"))
    return joined.recode(pc.ascii_ltrim_whitespace(joined.values))


def _without_placeholders(column: Column, where: str, notes: list[str]) -> Column:
    """A stock value stands for a gap only if it is common: Null is also a surname."""
    counts = column.counts
    common = np.flatnonzero(counts >= max(10, counts.sum() / 500))
    stock = pc.match_substring_regex(column.values.take(common), PLACEHOLDER)
    fake = stock.to_numpy(zero_copy_only=False)
    if fake.any() and len(counts) >= 10:  # 0 may be just one code among its equals.
        zero = common == pc.index(column.values, "0").as_py()
        fake = fake & ~(zero & (counts[common] < 2 * np.median(counts)))
    if len(counts) >= 100:
        fake = fake | (counts[common] > max(100, 30 * np.partition(counts, -4)[-4]))
    if not fake.any():
        return column
    count = counts[common[fake]].sum()
    notes.append(f"Column {where} has a placeholder in {count:,} records, taken as missing.")
    blank = np.isin(np.arange(len(counts)), common[fake])
    return column.recode(pc.if_else(blank, "", column.values))
