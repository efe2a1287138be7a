"""All the files' records, encoded, in an order that owes nothing to their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import Column, content_hashes
from linkage.clean.sources import Source
from linkage.engine import on_threads
from linkage.errors import InputError, suggest
from linkage.fields import Category, FieldType
from linkage.job import Field, Job
from linkage.mode import Mode


@dataclass(frozen=True)
class Anchors:
    """The fields that identify an entity: a given name and birth date; a title and its authors."""

    own: tuple[str, ...] = ()  # A match is alike in all of these, and related entities are not.
    family: tuple[str, ...] = ()  # A surname: matches keep it, but relatives have it too.
    people: bool = False

    def among(self, compared: Sequence[str]) -> "Anchors":
        """The user's own features may leave fields out."""
        own, family = (tuple(n for n in some if n in compared) for some in (self.own, self.family))
        return Anchors(own, family, self.people)


@dataclass(frozen=True)
class Records:
    """Files lie end to end, smallest first, each shuffled by its records' content.

    So any first few records are a fair sample, and a pair is two integers with left < right.
    """

    fields: dict[str, Field]
    columns: dict[str, Column]
    bounds: Ints  # Where each file starts, and where the last ends.
    rows: Ints  # Each record's position among the inputs, laid end to end as given.
    inputs: Ints | None = None  # Which input each file is, unless they are in order.
    anchors: Anchors = Anchors()
    whole: Ints | None = None  # The bounds before exact copies were left out, if any were.
    unread: int = 0  # More records of the last file, which are known to be like no other file's.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def within(self) -> bool:
        """Whether records of one file are paired."""
        return len(self.bounds) == 2

    @property
    def lefts(self) -> int:
        """How many records can be on the left of a pair."""
        return len(self) if self.within else int(self.bounds[-2])

    @property
    def population(self) -> Ints:
        """The bounds with the unread records, for the odds that a random pair is a link."""
        return np.append(self.bounds[:-1], self.bounds[-1] + self.unread)

    def column(self, field: str) -> Column:
        if field not in self.columns:
            raise InputError(f"The job has no field {field!r}. {suggest(field, self.columns)}")
        return self.columns[field]

    @property
    def types(self) -> dict[str, FieldType]:
        return {name: field.type for name, field in self.fields.items()}

    def mode(self, job: Job) -> Mode:
        """In the order of the files here."""
        mode = Mode.of(job, len(self.bounds) - 1)
        return mode if self.inputs is None else mode.ordered(self.inputs)

    def take(self, records: Ints) -> "Records":
        """Keep some records, given in rising order."""
        columns = {name: column.take(records) for name, column in self.columns.items()}
        bounds = np.searchsorted(records, self.bounds)
        return replace(self, columns=columns, bounds=bounds, rows=self.rows[records])

    def file_of(self, records: Ints) -> Ints:
        return np.searchsorted(self.bounds, records, "right") - 1

    def first_partner(self, records: Ints) -> Ints:
        """A record may pair with this one and with all that follow."""
        return records + 1 if self.within else self.bounds[self.file_of(records) + 1]


def pair_count(bounds: Ints, stop: int | None = None) -> int:
    """How many pairs there are, or how many have their left record before `stop`."""
    total = int(bounds[-1])
    stop = total if stop is None else stop
    if len(bounds) == 2:
        return stop * total - stop * (stop + 1) // 2
    return int(np.diff(np.minimum(bounds, stop)) @ (total - bounds[1:]))


def encode(
    sources: list[Source],
    fields: dict[str, Field],
    cleaned: dict[str, Column],
    notes: list[str],
    needed: Sequence[str],
) -> Records:
    """`cleaned` has the files end to end, as they were given."""
    columns = {}
    for name, column in cleaned.items():
        varied = len(column.values) > 1 or (len(column.values) == 1 and len(column.codes) < 10)
        if varied or name in needed:
            columns[name] = column
        else:
            notes.append(f"Field {name} is empty or constant, so it has no weight.")

    sizes = np.array([len(source.ids) for source in sources])
    starts, order = np.cumsum(sizes) - sizes, np.argsort(sizes, kind="stable")
    if not columns:  # Later stages need no case of their own for files with nothing in them.
        fields = {"nothing": Field(columns=[], kind=Category.name)}
        columns = {"nothing": Column(pa.array([], pa.string()), np.full(sizes.sum(), -1, np.int32))}
    hashes = content_hashes(list(columns.values()), placed=True)
    shuffles = on_threads(
        lambda n: starts[n] + _order(hashes[starts[n] :][: sizes[n]], sources[n].ids), order
    )
    rows = np.concatenate(list(shuffles)).astype(np.int32)
    shuffled = on_threads(lambda column: column.shuffled(rows), columns.values())
    return Records(
        fields={name: fields[name] for name in columns},
        columns=dict(zip(columns, shuffled, strict=True)),
        bounds=np.append(0, np.cumsum(sizes[order])),
        rows=rows,
        inputs=order,
    )


def _order(hashes: Ints, ids: pa.StringArray) -> Ints:
    """By hash. Equal records are interchangeable, and go by id so that rows play no part."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    later = np.flatnonzero(ordered[1:] == ordered[:-1])
    tied = np.union1d(later, later + 1)
    order[tied] = order[tied][
        np.lexsort((pc.rank(ids.take(order[tied])).to_numpy(), ordered[tied]))
    ]
    return order
