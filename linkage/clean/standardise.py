"""Bring one field of one file to its standard form."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Mask
from linkage.clean.column import Column
from linkage.clean.sources import Source
from linkage.errors import InputError
from linkage.fields import FieldType

PLACEHOLDER = (
    r"^(unknown|unk|missing|null|none|nan?|n a|nil|not (known|stated|given|available)"
    r"|x{3,}|z{3,}|0+|9{5,}|1[89]000101|18991230|9999(1231|9999)|123456789)$"
)
VARIED = 100  # From so many distinct values, a very common one stands out.


def standardise(source: Source, headers: list[str], kind: FieldType, notes: list[str]) -> Column:
    if not headers:
        return Column(pa.array([], pa.string()), np.full(len(source.ids), -1, np.int32))
    where = f"{' + '.join(headers)} of {source.name}"
    columns, layout = [source.columns[header] for header in headers], source.layout
    try:
        if len(columns) == 1:
            (raw,) = columns
            column = raw.recode(kind.clean(raw.values, layout))
            if (faulty := kind.impossible(raw.values, layout)).any():
                count = f"{raw.counts[faulty].sum():,} impossible {kind.name}s"
                notes.append(f"Column {where} has {count}. Their parts still count.")
        else:
            cleaned = kind.clean_pieces([column.values for column in columns], layout)
            pieces = [c.recode(values).texts() for c, values in zip(columns, cleaned, strict=True)]
            column = Column.stack([Column.of(kind.join(pieces))])
    except InputError as error:
        raise InputError(f"Column {where}: {error}") from None
    others = [other for header, other in source.columns.items() if header not in headers]
    return _without_placeholders(column, others, where, notes) if kind.spelt else column


def _without_placeholders(
    column: Column, others: list[Column], where: str, notes: list[str]
) -> Column:
    """A stock value stands for a gap only if it is common: Null is also a surname."""
    counts = column.counts
    common = np.flatnonzero(counts >= max(10, counts.sum() / 500))
    stock = pc.match_substring_regex(column.values.take(common), PLACEHOLDER)
    fake = stock.to_numpy(zero_copy_only=False, writable=True)
    if fake.any() and len(counts) >= 10:  # 0 may be just one code among its equals.
        zero = common == pc.index(column.values, "0").as_py()
        fake = fake & ~(zero & (counts[common] < 2 * np.median(counts)))
    if len(counts) >= VARIED:
        outliers = counts[common] > max(100, 30 * np.partition(counts, -4)[-4])
        for at in np.flatnonzero(outliers & ~fake):
            fake[at] = not _one_entity(column.codes == common[at], others)
    if not fake.any():
        return column
    count = counts[common[fake]].sum()
    notes.append(f"Column {where} has a placeholder in {count:,} records, taken as missing.")
    blank = np.isin(np.arange(len(counts)), common[fake])
    return column.recode(pc.if_else(blank, "", column.values))


def _one_entity(holders: Mask, others: list[Column]) -> bool:
    """Whether most of a value's holders also agree in most of the other varied columns."""
    agree = []
    for column in (column for column in others if len(column.values) >= VARIED):
        counts = column.take(np.flatnonzero(holders)).counts
        blank = pc.equal(pc.utf8_trim_whitespace(column.values[counts.argmax()]), "").as_py()
        agree.append(2 * counts.max() > holders.sum() and not blank)
    return 2 * sum(agree) > len(agree)
