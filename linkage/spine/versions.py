"""Versions of records. A record has one for each delivery that brought or corrected it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask, firsts, pair_keys
from linkage.clean.column import Column, content_hashes, without_blanks
from linkage.clean.records import Records
from linkage.job import Field
from linkage.spine.catalog import Step
from linkage.spine.database import LISTED, Store, as_list

SEPARATOR = "\x1f"  # Between the cleaned values of a version.
UNPLACED = 0  # The entity of a version that has yet to be matched.
BATCH, RUN = 200_000, 20  # Versions that are read at once: at most, and in a sample.


@dataclass(frozen=True)
class Versions:
    fields: tuple[str, ...]
    numbers: Ints
    records: Ints  # A record has the number of its first version.
    entities: Ints
    steps: Ints
    cleaned: pa.StringArray  # Each version's values, joined.

    @classmethod
    def where(cls, store: Store, condition: str, *parameters: Any) -> "Versions":
        query = f"select version, record, entity, step, cleaned from versions where {condition}"
        cursor, fields = store.connection.execute(query, parameters), tuple(store.catalog.fields)
        parts = [cls._of_rows(fields, cursor.fetchmany(BATCH))]
        while len(parts[-1]) == BATCH:
            parts.append(cls._of_rows(fields, cursor.fetchmany(BATCH)))
        return cls.join(parts)

    @classmethod
    def of_entities(cls, store: Store, entities: Ints) -> "Versions":
        """All that the entities are known by."""
        return cls.where(store, f"entity in {LISTED} and not withdrawn", as_list(entities))

    @classmethod
    def of_step(cls, store: Store, step: Step, most: int = -1) -> "Versions":
        condition = "version >= ? and version < ? order by version limit ?"
        return cls.where(store, condition, *step.versions, most)

    @classmethod
    def unplaced(cls, fields: Sequence[str], cleaned: pa.StringArray) -> "Versions":
        """For records that are not stored."""
        zeros = np.zeros(len(cleaned), np.int64)
        return cls(tuple(fields), zeros, zeros, zeros, zeros, cleaned)

    @classmethod
    def join(cls, parts: Sequence["Versions"]) -> "Versions":
        if len(parts) == 1:
            return parts[0]
        numbers, records, entities, steps = np.hstack([part._integers for part in parts])
        cleaned = pa.concat_arrays([part.cleaned for part in parts])
        return cls(parts[0].fields, numbers, records, entities, steps, cleaned)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Ints | Mask | slice) -> "Versions":
        at = np.arange(len(self))[at]
        numbers, records, entities, steps = (array[at] for array in self._integers)
        return Versions(self.fields, numbers, records, entities, steps, self.cleaned.take(at))

    @cached_property
    def columns(self) -> dict[str, Column]:
        # A version lacks the fields that the spine gained after it was stored.
        padded = pc.binary_join_element_wise(self.cleaned, SEPARATOR * len(self.fields), "")
        lists = pc.split_pattern(padded, SEPARATOR, max_splits=len(self.fields))
        values = without_blanks(lists.flatten())
        starts = np.arange(len(self)) * (len(self.fields) + 1)
        return {name: Column.of(values.take(starts + at)) for at, name in enumerate(self.fields)}

    @cached_property
    def contents(self) -> Ints:
        """A number that versions share if they are equal in every field."""
        return Column.of(self.cleaned).codes

    def distinct(self) -> "Versions":
        """Of an entity's equal versions, only the latest."""
        return self[self.distinct_within(self.entities)]

    def distinct_within(self, groups: Ints) -> Ints:
        """The position of the latest of each group's equal versions, by group."""
        keys = pair_keys(groups, self.contents)
        order = np.lexsort((-self.numbers, keys))
        return order[firsts(keys[order])]

    def latest(self) -> "Versions":
        """One version for each entity, shuffled by content."""
        order = np.lexsort((-self.numbers, self.entities))
        chosen = self[order[firsts(self.entities[order])]]
        return chosen[np.argsort(content_hashes([Column.of(chosen.cleaned)]), kind="stable")]

    def swapped(self, first: str, second: str) -> "Versions":
        """With two fields' values in each other's place."""
        columns = self.columns | {first: self.columns[second], second: self.columns[first]}
        return replace(self, cleaned=joined(columns, self.fields, len(self)))

    def as_records(self, fields: dict[str, Field]) -> Records:
        columns = {name: self.columns[name] for name in fields}
        return Records(fields, columns, np.array([0, len(self)]), np.arange(len(self)))

    def batches(self, size: int) -> Iterator[tuple[int, "Versions"]]:
        """Each with the position of its first version."""
        if len(self) <= size:
            yield 0, self
        else:
            yield from ((at, self[at : at + size]) for at in range(0, len(self), size))

    @property
    def _integers(self) -> tuple[Ints, ...]:
        return self.numbers, self.records, self.entities, self.steps

    @classmethod
    def _of_rows(cls, fields: tuple[str, ...], rows: list[Any]) -> "Versions":
        *integers, cleaned = zip(*rows, strict=True) if rows else [()] * 5
        numbers, records, entities, steps = np.array(integers, np.int64)
        return cls(fields, numbers, records, entities, steps, pa.array(cleaned, pa.string()))


def joined(columns: dict[str, Column], fields: Sequence[str], count: int) -> pa.StringArray:
    """The stored form of cleaned values. A field that has no column is blank."""
    texts = (columns[name].texts() if name in columns else "" for name in fields)
    return pc.binary_join_element_wise(*texts, pa.repeat(SEPARATOR, count), null_handling="replace")


def random_sample(store: Store, size: int) -> Versions:
    """About so many placed versions, or all if there are no more. It is the same each time."""
    last = store.value("select version from versions where +entity order by version desc") or 0
    random = np.random.default_rng(store.catalog.job.seed)
    if last <= size:
        return Versions.where(store, "entity and not withdrawn")
    # Deliveries are stored shuffled, so neighbours are strangers, and are quick to read together.
    # A draw that falls where records were removed takes the next versions.
    starts = random.choice(last // RUN, size // RUN, replace=False) * RUN + 1
    query = f"""entity and not withdrawn and version in (
        select version from json_each(?) cross join versions
        on version in (select version from versions where version >= value limit {RUN})
    )"""
    return Versions.where(store, query, as_list(np.sort(starts)))
