"""The result of a linkage, and the folder that it is saved as."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.feather as feather

from linkage.arrays import Ints, find
from linkage.compare.vectors import MISSING, RARITIES, Vectors
from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.job import Job
from linkage.report.households import households_table
from linkage.resolve import Decisions, decide
from linkage.roster import Roster
from linkage.sort.candidates import UNBLOCKED, Candidates
from linkage.sort.context import Context
from linkage.sort.known import CLASSES, NONMATCH, Known
from linkage.sort.learn import score
from linkage.sort.sorter import Sorter
from linkage.write import new_folder, write_table

if TYPE_CHECKING:
    import pandas as pd

    from linkage.report.explain import Explanation

FORMAT = 1


@dataclass(frozen=True, repr=False)
class Run:
    job: Job
    sorter: Sorter
    roster: Roster
    candidates: Candidates
    known: Known
    decisions: Decisions
    info: dict[str, Any]  # What run.json holds.
    inputs: Sequence[Any]  # Paths or frames. Frames are never saved.
    taught: Known  # The known pairs that the model was trained with.
    homes: Ints | None  # Each record's address, as a number.
    sources: Ints | None  # Each record's source within one file, likewise.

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
        order = np.argsort(rows[0].astype(np.int64) << 32 | rows[1])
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
        left, right = (side[find(self.candidates.keys, known.keys) < 0] for side in known.pairs())
        names = self.candidates.vectors.names
        unknown = Vectors(names, np.full((len(names), len(left)), MISSING * RARITIES, np.uint16))
        pairs = self.candidates.adding(
            Candidates(left, right, np.full(len(left), UNBLOCKED, np.uint8), unknown)
        )
        context = Context.of(self.roster.bounds, self.job.many, self.sources)
        earlier = np.append(self.decisions.table["own"].to_numpy(), np.float32(0))
        scores = score(
            pairs,
            self.sorter.teacher,
            earlier[find(self.candidates.keys, pairs.keys)],
            context,
            known,
        )
        decisions = decide(pairs, self.sorter, scores, context, known, self.job.method)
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
        paths = [source for source in self.inputs if isinstance(source, str | Path)]
        with new_folder(out, keep, inputs=paths) as draft:
            tasks = [
                lambda: write_table(self.links_table(nonmatches), draft / f"links.{format}"),
                lambda: write_table(self.entities_table(), draft / f"entities.{format}"),
                lambda: self._save_state(draft),
            ]
            list(on_threads(lambda task: task(), tasks))
            if joined:
                from linkage.report.originals import joined_table

                write_table(joined_table(self), draft / f"joined.{format}", for_spreadsheet=True)
            if households:
                write_table(households_table(self), draft / f"households.{format}")
            if report:
                from linkage.report.page import render

                (draft / "report.html").write_text(render(self), encoding="utf-8")
            for name in keep:
                (draft / name).unlink()
            written = {"report": report, "format": format, "nonmatches": nonmatches}
            written |= {"joined": joined, "households": households}
            info = {"format": FORMAT} | self.info | {"counts": self.counts(), "written": written}
            (draft / "run.json").write_text(json.dumps(info))
        return Path(out)

    def _save_state(self, folder: Path) -> None:
        (folder / "job.toml").write_text(self.job.to_toml(), encoding="utf-8")
        self.sorter.save(folder / "model.json")
        state = folder / "state"
        state.mkdir()
        pairs = self.candidates.to_table()
        for name, column in zip(
            self.decisions.table.column_names, self.decisions.table, strict=True
        ):
            pairs = pairs.append_column(name, column)
        records = {
            "id": self.roster.ids,
            "row": self.roster.rows,
            "entity": self.decisions.entities,
        }
        optional = {"home": self.homes, "source": self.sources}
        records |= {name: values for name, values in optional.items() if values is not None}
        tables = {
            "pairs": pairs,
            "records": pa.table(records),
            "known": self.known.to_table(),
            "taught": self.taught.to_table(),
        }
        for name, table in tables.items():
            feather.write_feather(
                table, state / f"{name}.arrow", "uncompressed", chunksize=2**31 - 1
            )
        # The user may edit job.toml and model.json for another run. This one keeps its own.
        for name in ("job.toml", "model.json"):
            (state / name).write_bytes((folder / name).read_bytes())

    @classmethod
    def load(cls, folder: str | Path) -> "Run":
        state = Path(folder) / "state"
        try:
            info = json.loads((Path(folder) / "run.json").read_bytes())
            if info["format"] != FORMAT:
                raise ValueError(f"its format is {info['format']!r}, and we read {FORMAT}")
            pairs, records, known, taught = (
                feather.read_table(state / f"{name}.arrow")
                for name in ("pairs", "records", "known", "taught")
            )
        except (OSError, ValueError, LookupError) as error:
            raise InputError(f"{folder} is not the folder of a finished linkage: {error}") from None
        sorter, files = Sorter.load(state / "model.json"), info["inputs"]
        roster = Roster(
            names=tuple(file["name"] for file in files),
            starts=np.cumsum([0, *(file["records"] for file in files)]),
            ids=records["id"].combine_chunks(),
            rows=records["row"].to_numpy(),
        )
        candidates = Candidates.from_table(pairs, sorter.teacher.baseline.names)
        decided = pairs.drop_columns(candidates[:0].to_table().column_names)
        decisions = Decisions(decided, records["entity"].to_numpy())
        optional = (
            records[n].to_numpy() if n in records.column_names else None for n in ("home", "source")
        )
        job, paths = Job.load(state / "job.toml"), [file["path"] for file in files]
        return cls(
            job,
            sorter,
            roster,
            candidates,
            Known.from_table(known),
            decisions,
            info,
            paths,
            Known.from_table(taught),
            *optional,
        )

    def __repr__(self) -> str:
        return f"Run({', '.join(f'{name}={count:,}' for name, count in self.counts().items())})"

    def _frame(self, table: pa.Table) -> "pd.DataFrame":
        from linkage.report.frames import to_frame

        return to_frame(table, self)
