"""A run's folder, as material for a review."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.api import Run
from linkage.arrays import Ints
from linkage.report.values import field_values
from linkage.review import queues
from linkage.review.verdicts import Verdicts, folder_of, record

MAX_HOUSEHOLD = 12


class RunMaterial:
    """Whoever records verdicts in it must have the folder to themselves."""

    def __init__(self, run: Run, folder: str | Path) -> None:
        self.run, self.folder = run, folder_of(folder, run.roster)
        self.roster, self.mode = run.roster, run.mode
        self.inputs: Sequence[Any] = run.inputs

    @cached_property
    def values(self) -> pa.Table:
        return field_values(self.run)

    def has(self, *rows: int) -> bool:
        return True

    def sample(self) -> Ints:
        return queues.sampled(self.run, self.folder)

    def queue(self, name: str) -> Ints:
        return (queues.teaching if name == "teach" else queues.possible)(self.run)

    def standing(self) -> Verdicts:
        return Verdicts.read(self.folder, self.roster)

    def record(self, rows_a: Ints, rows_b: Ints, classes: Ints, reviewers: list[str]) -> None:
        record(self.folder, self.roster, rows_a, rows_b, classes, reviewers)

    def rivals(self, row: int, partner: int) -> list[int]:
        roster, pairs = self.roster, self.run.candidates
        own = roster.records[row]
        at = np.flatnonzero((pairs.left == own) | (pairs.right == own))
        # Among those that context has ruled out, the more alike come first.
        table = self.run.assignments.table
        keys = [
            [table[name][pair].as_py() for pair in at.tolist()]
            for name in ("fs_weight", "probability")
        ]
        at = at[np.lexsort(keys)[::-1]]
        rows = roster.rows[pairs.left[at] + pairs.right[at] - own]
        return rows[rows != partner].tolist()

    def company(self, row: int) -> tuple[str, list[int]]:
        """The others of its file at its address or, if they are many, those of its surname."""
        start, stop = self.roster.starts[self.roster.file_of(row) :][:2]
        for codes in self._households:
            rows = start + np.flatnonzero(codes[start:stop] == codes[row])
            if codes[row] >= 0 and len(rows) <= MAX_HOUSEHOLD:
                return "Household of", rows[rows != row].tolist()
        return "", []

    def reasons(self, a: int, b: int) -> str:
        qualify = len(self.roster.names) > 2
        names = map(self.roster.name_of, (a, b))
        return repr(self.run.explain(*(f"{s}:{id}" if qualify else id for s, id in names)))

    @cached_property
    def _households(self) -> list[Ints]:
        job = self.run.job
        surnames = [n for n, f in job.fields.items() if f.type.personal_name and f.type.shared]
        return (
            [*map(self._codes, (job.household, job.household + surnames))] if job.household else []
        )

    def _codes(self, fields: list[str]) -> Ints:
        """Rows that agree on these fields share a code, which is -1 if half are empty."""
        texts = [self.values[name].cast(pa.large_string()) for name in fields]
        empty = sum(pc.equal(text, "").to_numpy().astype(np.uint8) for text in texts)
        keys = pc.utf8_lower(pc.binary_join_element_wise(*texts, pa.scalar("\n", texts[0].type)))
        codes = keys.combine_chunks().dictionary_encode().indices.to_numpy()
        return np.where(2 * empty >= len(fields), -1, codes)
