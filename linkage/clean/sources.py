"""The input files, with their ids set apart from the evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import Column, content_hashes
from linkage.clean.header import require_header
from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.fields.parts import Part
from linkage.job import Job
from linkage.read import (
    Layout,
    address_of,
    find_column,
    find_id_column,
    header_was_guessed,
    read_from,
    read_ids,
    read_table,
    reading_notes,
    source_digest,
    source_name,
)
from linkage.read.files import File
from linkage.read.places import short_name


@dataclass(frozen=True)
class Source:
    name: str
    path: str | None
    sha256: str
    id_column: str  # Empty if the rows are numbered.
    ids: pa.StringArray
    columns: dict[str, Column]
    layout: Layout
    notes: list[str]

    def header(self, name: str) -> str:
        """The header that the user means by `name`."""
        try:
            return find_column(pa.table({header: [] for header in self.columns}), name)
        except InputError as error:
            raise InputError(f"In {self.name}: {error}") from None

    def texts_of(self, part: Part, rows: Ints) -> pa.StringArray:
        """The part's value or a blank in these rows, as it is written."""
        pieces = (self.columns[header].take(rows).texts().fill_null("") for header in part.headers)
        texts = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*pieces, " "))
        return (
            part.type.extract(texts, part.layout.form) if part.piece and part.layout.form else texts
        )

    def fingerprints(self, headers: Sequence[str]) -> Ints | None:
        """A hash of each record's values in these columns, if the file has them all.

        Letter case and the order of columns play no part. Stored verdicts rely on these hashes.
        """
        own = {header.casefold(): column for header, column in self.columns.items()}
        wanted = {header.casefold() for header in headers}
        if not wanted or not wanted <= own.keys():
            return None
        if wanted == own.keys():
            return self._fingerprints_of_all
        return _folded_hashes([own[header] for header in wanted])

    @cached_property
    def _fingerprints_of_all(self) -> Ints:
        return _folded_hashes([*self.columns.values()])

    @cached_property
    def sample(self) -> dict[str, pa.StringArray]:
        """Up to 1,000 records, chosen by content so that row order and case cannot matter."""
        rows = np.arange(len(self.ids))
        if len(rows) > 1000 and self.columns:
            hashes = self._fingerprints_of_all
            rows = np.flatnonzero(hashes <= np.partition(hashes, 1000)[1000])
            rows = rows[np.argsort(hashes[rows])[:1000]]
        texts = {header: column.take(rows).texts() for header, column in self.columns.items()}
        return {header: pc.utf8_trim_whitespace(t).fill_null("") for header, t in texts.items()}


def read_sources(inputs: Sequence[Any], job: Job) -> list[Source]:
    """Read paths, frames or Arrow tables."""
    for setting, given in (("id", job.id), ("files", job.files)):
        if isinstance(given, list) and len(given) not in (0, 1, len(inputs)):
            raise InputError(f"The job has {len(given)} `{setting}` for {len(inputs)} files.")
    names = source_names(inputs, job)
    return list(
        on_threads(
            lambda n: _read(inputs[n], names[n], job, n), range(len(inputs)), _load_libraries
        )
    )


def _folded_hashes(columns: list[Column]) -> Ints:
    return content_hashes([Column(pc.utf8_lower(c.values), c.codes) for c in columns])


def _load_libraries() -> None:
    """Reading leaves the interpreter idle, and later stages would wait half a second for these."""
    for library in ("numba.np.arraymath", "scipy.optimize", "pulp"):
        import_module(library)
    _ = Column.of(pa.array([""])).hashes


def source_names(inputs: Sequence[Any], job: Job | None = None) -> list[str]:
    """The names of the files or tables if those differ; otherwise a, b, c and so on."""
    stems = [
        short_name(data, job.layout(n).table if job else None) for n, data in enumerate(inputs)
    ]
    if all(stems) and max(Counter(stems).values()) == 1:
        return stems
    return [chr(ord("a") + n) if n < 26 else f"file{n + 1}" for n in range(len(inputs))]


def _read(data: Any, name: str, job: Job, file: int) -> Source:
    named = job.id if isinstance(job.id, list) else [job.id]
    wanted = named[min(file, len(named) - 1)] if named else None
    layout = job.layout(file)
    table = read_table(data, layout, id_column=wanted)
    path, sha256 = read_from(table), source_digest(data, table)
    stored = isinstance(data, File) or address_of(data) is not None
    if header_was_guessed(table) and not _names_any(job, table.column_names):
        require_header(table, source_name(data))
    if wanted is None:
        wanted = find_id_column(table, None)
    index = data.index if hasattr(data, "iloc") else None
    if not wanted and index is not None and index.nlevels == 1 and index.is_unique:
        # A pandas user knows a record by its index.
        ids = read_ids(read_table(index.to_frame(index=False, name="id")), "id", source_name(data))
        table = table.drop_columns([h for h in table.column_names if h == str(index.name)])
    else:
        ids = read_ids(table, wanted or None, source_name(data) if stored else f"Frame {name}")
    id_column = find_column(table, wanted) if wanted else ""
    columns = {h: Column.of(table[h]) for h in table.column_names if h != id_column}
    return Source(name, path, sha256, id_column, ids, columns, layout, reading_notes(table))


def _names_any(job: Job, headers: Sequence[str]) -> bool:
    """Whether the job compares one of these columns, and so vouches for the header."""
    named = [entry for field in job.fields.values() for entry in field.columns]
    columns = chain.from_iterable([entry] if isinstance(entry, str) else entry for entry in named)
    return not {*map(str.casefold, headers)}.isdisjoint(map(str.casefold, columns))
