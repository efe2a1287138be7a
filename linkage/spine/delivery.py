"""Add one delivery: read it, store what is new in it, and match that."""

import json
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import Column, content_hashes
from linkage.clean.sources import Source, read_sources
from linkage.errors import InputError
from linkage.job import Job
from linkage.read import source_name
from linkage.read.frames import is_pandas
from linkage.record_keys import file_identity
from linkage.search.queries import read_with_any_id
from linkage.spine import first, index, pairing
from linkage.spine.catalog import SourceEntry, Step
from linkage.spine.cleaning import clean, without_stock_values
from linkage.spine.database import Store
from linkage.spine.placing import place_delivery
from linkage.spine.versions import BATCH, UNPLACED, joined

MOST_RECORDS, MOST_BYTES = 20_000_000, 1.5e9
# The settings of a job that concern one source. The others are those of the whole spine.
OF_SOURCE = {"id", "files", "fields", "infer_fields", "ignore", "placeholders", "many"}
UNUSED: dict[str, Any] = {"method": "electre", "match_keys": [], "clerical_budget": None}

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Delivery:
    name: str  # Of its source.
    job: Job
    records: Source

    @classmethod
    def read(cls, data: Any, name: str, job: Job, id_columns: list[str]) -> "Delivery":
        """Unless the job names the id, a column that was one in an earlier delivery is one here."""
        if job.id is None:
            records = read_with_any_id(data, job, id_columns)
        else:
            (records,) = read_sources([data], job)
        if is_pandas(data) and not records.id_column and _names_records(data.index):
            records = replace(records, id_column=str(data.index.name or "index"))
        if len(records.ids) == 0:
            raise InputError(f"{source_name(data)} has no records.")
        size = sum(
            c.counts @ pc.binary_length(c.values).to_numpy() for c in records.columns.values()
        )
        if len(records.ids) > MOST_RECORDS or size > MOST_BYTES:
            raise InputError(
                f"A delivery may have {MOST_RECORDS:,} records and {MOST_BYTES / 1e9} GB of text. "
                f"Add {source_name(data)} in parts, under one source."
            )
        return cls(name, job, records)

    @property
    def identity(self) -> str:
        records = self.records
        # A frame's hash leaves out its index, so where no file is behind it the ids count too.
        column = records.id_column if records.path else ""
        return file_identity(records.sha256, column, records.layout, records.ids)

    def already_in(self, store: Store) -> Step | None:
        """The step that added this file to this source, unless that has lost records since."""
        own = self.name, self.identity, self.records.layout
        return next((s for s in store.deliveries if (s.source, s.identity, s.layout) == own), None)

    def add(self, store: Store, step: Step) -> None:
        records, catalog = self.records, store.catalog
        step.source, step.file = self.name, Path(records.path or "").name
        step.identity = self.identity
        step.id_column, step.layout = records.id_column, records.layout
        step.records, step.many, step.notes = len(records.ids), self.job.many, [*records.notes]
        if starting := index.entity_count(store) == 0:
            first.forget_fields(store)
        self._take_settings(store, step)
        found = pairing.pair(store, records, self.name, self.job)
        step.map = pairing.adopt(store, found)
        step.notes += found.notes
        columns = catalog.maps[step.map]
        cleaned = clean(records, columns, self.job, step.notes)
        cleaned = cleaned if starting else without_stock_values(store, cleaned)
        step.missing = {n: float(np.mean(cleaned[n].codes < 0)) for n in columns.compared}
        self._store(store, step, joined(cleaned, [*catalog.fields], len(records.ids)))
        if found.gained:
            index.rebuild(store)
        place_delivery(store, step)

    def _take_settings(self, store: Store, step: Step) -> None:
        catalog = store.catalog
        own = Job.load(self.job.model_dump(include=OF_SOURCE))
        shared = shared_settings(self.job)
        if not catalog.fields:
            catalog.job = shared
        elif other := [
            name
            for name, value in shared
            if value not in (getattr(Job(), name), getattr(catalog.job, name))
        ]:
            step.notes.append(f"The spine keeps its own {', '.join(other)} until a refit.")
        if (number := catalog.source_number(self.name)) is None:
            catalog.sources.append(SourceEntry(name=self.name, job=own))
        else:
            catalog.sources[number].job = own

    def _store(self, store: Store, step: Step, cleaned: pa.StringArray) -> None:
        """In an order that owes nothing to the rows, and which new entities' ids then follow."""
        catalog, source = store.catalog, store.catalog.source_number(self.name) or 0
        ids, entry = self.records.ids, catalog.sources[source]
        known = store.value("select 1 from versions where source = ?", source)
        if known and bool(entry.numbered) == bool(self.records.id_column):
            had, has = ("no", "an") if entry.numbered else ("an", "no")
            raise InputError(
                f"The source {self.name} had {had} id column, and this file has {has} id column. "
                "Name the column of ids, or give the file a source of its own."
            )
        if self.records.id_column:
            entry.numbered = 0
        else:  # Row numbers name no record of an earlier file.
            ids = pa.array(np.arange(len(ids)) + entry.numbered + 1).cast(pa.string())
            if entry.numbered:
                step.notes.append("The file has no ids, so every record of it counts as new.")
            entry.numbered += len(ids)
        headers = [self.records.header(header) for header in catalog.maps[step.map].headers]
        order = np.lexsort([content_hashes([Column.of(texts)]) for texts in (ids, cleaned)])
        start = catalog.last_version + 1
        for at in range(0, len(order), BATCH):
            rows = order[at : at + BATCH]
            texts = (self.records.columns[h].take(rows).texts().to_pylist() for h in headers)
            written = [*map(as_json, zip(*texts, strict=True))]
            own = ids.take(rows).to_pylist()
            records: Ints = np.zeros(len(rows), np.int64)
            if known:
                records = _earlier_records(store, source, own, headers, written)
            new = np.flatnonzero(records >= 0)
            numbers = catalog.last_version + 1 + np.arange(len(new))
            store.for_each(
                "insert into versions values (?, ?, ?, ?, ?, ?, 0, ?, ?)",
                *(numbers, np.where(records[new], records[new], numbers), repeat(UNPLACED)),
                *(repeat(step.number), repeat(source), map(own.__getitem__, new)),
                *(cleaned.take(rows[new]).to_pylist(), map(written.__getitem__, new)),
            )
            catalog.last_version += len(new)
            step.unchanged += len(rows) - len(new)
            step.corrected += int(np.sum(records > 0))
        step.versions = start, catalog.last_version + 1


