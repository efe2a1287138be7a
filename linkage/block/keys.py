"""Blocking keys. `surname` is the value itself; `surname:soundex` is a looser form of it."""

from collections.abc import Callable
from dataclasses import dataclass

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, ranges
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.errors import InputError, suggest


@dataclass(frozen=True)
class Key:
    """The labels of a field's distinct values. Records that share a label share a block."""

    field: str
    labels: Ints
    offsets: Ints | None = None  # Where each value's labels start, if a value can have many.

    @property
    def size(self) -> int:
        return int(self.labels.max(initial=0)) + 1

    def entries(self, records: Records) -> tuple[Ints | None, Ints]:
        """Each record's label, -1 for none; or for many, the records and their labels."""
        column = records.columns[self.field]
        if self.offsets is None:
            return None, column.spread(self.labels, -1)
        counts = column.spread(np.diff(self.offsets), 0)
        owners = np.repeat(np.arange(len(records), dtype=np.int32), counts)
        return owners, self.labels[ranges(self.offsets[column.codes], counts)]


def _cut(start: int, stop: int | None = None) -> Callable[[pa.Array], pa.Array]:
    return lambda values: pc.utf8_slice_codeunits(values, start, stop)


def _soundex(values: pa.Array) -> pa.Array:
    # Soundex knows only English letters; other names keep their own spelling.
    codes = (jellyfish.soundex(v) if v.isascii() else v for v in values.to_pylist())
    return pa.array(codes, pa.string())


FORMS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "initial": _cut(0, 1),
    "prefix": _cut(0, 3),
    "suffix": _cut(-3),
    "soundex": _soundex,
    "first_word": lambda values: pc.replace_substring_regex(values, " .*", ""),
    "last_word": lambda values: pc.replace_substring_regex(values, ".* ", ""),
    "year": _cut(0, -4),
    "month_day": _cut(-4),
    "area": lambda values: pc.replace_substring_regex(values, r"(\.\d\d)\d*", r"\1"),
}


def make_key(records: Records, name: str) -> Key:
    field, _, form = (name, "", "") if name in records.columns else name.partition(":")
    column = records.column(field)
    if not form:
        return Key(field, np.arange(len(column.values), dtype=np.int32))
    if form in FORMS:
        every_value = Column(FORMS[form](column.values), np.arange(len(column.values)))
        return Key(field, Column.stack([every_value]).codes)
    if form == "words":
        return Key(field, column.words[0].codes, column.words[1])
    if form.startswith("window") and form[6:].isdigit():
        return _neighbourhood(field, column, reach=int(form[6:]) // 2)
    raise InputError(f"There is no key {name!r}. {suggest(form, [*FORMS, 'words', 'window5'])}")


def _neighbourhood(field: str, column: Column, reach: int) -> Key:
    """Sorted neighbourhood: values at most `reach` places apart in sorted order share a label."""
    ranks = pc.rank(column.values).to_numpy().astype(np.int32)
    labels = ranks[:, None] + np.arange(reach + 1, dtype=np.int32)
    return Key(field, labels.ravel(), np.arange(len(ranks) + 1) * (reach + 1))
