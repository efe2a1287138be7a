"""A spine, as material for the ordinary review page and sheet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, pair_keys
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.review.verdicts import MATCH, UNSURE, Verdicts
from linkage.spine import records, verdicts
from linkage.spine.database import LISTED, Database, as_list
from linkage.spine.explain import explain
from linkage.spine.repair import doubtful_links
from linkage.spine.verdicts import VerdictLog
from linkage.store.output import SPINE_FILE

MOST_SHOWN = 8  # Of an entity's other versions, the latest.


class SpineMaterial:
    """The records that wait or have a verdict, with their entities. Each version is a row.

    It holds no lock, so deliveries can go on during a review.
    """

    def __init__(self, database: Database, named: Iterable[tuple[str, str]] = ()) -> None:
        """`named` are the sources and ids of more records to take in, if the spine has them."""
        self.database, self.folder = database, database.folder
        self.inputs: Sequence[Any] = [self.folder / SPINE_FILE]
        with database.reading() as store:
            catalog, self._verdicts = store.catalog, VerdictLog.read(store).standing()
            self._doubts, self._applied = doubtful_links(store), catalog.last_verdict
            sources = ((catalog.source_number(source), id) for source, id in named)
            more = [records.record_with(store, s, id) or 0 for s, id in sources if s is not None]
            wanted = np.concatenate([*self._doubts, *self._verdicts.records, np.array(more, int)])
            self._numbers, self._records, self._entities, source, steps = store.integers(
                "select version, record, entity, source, step from versions where not withdrawn "
                f"and entity in (select entity from versions where version in {LISTED}) "
                "order by source, version",
                as_list(wanted),
            )
            self.values = records.values_of(store, self._numbers)
            names, history = (
                records.names_of(store, self._numbers),
                store.steps[-1].model_dump_json(),
            )
        self._latest = {record: row for row, record in enumerate(self._records.tolist())}
        ids = [
            id if self._latest[self._records[row]] == row else f"{id}, as of step {steps[row]}"
            for row, (_, id) in enumerate(names)
        ]
        sizes = np.bincount(source, minlength=len(catalog.sources)).tolist()
        files = [
            {"name": entry.name, "records": size, "identity": history}
            for entry, size in zip(catalog.sources, sizes, strict=True)
        ]
        roster = RecordKeys.of(files, pa.array(ids, pa.string()), np.arange(len(ids)))
        self.roster, self.mode = replace(roster, within=True), Mode((True,) * len(files))

    def has(self, *rows: int) -> bool:
        with self.database.reading() as store:
            query = "select 1 from versions where version = ?"
            return all(store.value(query, int(self._numbers[row])) for row in rows)

    def sample(self) -> Ints:
        return np.empty(0, np.int64)

    def queue(self, name: str) -> Ints:
        return pair_keys(*self._rows(self._doubts))

    def standing(self) -> Verdicts:
        log = self._verdicts
        rows_a, rows_b = self._rows(log.records)
        # A match that other verdicts have kept from joining its entities needs a second look.
        refused = (log.classes == MATCH) & ~log.together & (log.numbers <= self._applied)
        classes = np.where(refused, UNSURE, log.classes)
        return Verdicts(self.roster, rows_a, rows_b, classes, log.reviewers.tolist(), 0)

    def record(self, rows_a: Ints, rows_b: Ints, classes: Ints, reviewers: list[str]) -> None:
        with self.database.writing() as store:
            verdicts.record(store, self._records[rows_a], self._records[rows_b], classes, reviewers)

    def rivals(self, row: int, partner: int) -> list[int]:
        """The other records that its entity has a doubtful link with."""
        sides = self._rows(self._doubts)
        others = sides[::-1].T[self._entities[row] == self._entities[sides].T]
        return others[self._entities[others] != self._entities[partner]].tolist()

    def company(self, row: int) -> tuple[str, list[int]]:
        rows = np.flatnonzero(self._entities == self._entities[row])
        rows = rows[np.argsort(-self._numbers[rows])]
        return "One entity with", rows[rows != row][:MOST_SHOWN].tolist()

    def reasons(self, a: int, b: int) -> str:
        with self.database.reading() as store:
            names = (self.roster.name_of(row) for row in (a, b))
            return repr(explain(store, *records.find_pair(store, *names), values=False))

    def _rows(self, pairs: Ints) -> Ints:
        """Those of the records' latest versions, the lower first."""
        rows = [self._latest[record] for record in pairs.ravel().tolist()]
        return np.sort(np.array(rows, np.int64).reshape(pairs.shape), axis=0)
