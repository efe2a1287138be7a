"""Blocking keys. `surname` is the value itself; `surname:soundex` is a looser form of it."""

import dataclasses
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask, pair_keys, ranges
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.engine import on_threads
from linkage.errors import InputError, suggest


@dataclass(frozen=True)
class Key:
    """The labels of a field's distinct values. Records that share a label share a block."""

    field: str
    labels: Ints
    offsets: Ints | None = None  # Where each value's labels start, if a value can have many.
    whole: bool = False  # Whether each of many labels is a value, and not just a word of one.

    @cached_property
    def size(self) -> int:
        return int(self.labels.max(initial=0)) + 1

    def entries(self, records: Records) -> tuple[Ints, Ints]:
        """For a key with many labels: each record as often as it has labels, and those labels."""
        assert self.offsets is not None
        column = records.columns[self.field]
        counts = column.spread(np.diff(self.offsets), 0)
        owners = np.repeat(np.arange(len(records), dtype=np.int32), counts)
        return owners, self.labels[ranges(self.offsets[column.codes], counts)]

    def agree(self, a: Ints, b: Ints) -> Mask:
        """Whether pairs of values share a label. Of many words, only the rarer half counts."""
        known = np.flatnonzero(np.minimum(a, b) >= 0)
        agree = np.zeros(len(a), bool)
        if self.offsets is None:
            agree[known] = self.labels[a[known]] == self.labels[b[known]]
            return agree
        sides, uses = [], np.bincount(self.labels)
        for codes in (a[known], b[known]):
            counts = np.diff(self.offsets)[codes]
            labels = self.labels[ranges(self.offsets[codes], counts)]
            rare = self.whole | (uses[labels] <= np.median(uses[self.labels]))
            sides.append(pair_keys(np.repeat(known, counts), labels)[rare])
        agree[np.intersect1d(sides[0], sides[1]) >> 32] = True
        return agree


@dataclass
class Keys:
    """The keys of one set of records, each made once."""

    records: Records
    made: dict[str, Key] = dataclasses.field(default_factory=dict)

    def make(self, names: Iterable[str]) -> dict[str, Key]:
        names = list(dict.fromkeys(names))
        new = [name for name in names if name not in self.made]
        keys = on_threads(lambda name: make_key(self.records, name), new)
        self.made.update(zip(new, keys, strict=True))
        return {name: self.made[name] for name in names}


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
    "ending": _cut(-7),
    "soundex": _soundex,
    "first_word": lambda values: pc.replace_substring_regex(values, " .*", ""),
    "last_word": lambda values: pc.replace_substring_regex(values, ".* ", ""),
    "mailbox": lambda values: pc.replace_substring_regex(values, "@.*", ""),
    "year": _cut(0, -4),
    "month_day": _cut(-4),
    "area": lambda values: pc.replace_substring_regex(values, r"(\.\d\d)\d*", r"\1"),
}


def split_key(name: str, fields: Container[str]) -> tuple[str, str]:
    """The field and the form. A field's own name may have a colon in it."""
    return (name, "") if name in fields else name.partition(":")[::2]


def labels_of(column: Column, form: str) -> tuple[Column, Ints | None]:
    """The label of each distinct value, and where each value's labels start if it has many."""
    if form == "words":
        return column.words
    if form == "any":
        return column.items
    labels = FORMS[form](column.values) if form in FORMS else column.values
    return Column(labels, np.arange(len(labels), dtype=np.int32)), None


def make_key(records: Records, name: str) -> Key:
    field, form = split_key(name, records.columns)
    column = records.column(field)
    if form in ("", "words", "any", *FORMS):
        labels, offsets = labels_of(column, form)
        codes = (Column.stack([labels]) if form in FORMS else labels).codes
        return Key(field, codes, offsets, whole=form == "any")
    if form.startswith("window") and form[6:].isdecimal() and int(form[6:]) < 1000:
        return _neighbourhood(field, column, reach=int(form[6:]) // 2)
    if form.startswith("window"):
        raise InputError(f"In the key {name!r}, `window` needs a width under 1000, as in window5.")
    raise InputError(
        f"There is no key {name!r}. {suggest(form, [*FORMS, 'words', 'any', 'window5'])}"
    )


def _neighbourhood(field: str, column: Column, reach: int) -> Key:
    """Sorted neighbourhood: values at most `reach` places apart in sorted order share a label."""
    ranks = pc.rank(column.values).to_numpy().astype(np.int32)
    labels = ranks[:, None] + np.arange(reach + 1, dtype=np.int32)
    return Key(field, labels.ravel(), np.arange(len(ranks) + 1) * (reach + 1))
