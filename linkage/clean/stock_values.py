"""Placeholders that one column shows alone: words for a gap, and values too common to be real."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Mask
from linkage.clean.column import Column
from linkage.clean.sources import Source
from linkage.fields import FieldType

STOCK_VALUE = (
    r"^(unknown|unk|missing|null|none|nan?|n a|nil|not (known|stated|given|available)"
    r"|x{3,}|z{3,}|0+|9{5,}|1[89]000101|18991230|9999(1231|9999)|123456789)$"
)
ALSO_NAMES = "na", "nan"
VARIED = 100  # From so many distinct values, a very common one stands out.


def without_stock_values(
    column: Column, source: Source, headers: list[str], kind: FieldType, notes: list[str]
) -> Column:
    """A stock value stands for a gap only if it is common: Null is also a surname."""
    counts = column.counts
    common = np.flatnonzero(counts >= max(10, counts.sum() / 500))
    values = column.values.take(common)
    fake = pc.match_substring_regex(values, STOCK_VALUE).to_numpy(False, writable=True)
    for at in np.flatnonzero(fake):
        if (word := values[at].as_py()) in ALSO_NAMES and kind.swappable:
            fake[at] = _marks_gaps(word, source, headers[0])
    if fake.any() and len(counts) >= 10:  # 0 may be just one code among its equals.
        zero = common == pc.index(column.values, "0").as_py()
        fake = fake & ~(zero & (counts[common] < 2 * np.median(counts)))
    if len(counts) >= VARIED:
        others = [other for header, other in source.columns.items() if header not in headers]
        outliers = counts[common] > max(100, 30 * np.partition(counts, -4)[-4])
        for at in np.flatnonzero(outliers & ~fake):
            fake[at] = not _one_entity(column.codes == common[at], others)
    if not fake.any():
        return column
    count, where = counts[common[fake]].sum(), f"{' + '.join(headers)} of {source.name}"
    notes.append(f"Column {where} has a placeholder in {count:,} records, taken as missing.")
    return column.without(values.filter(fake))


def _marks_gaps(word: str, source: Source, header: str) -> bool:
    """A program that writes NA or nan for a gap does so among numbers too, and in its own case."""

    def spellings(values: pa.StringArray) -> list[str]:
        return values.filter(pc.equal(pc.ascii_lower(values), word)).to_pylist()

    for other in source.columns.values():
        numeric = 2 * pc.match_substring_regex(other.values[:100], r"\d").true_count
        if numeric > min(len(other.values), 100) and spellings(other.values):
            return True
    names = pc.utf8_split_whitespace(source.columns[header].values).flatten()
    cases = {str.isupper: pc.utf8_is_upper, str.islower: pc.utf8_is_lower}
    usual = {own: 2 * each(names).true_count > len(names) for own, each in cases.items()}
    return all(
        text == "NaN" or any(own(text) != mostly for own, mostly in usual.items())
        for text in spellings(names)
    )


def _one_entity(holders: Mask, others: list[Column]) -> bool:
    """Whether most of a value's holders also agree in most of the other varied columns."""
    agree = []
    for column in (column for column in others if len(column.values) >= VARIED):
        counts = column.take(np.flatnonzero(holders)).counts
        blank = pc.equal(pc.utf8_trim_whitespace(column.values[counts.argmax()]), "").as_py()
        agree.append(2 * counts.max() > holders.sum() and not blank)
    return 2 * sum(agree) > len(agree)
