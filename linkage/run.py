"""The result of a linkage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, find, pair_keys
from linkage.compare.vectors import UNKNOWN, Vectors
from linkage.errors import InputError
from linkage.folder import read_folder, write_folder
from linkage.job import Job
from linkage.report.households import households_table
from linkage.resolve import Decisions, decide
from linkage.roster import Roster
from linkage.sort.candidates import UNBLOCKED, Candidates
from linkage.sort.context import Context
from linkage.sort.known import CLASSES, NONMATCH, Known
from linkage.sort.learn import score
from linkage.sort.sorter import Sorter

if TYPE_CHECKING:
    import pandas as pd

    from linkage.report.explain import Explanation


@dataclass(frozen=True, repr=False)
class Run:
    job: Job
    sorter: Sorter
    roster: Roster
    candidates: Candidates
    context: Context
    known: Known
    taught: Known  # The known pairs that the model was trained with.
    decisions: Decisions
    homes: Ints | None  # Each record's address, as a number.
    inputs: Sequence[Any]  # Paths or frames. Frames are never saved.
    info: dict[str, Any]  # What run.json holds.

    @cached_property
    def links(self) -> "pd.DataFrame":
        """Every match and possible pair."""
        return self._frame(self.links_table())

    @cached_property
    def entities(self) -> "pd.DataFrame":
        """Every record, with a number that it shares with the records linked to it."""
        return self._frame(self.entities_table())

    @cached_property
    def households(self) -> "pd.DataFrame":
        """Every record, with a number that its household shares with the one linked to it."""
        return self._frame(households_table(self))

    def codes(self, column: str = "class") -> Ints:
        """A column of words in the decisions, as numbers."""
        return self.decisions.table[column].combine_chunks().indices.to_numpy()

    def links_table(self, nonmatches: bool = False) -> pa.Table:
        at = np.flatnonzero(nonmatches | (self.codes() != NONMATCH))
        rows = self.roster.pair_rows(self.candidates.left[at], self.candidates.right[at])
        order = np.argsort(pair_keys(*rows))
        a, b = (side[order] for side in rows)
        table = self.decisions.table.drop_columns(["own", "context"]).take(at[order])
        columns = {"id_a": self.roster.ids.take(a), "id_b": self.roster.ids.take(b)}
        columns |= dict(zip(table.column_names, table.columns, strict=True))
        if len(self.roster.names) > 2:
            columns |= {"source_a": self.roster.sources(a), "source_b": self.roster.sources(b)}
        return pa.table(columns)

    def entity_numbers(self) -> Ints:
        """By row, from 1, in order of first appearance."""
        members, rows = (
            self.decisions.entities[self.roster.records],
            np.arange(len(self.roster.ids)),
        )
        first = np.full(len(rows), len(rows))
        np.minimum.at(first, members, rows)
        first = first[members]
        return np.cumsum(first == rows)[first]

    def entities_table(self) -> pa.Table:
        sources = self.roster.sources(np.arange(len(self.roster.ids)))
        return pa.table({"source": sources, "id": self.roster.ids, "entity": self.entity_numbers()})

    def counts(self) -> dict[str, int]:
        """Pairs that were compared and found hopeless count as nonmatches."""
        _, possible, match = np.bincount(self.codes(), minlength=len(CLASSES)).tolist()
        compared = max(sum(one["new_pairs"] for one in self.info["passes"]), len(self.candidates))
        entities = self.decisions.entities
        return {
            "records": len(entities),
            "compared": compared,
            "nonmatch": compared - possible - match,
            "possible": possible,
            "match": match,
            "entities": int((entities == np.arange(len(entities))).sum()),
        }

    def explain(self, id_a: object, id_b: object) -> "Explanation":
        """Why a pair has its class: print the result, or call its `plot`."""
        from linkage.report.explain import explain

        return explain(self, id_a, id_b)

    def settled(self, rows_a: Ints, rows_b: Ints, classes: Ints, reason: str) -> "Run":
        """The run once these pairs' classes are settled. The model stays as it is."""
        records = self.roster.records
        known = self.known.adding(records[rows_a], records[rows_b], classes, reason, overrule=True)
        keys = self.candidates.keys
        new = find(keys, known.keys) < 0
        left, right = (side[new] for side in known.pairs())
        names = self.candidates.vectors.names
        unknown = Vectors(names, np.full((len(names), len(left)), UNKNOWN, np.uint16))
        pairs = self.candidates.adding(
            Candidates(left, right, np.full(len(left), UNBLOCKED, np.uint8), unknown)
        )
        own = np.append(self.decisions.table["own"].to_numpy(), np.float32(0))
        own, method = own[find(keys, pairs.keys)], self.job.method
        scores = score(pairs, self.sorter.teacher, own, self.context, known, method)
        decisions = decide(pairs, self.sorter, scores, self.context, known, method)
        return replace(self, candidates=pairs, known=known, decisions=decisions)

    def save(
        self,
        out: str | Path,
        *,
        report: bool = True,
        format: Literal["csv", "parquet"] = "csv",
        nonmatches: bool = False,
        joined: bool = False,
        households: bool = False,
        keep: Sequence[str] = (),
    ) -> Path:
        """Write the run folder. `joined` adds a file with the records' own values.

        Files named in `keep` stay as they are in the folder.
        """
        written = {"report": report, "format": format, "nonmatches": nonmatches}
        write_folder(self, out, written | {"joined": joined, "households": households}, keep)
        return Path(out)

    @classmethod
    def load(cls, folder: str | Path, inputs: Sequence[Any] | None = None) -> "Run":
        """`inputs` stand in for files that have moved, or for frames, which a run does not keep."""
        run = cls(**read_folder(Path(folder)))
        if inputs and len(inputs) != len(run.inputs):
            raise InputError(
                f"The run had {len(run.inputs)} inputs. Give them all, in their order."
            )
        return replace(run, inputs=inputs or run.inputs)

    def __repr__(self) -> str:
        return f"Run({', '.join(f'{name}={count:,}' for name, count in self.counts().items())})"

    def _frame(self, table: pa.Table) -> "pd.DataFrame":
        from linkage.report.frames import to_frame

        return to_frame(table, self)
