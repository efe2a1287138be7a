"""The run folder: results for the user, and under state/ what later commands need."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.feather as feather

from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.job import Job
from linkage.report.households import households_table
from linkage.report.originals import joined_table
from linkage.resolve import Decisions
from linkage.roster import Roster
from linkage.sort.candidates import Candidates
from linkage.sort.context import Context
from linkage.sort.known import Known
from linkage.sort.sorter import Sorter
from linkage.write import new_folder, write_table

if TYPE_CHECKING:
    from linkage.run import Run

FORMAT = 1
STATE_TABLES = ("pairs", "records", "known", "taught")


def write_folder(run: "Run", out: str | Path, written: dict[str, Any], keep: Sequence[str]) -> None:
    """`written` holds the options of `Run.save`."""
    if written["format"] not in ("csv", "parquet"):
        raise InputError(f"The format must be 'csv' or 'parquet', not {written['format']!r}.")
    tables: dict[str, Callable[[], pa.Table]] = {
        "links": lambda: run.links_table(written["nonmatches"]),
        "entities": run.entities_table,
    }
    if written["joined"]:
        tables["joined"] = lambda: joined_table(run)
    if written["households"]:
        tables["households"] = lambda: households_table(run)

    paths = [source for source in run.inputs if isinstance(source, str | Path)]
    with new_folder(out, keep, inputs=paths) as draft:

        def write(name: str) -> None:
            path = draft / f"{name}.{written['format']}"
            write_table(tables[name](), path, for_spreadsheet=name == "joined")

        list(on_threads(write, tables, meanwhile=lambda: _write_state(run, draft)))
        if written["report"]:
            from linkage.report.page import render

            (draft / "report.html").write_text(render(run), encoding="utf-8")
        for name in keep:
            (draft / name).unlink()
        info = {"format": FORMAT} | run.info | {"counts": run.counts(), "written": written}
        (draft / "run.json").write_text(json.dumps(info))


def read_folder(folder: Path) -> dict[str, Any]:
    """The fields of the `Run` that was saved."""
    state = folder / "state"
    if not state.is_dir():
        raise InputError(f"{folder} is not the folder of a finished linkage.")
    try:
        info = json.loads((folder / "run.json").read_bytes())
        if info["format"] != FORMAT:
            raise ValueError(f"its format is {info['format']!r}, and we read {FORMAT}")
        pairs, records, known, taught = (
            feather.read_table(state / f"{n}.arrow") for n in STATE_TABLES
        )
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder} is not the folder of a finished linkage: {error}") from None
    job, sorter, files = (
        Job.load(state / "job.toml"),
        Sorter.load(state / "model.json"),
        info["inputs"],
    )
    numbers = {name: records[name].to_numpy() for name in records.column_names if name != "id"}
    names, sizes = tuple(file["name"] for file in files), [file["records"] for file in files]
    roster = Roster(names, np.cumsum([0, *sizes]), records["id"].combine_chunks(), numbers["row"])
    candidates = Candidates.from_table(pairs, sorter.teacher.baseline.names)
    decided = pairs.drop_columns(candidates[:0].to_table().column_names)
    return {
        "job": job,
        "sorter": sorter,
        "roster": roster,
        "candidates": candidates,
        "context": Context.of(roster.bounds, job.many, numbers.get("source")),
        "known": Known.from_table(known),
        "taught": Known.from_table(taught),
        "decisions": Decisions(decided, numbers["entity"]),
        "homes": numbers.get("home"),
        "inputs": [file["path"] for file in files],
        "info": info,
    }


def _write_state(run: "Run", folder: Path) -> None:
    state = folder / "state"
    state.mkdir()
    # The user may edit these two for another run, so this one keeps its own.
    for place in (folder, state):
        (place / "job.toml").write_text(run.job.to_toml(), encoding="utf-8")
        run.sorter.save(place / "model.json")
    pairs, decided = run.candidates.to_table(), run.decisions.table
    pairs = pa.table(pairs.columns + decided.columns, pairs.column_names + decided.column_names)
    by_record = {
        "row": run.roster.rows,
        "entity": run.decisions.entities,
        "home": run.homes,
        "source": run.context.sources,
    }
    records = pa.table(
        {"id": run.roster.ids} | {k: v for k, v in by_record.items() if v is not None}
    )
    tables = pairs, records, run.known.to_table(), run.taught.to_table()
    for name, table in zip(STATE_TABLES, tables, strict=True):
        feather.write_feather(table, state / f"{name}.arrow", "uncompressed", chunksize=2**31 - 1)
