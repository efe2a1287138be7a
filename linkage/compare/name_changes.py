"""Who may change surname. Where women do and men seldom, a changed one costs a man far more."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.compare.vectors import Compare, Vectors, outcomes

FIELD = "may change surname"
CHANGED = 0.7  # Under this similarity, a surname is another one and not a misspelling.
LEAST_Z, MOST_VALUES = 2.5, 10


@dataclass(frozen=True)
class NameChanges:
    surname: str
    category: str
    value: int  # A hash of the category's value whose holders change surname.

    @classmethod
    def find(
        cls, records: Records, surname: str, left: Ints, right: Ints, similarity: Floats
    ) -> "NameChanges | None":
        """The value whose holders change most, from likely links and their surnames' similarity."""
        changed, best, found = similarity < CHANGED, float(LEAST_Z), None
        for name, column in records.columns.items():
            if not records.types[name].categorical or len(column.values) > MOST_VALUES:
                continue
            codes = np.where(column.codes[left] == column.codes[right], column.codes[left], -1)
            links, changes = (
                np.bincount(codes[at & (codes >= 0)], minlength=len(column.values))
                for at in (~np.isnan(similarity), changed)
            )
            # A binomial z-score for each value's share of the changes.
            share = (links + 1) / (links.sum() + 2)
            z = (changes - share * changes.sum()) / np.sqrt(
                (changes.sum() + 1) * share * (1 - share)
            )
            if z.max(initial=0) > best:
                best, found = z.max(), cls(surname, name, int(column.hashes[z.argmax()]))
        return found

    def added(self, column: Column, left: Ints, right: Ints, vectors: Vectors) -> Vectors:
        """With one more field, known where the surname differs: whether such people change it.

        `column` is the category's.
        """
        field = np.full(len(left), np.nan, np.float32)
        # In files that code the category otherwise, nobody is known to be such a person.
        if len(theirs := np.flatnonzero(column.hashes == np.uint64(self.value))):
            at = np.flatnonzero(vectors.similarities([self.surname])[0] < CHANGED)
            a, b = column.codes[left[at]], column.codes[right[at]]
            known = (np.maximum(a, b) >= 0) & ((a == b) | (np.minimum(a, b) < 0))
            field[at[known]] = np.maximum(a, b)[known] == theirs[0]
        return vectors.with_field(FIELD, outcomes(field))

    def extending(self, compare: Compare, records: Records) -> Compare:
        column = records.columns[self.category]
        return lambda left, right: self.added(column, left, right, compare(left, right))
