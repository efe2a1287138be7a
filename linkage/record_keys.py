"""Record keys: the way between the user's sources and ids, and our integers."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.errors import InputError
from linkage.mode import Mode
from linkage.read import (
    Layout,
    Source,
    find_column,
    find_id,
    find_ids,
    read_pairs,
    read_table,
    table_digest,
)
from linkage.read.formulas import from_spreadsheet

PAIR_COLUMNS = ("source_a", "id_a", "source_b", "id_b")


@dataclass(frozen=True)
class Fingerprints:
    """A hash of each record's content, which shows whether an id still names the same record."""

    hashes: Ints  # By row.
    columns: tuple[tuple[str, ...], ...]  # Those that were hashed, for each input.


@dataclass(frozen=True)
class RecordKeys:
    """Each record's source, id and fingerprint.

    A *row* is a position among the inputs laid end to end. A *record* is our shuffled number.
    Neither means anything outside one run.
    """

    names: tuple[str, ...]
    starts: Ints  # The first row of each input, and the end of the last.
    ids: pa.StringArray  # By row.
    rows: Ints  # By record.
    files: Sequence[dict[str, Any]] = ()  # Each input, as run.json describes it.
    fingerprints: Fingerprints | None = None
    typed_ids: Sequence[Any] = ()  # For each input, a pandas Series if its ids are not text.
    within: bool = False  # Whether, among several inputs, two records of one may be a pair.

    @classmethod
    def of(cls, files: Sequence[dict[str, Any]], ids: pa.StringArray, rows: Ints) -> "RecordKeys":
        starts = np.cumsum([0, *(file["records"] for file in files)])
        return cls(tuple(file["name"] for file in files), starts, ids, rows, files)

    @classmethod
    def anonymous(cls, *sizes: int) -> "RecordKeys":
        """For records that are known only by their numbers."""
        files = [{"name": str(file), "records": size} for file, size in enumerate(sizes)]
        return cls.of(
            files, pa.nulls(sum(sizes), pa.string()), np.arange(sum(sizes), dtype=np.int32)
        )

    @property
    def digest(self) -> str:
        return digest_of(self.files)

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

    @property
    def by_size(self) -> Ints:
        """The inputs in the order of their records."""
        return np.argsort(np.diff(self.starts), kind="stable")

    def ids_of(self, file: int) -> pa.StringArray:
        return self.ids[self.starts[file] : self.starts[file + 1]]

    def fingerprints_of(self, file: int) -> Ints:
        assert self.fingerprints
        return self.fingerprints.hashes[self.starts[file] : self.starts[file + 1]]

    def file_of(self, row: int) -> int:
        return int(np.searchsorted(self.starts, row, "right")) - 1

    def name_of(self, row: int) -> tuple[str, str]:
        """Its source and id."""
        return self.names[self.file_of(row)], self.ids[row].as_py()

    def sources(self, rows: Ints) -> pa.DictionaryArray:
        file = np.repeat(np.arange(len(self.names), dtype=np.int16), np.diff(self.starts))
        return pa.DictionaryArray.from_arrays(file[rows], self.names)

    def slots(self, rows_a: Ints, rows_b: Ints, mode: Mode) -> Ints:
        """The two slots that each pair fills. Pairs that share one are rivals."""
        rows = np.array([rows_a, rows_b])
        return mode.slots(
            rows, np.searchsorted(self.starts, rows[::-1], "right") - 1, len(self.ids)
        )

    def name_pairs(self, rows_a: Ints, rows_b: Ints) -> dict[str, pa.Array]:
        """The PAIR_COLUMNS of pairs of rows."""
        columns = {}
        for side, rows in (("a", rows_a), ("b", rows_b)):
            columns[f"source_{side}"] = self.sources(rows).cast(pa.string())
            columns[f"id_{side}"] = self.ids.take(rows)
        return columns

    def locate_pairs(self, table: pa.Table) -> tuple[Ints, Ints]:
        """The inverse of `name_pairs`, lower row first. That is -1 if there is no such pair."""
        rows, files = np.full((2, len(table)), -1), np.full((2, len(table)), -1)
        for side, letter in enumerate("ab"):
            for file, name in enumerate(self.names):
                named = pc.equal(table[f"source_{letter}"], name).fill_null(False)
                if len(at := np.flatnonzero(named.to_numpy())):
                    found = pc.index_in(table[f"id_{letter}"].take(at), self.ids_of(file))
                    rows[side, at] = pc.add(found, int(self.starts[file])).fill_null(-1).to_numpy()
                    files[side, at] = file
        apart = rows[0] != rows[1] if self.within or len(self.names) == 1 else files[0] != files[1]
        return np.where(apart, rows.min(axis=0), -1), rows.max(axis=0)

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
        found = [(file, find_id(text, self.ids_of(file))) for file in files]
        rows = [int(self.starts[file] + at) for file, at in found if at >= 0]
        if len(rows) > 1:
            raise InputError(f"Several files have the id {text!r}. Write it as source:{text}.")
        if not rows:
            raise InputError(
                f"No record of {', '.join(self.names[f] for f in files)} has the id {text!r}."
            )
        return rows[0]

    def read_pairs(self, source: Source) -> tuple[Ints, Ints, Ints]:
        """The two rows and the class of each pair in a labels or truth file."""
        if len(self.names) == 2:
            a, b, classes = read_pairs(source, self.ids_of(0), self.ids_of(1))
            return a, b + self.starts[1], classes
        ids = self.ids
        if len(self.names) > 2:
            source, ids = self._qualified(read_table(source))
        return read_pairs(source, ids, ids)

    def read_scores(self, source: Source) -> tuple[Ints, Ints, Floats]:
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
            self.starts[file] + find_ids(ids, self.ids_of(file)).to_numpy()
            for file, ids in ((0, a), (len(self.names) - 1, b))
        ]
        listed = ~np.isnan(rows[0] + rows[1])  # A network may have nodes that are not records.
        return (
            self.records[rows[0][listed].astype(int)],
            self.records[rows[1][listed].astype(int)],
            scores[listed],
        )

    def require_one_to_one(self, a: Ints, b: Ints, mode: Mode | None = None) -> None:
        """Refuse matches, by row, that give a record two partners in a file without repeats."""
        mode = mode or Mode((False,) * len(self.names))
        slots, counts = np.unique(self.slots(a, b, mode), return_counts=True)
        if len(twice := slots[counts > 1] // len(self.names)):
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
            names = (from_spreadsheet(table[column]) for column in (source, id))
            joined = pc.binary_join_element_wise(*names, ":")
            table = table.set_column(table.column_names.index(id), id, joined)
        sources = self.sources(np.arange(len(self.ids))).cast(pa.string())
        return table, pc.binary_join_element_wise(sources, self.ids, ":")


def file_identity(sha256: str, id_column: str, layout: Layout, ids: pa.StringArray) -> str:
    """It is the same for two inputs only if each id names the same record in both.

    A file's hash does not show which sheet was read, and a frame's leaves out an unnamed index.
    """
    numbering = "" if id_column else table_digest(pa.table({"id": ids}))
    described = [sha256, id_column, layout.sheet, layout.header_row, layout.fixed_width, numbering]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def digest_of(files: Sequence[dict[str, Any]]) -> str:
    """It is the same for two runs whose sources and ids name the same records."""
    described = [[file["name"], file["identity"]] for file in files]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()