def _names_records(index: Any) -> bool:
    """Bare integers only number a frame's rows, and would name others in the next frame."""
    return index.nlevels == 1 and index.is_unique and bool(index.name or index.dtype.kind != "i")


def shared_settings(job: Job) -> Job:
    for setting, default in UNUSED.items():
        if getattr(job, setting) != default:
            raise InputError(f"A spine cannot use the job's `{setting}`. Leave it out.")
    return Job.load(job.model_dump(exclude={*OF_SOURCE, "repeats"}))


def _earlier_records(
    store: Store, source: int, ids: list[str], headers: list[str], written: list[str]
) -> Ints:
    """For each id, the record that it corrects; or 0 if it is new, and -1 if it is unchanged."""
    rows = store.rows(
        "select key, record, step, written, max(version) from json_each(?) "
        "cross join versions on source = ? and versions.id = value group by key",
        *(json.dumps(ids), source),
    )
    folded, maps = [*map(str.casefold, headers)], store.catalog.maps
    alike = {
        step.number
        for step in store.deliveries
        if [*map(str.casefold, maps[step.map].headers)] == folded
    }
    records = np.zeros(len(ids), np.int64)
    for at, record, step, before, _ in rows:
        records[at] = -1 if step in alike and before == written[at] else record
    return records
