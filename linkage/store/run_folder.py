"""The run folder: results for the user, and under state/ what later commands need."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints
from linkage.classify.assign import Assignments
from linkage.classify.known import Known
from linkage.compare.candidates import Candidates
from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.job import Job
from linkage.mode import Mode
from linkage.originals import joined_table
from linkage.report.findings import names_values
from linkage.resolve.context import Context
from linkage.result import Result
from linkage.store.atomic import StrPath, restrict
from linkage.store.follow import Inputs, follow, write_trail
from linkage.store.model_file import load_model, save_model
from linkage.store.output import Output, locate, new_folder, read_output, read_run_file
from linkage.store.state import (
    SECRET,
    has_state,
    read_files,
    read_keys,
    read_state,
    write_fingerprints,
    write_state,
)
from linkage.store.tables import write_table

FORMAT = 2  # Format 1 is the same but for its model.json, and has no fingerprints or trail.
STATE_TABLES = ("pairs", "records", "known", "taught")


def write_run(run: Result, out: StrPath, written: dict[str, Any], keep: Sequence[str]) -> None:
    """`written` holds the options of `Run.save`."""
    if written["format"] not in ("csv", "parquet"):
        raise InputError(f"The format must be 'csv' or 'parquet', not {written['format']!r}.")
    tables: dict[str, Callable[[], pa.Table]] = {
        "links": lambda: run.list_links(written["nonmatches"]).table,
        "entities": lambda: run.list_entities().table,
    }
    if written["joined"]:
        tables["joined"] = lambda: joined_table(run)
    if written["households"]:
        tables["households"] = lambda: run.list_households().table

    info = run.info | {"format": FORMAT, "counts": run.counts(), "written": written}
    private_as = run.inputs if names_values(run.info) else ()
    with new_folder(out, Output.LINKAGE, info, keep, run.inputs, private_as) as draft:

        def write(name: str) -> None:
            has_values, path = name == "joined", draft / f"{name}.{written['format']}"
            inputs = run.inputs if has_values else ()
            write_table(tables[name](), path, for_spreadsheet=has_values, private_as=inputs)

        list(on_threads(write, tables, meanwhile=lambda: _write_state(run, draft, out, info)))
        if written["report"]:
            from linkage.report.page import render  # Jinja is slow to import.

            (draft / "report.html").write_text(render(run), encoding="utf-8")
            restrict(draft / "report.html", private_as)


def read_run(place: StrPath) -> Result:
    folder = locate(place)
    info = read_run_file(folder)
    if "state/pairs.arrow" not in info.get("outputs", ()):
        raise InputError(f"{place} is not the folder of a finished linkage.")
    if info.get("format") not in (1, FORMAT):
        raise InputError(f"{place} has format {info.get('format')!r}. It needs a later release.")
    for name in ("state/job.toml", "state/model.json"):
        read_output(folder, name, info["outputs"])
    job = Job.load(folder / "state/job.toml")
    _, sorter, planned = load_model(folder / "state/model.json")
    pairs, records, known, labels = on_threads(lambda n: read_state(folder, n, info), STATE_TABLES)
    numbers = {name: records[name].to_numpy() for name in records.column_names if name != "id"}
    info["inputs"] = read_files(folder, info)
    roster = read_keys(records, info["inputs"])
    candidates = Candidates.from_table(pairs, sorter.weights.fields)
    mode = Mode.of(job, len(roster.names)).ordered(roster.by_size)
    return Result(
        job=job,
        sorter=sorter,
        planned=planned,
        roster=roster,
        context=Context.of(roster.bounds, mode, sorter.weights, numbers.get("source")),
        known=Known.from_table(known),
        training_labels=Known.from_table(labels),
        candidates=candidates,
        assignments=Assignments(pairs.drop_columns(candidates[:0].to_table().column_names)),
        clusters=numbers["entity"],
        homes=numbers.get("home"),
        originals=numbers.get("original"),
        swapped=_read_swapped(folder, info),
        inputs=[file["path"] for file in roster.files],
        info=info,
    )


def _read_swapped(folder: Path, info: dict[str, Any]) -> Ints:
    if not has_state("swapped", info):
        return np.empty(0, np.int64)
    return read_state(folder, "swapped", info)["key"].to_numpy()


def _write_state(run: Result, draft: Path, out: StrPath, info: dict[str, Any]) -> None:
    (draft / "state").mkdir()
    # The user may edit these two for another run, so this one keeps its own.
    for place in (draft, draft / "state"):
        (place / "job.toml").write_text(run.job.to_toml(), encoding="utf-8")
        save_model(run.job, run.sorter, run.planned, place / "model.json")
    pairs, assigned = run.candidates.to_table(), run.assignments.table
    pairs = pa.table(pairs.columns + assigned.columns, pairs.column_names + assigned.column_names)
    by_record = {
        "row": run.roster.rows,
        "entity": run.clusters,
        "home": run.homes,
        "original": run.originals,
        "source": run.context.sources,
    }
    records = pa.table(
        {"id": run.roster.ids} | {k: v for k, v in by_record.items() if v is not None}
    )
    tables = pairs, records, run.known.to_table(), run.training_labels.to_table()
    for name, table in zip(STATE_TABLES, tables, strict=True):
        write_state(draft, name, table)
    if len(run.swapped):
        write_state(draft, "swapped", pa.table({"key": run.swapped}))

    roster, trail = follow(Path(out).expanduser(), Inputs(run.roster, run.job, run.inputs))
    secret = secrets.token_bytes(32)
    (draft / SECRET).write_bytes(secret)
    restrict(draft / SECRET, run.inputs)
    if roster.fingerprints:
        write_fingerprints(draft, roster.fingerprints, secret)
        info["fingerprinted"] = roster.fingerprints.columns
    if trail is not None:
        write_trail(draft, trail, secret)
