"""Run a linkage again: into a folder that has verdicts, or to check that it comes out the same."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from linkage.clean.sources import fingerprint
from linkage.errors import InputError
from linkage.job import Job
from linkage.pipeline import run_job
from linkage.report.originals import read_inputs
from linkage.roster import Roster
from linkage.run import Run
from linkage.sort.known import Known


def run_for_folder(inputs: Sequence[Path], out: Path, **options: Any) -> Run:
    """Run with what `out` already holds: verdicts, and the stages of an interrupted run."""
    whole = out.resolve()
    options["resume"] = whole.with_name(f".{whole.name}.resume")
    if not (out / "verdicts.csv").exists():
        return _noting_changes(run_job(inputs, **options), options.get("job"))

    from linkage.review.apply import CLERK, reviewed
    from linkage.review.verdicts import verdict_labels

    def teach(known: Known, roster: Roster, job: Job) -> Known:
        before = json.loads((out / "run.json").read_bytes()).get("inputs", [])
        for path, earlier in zip(inputs, before, strict=False):
            if not earlier["id"] and earlier["sha256"] != fingerprint(str(path)):
                raise InputError(
                    f"{path} has changed, and the verdicts in {out} know its records only by row "
                    "number. Name another folder for the results."
                )
        a, b, classes = verdict_labels(out, roster, job.many)
        return known.adding(roster.records[a], roster.records[b], classes, CLERK)

    run = run_job(inputs, teach=teach, **options)
    return reviewed(_noting_changes(run, options.get("job")), out)


def reproduce(folder: str | Path, inputs: Sequence[Any] | None = None) -> bool:
    """Run a folder's job again, and say whether its links and entities come out byte for byte.

    `inputs` stand in for files that have moved. An input that has changed is an error.
    """
    old = Run.load(folder, inputs)
    if foreign := set(old.info["given"]) - {"model"}:
        raise InputError(f"The run used Python objects that it cannot keep: {', '.join(foreign)}.")
    read_inputs(old)
    model = old.sorter if old.info["given"] else None
    new = run_job(old.inputs, job=old.job, model=model, teach=lambda *_: old.taught)
    nothing = np.empty(0, int)
    new = replace(new, known=old.known, roster=old.roster).settled(nothing, nothing, nothing, "")
    written = old.info["written"] | {"report": False, "joined": False}
    names = [f"{name}.{written['format']}" for name in ("links", "entities")]
    with tempfile.TemporaryDirectory() as scratch:
        again = new.save(Path(scratch) / "again", **written)
        return all(fingerprint(str(again / n)) == fingerprint(str(Path(folder) / n)) for n in names)


def _noting_changes(run: Run, job: Path | None) -> Run:
    """A job taken from a run's folder is often meant to repeat that run."""
    try:
        before = json.loads(job.with_name("run.json").read_bytes())["inputs"] if job else []
    except (OSError, ValueError, LookupError):
        return run
    for now, then in zip(run.info["inputs"], before, strict=False):
        if now["sha256"] != then["sha256"]:
            run.info["warnings"].append(f"{now['name']} has changed since the run of {job}.")
    return run
