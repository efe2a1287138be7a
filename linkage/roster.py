"""Who the records are: the way between the user's ids and our integers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, pair_keys
from linkage.errors import InputError
from linkage.read import find_column, read_pairs, read_table


@dataclass(frozen=True)
class Roster:
    """A *row* is a position among the inputs laid end to end. A *record* is our shuffled number."""

    names: tuple[str, ...]
    starts: Ints  # The first row of each input, and the end of the last.
    ids: pa.StringArray  # By row.
    rows: Ints  # By record.

    @cached_property
    def records(self) -> Ints:
        """By row."""
        records = np.empty_like(self.rows)
        records[self.rows] = np.arange(len(records), dtype=records.dtype)
        return records

    @property
    def bounds(self) -> Ints:
        """Where each file's records start, smallest file first."""
        return np.append(0, np.cumsum(np.sort(np.diff(self.starts))))

    def ids_of(self, file: int) -> pa.StringArray:
        return self.ids[self.starts[file] : self.starts[file + 1]]

    def sources(self, rows: Ints) -> pa.DictionaryArray:
        file = np.repeat(np.arange(len(self.names), dtype=np.int16), np.diff(self.starts))
        return pa.DictionaryArray.from_arrays(file[rows], self.names)

    def pair_rows(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """The rows of pairs of records, the earlier input first."""
        a, b = self.rows[left], self.rows[right]
        return np.minimum(a, b), np.maximum(a, b)

    def row_of(self, id: object, side: int) -> int:
        """Find an id in the first or last file. Among three or more, it may be `source:id`."""
        text, files = str(id), list(range(len(self.names)))
        if len(files) < 3:
            files = [files[-side]]
        elif (name := text.partition(":")[0]) in self.names and ":" in text:
            text, files = text[len(name) + 1 :], [self.names.index(name)]
        places = [(file, pc.index(self.ids_of(file), text).as_py()) for file in files]
        rows = [int(self.starts[file] + at) for file, at in places if at >= 0]
        if len(rows) > 1:
            raise InputError(f"Several files have the id {text!r}. Write it as source:{text}.")
        if not rows:
            raise InputError(
                f"No record of {', '.join(self.names[f] for f in files)} has the id {text!r}."
            )
        return rows[0]

    def read_pairs(self, source: Any) -> tuple[Ints, Ints, Ints]:
        """The two rows and the class of each pair in a labels or truth file."""
        if len(self.names) == 2:
            a, b, classes = read_pairs(source, self.ids_of(0), self.ids_of(1))
            return a, b + self.starts[1], classes
        ids = self.ids
        if len(self.names) > 2:
            source, ids = self._qualified(read_table(source))
        return read_pairs(source, ids, ids)

    def read_scores(self, source: Any) -> tuple[Ints, Ints, Floats]:
        """The two records and the score of each pair in a table of `id_a,id_b,score`."""
        table = read_table(source)
        a, b, score = (table[find_column(table, name)] for name in ("id_a", "id_b", "score"))
        try:
            scores = score.cast(pa.float64()).fill_null(np.nan).to_numpy()
        except pa.ArrowInvalid:
            scores = np.array([-1.0])
        if len(self.names) > 2 or (scores < 0).any() or (scores > 1).any():
            raise InputError("A criterion needs one or two files, and scores from 0 to 1.")
        rows = [
            self.starts[file] + pc.index_in(ids, self.ids_of(file)).to_numpy()
            for file, ids in ((0, a), (len(self.names) - 1, b))
        ]
        listed = ~np.isnan(rows[0] + rows[1])  # A network may have nodes that are not records.
        return (
            self.records[rows[0][listed].astype(int)],
            self.records[rows[1][listed].astype(int)],
            scores[listed],
        )

    def require_one_to_one(self, a: Ints, b: Ints) -> None:
        """Refuse matches, given by row, in which a record has two partners in one file."""
        rows, partners = np.append(a, b), np.append(b, a)
        files = self.sources(partners).indices.to_numpy()
        places, counts = np.unique(pair_keys(rows, files), return_counts=True)
        if len(twice := places[counts > 1] >> 32):
            raise InputError(
                f"{len(twice):,} records are each matched to two records of one file, first the "
                f"ids {self.ids.take(twice[:5]).to_pylist()}. Keep one for each, or allow many."
            )

    def _qualified(self, table: pa.Table) -> tuple[pa.Table, pa.StringArray]:
        """Ids alone will do if no two files share one."""
        if "source_a" not in map(str.lower, table.column_names):
            if len(pc.unique(self.ids)) < len(self.ids):
                raise InputError(
                    "The files share ids, so pairs need source_a and source_b columns."
                )
            return table, self.ids
        for side in "ab":
            source, id = (find_column(table, f"{name}_{side}") for name in ("source", "id"))
            joined = pc.binary_join_element_wise(table[source], table[id], ":")
            table = table.set_column(table.column_names.index(id), id, joined)
        sources = self.sources(np.arange(len(self.ids))).cast(pa.string())
        return table, pc.binary_join_element_wise(sources, self.ids, ":")
