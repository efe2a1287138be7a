"""Run a linkage again: into a folder that has verdicts, or to check that it comes out the same."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from linkage.api import Run
from linkage.classify.known import Known
from linkage.clean.prepare import Prepared
from linkage.errors import InputError
from linkage.mode import Mode
from linkage.originals import read_inputs
from linkage.pipeline import Options, run_job
from linkage.read import Source, file_digest, held, read_table
from linkage.read.formulas import from_spreadsheet
from linkage.review.apply import CLERK, reviewed, unreviewed
from linkage.review.verdicts import Verdicts
from linkage.store.follow import Inputs, follow
from linkage.store.output import locate, read_run_file
from linkage.store.verdict_log import LOG, read_log


def run_for_folder(inputs: Sequence[Source], out: Path, options: Options) -> Run:
    """Run with what `out` already holds: verdicts, and the stages of an interrupted run."""
    folder, standing = locate(out).resolve(), list[Verdicts]()
    inputs = [*map(held, inputs)]
    options["resume"] = folder.with_name(f".{folder.name}.resume")

    def with_verdicts(known: Known, prepared: Prepared) -> tuple[Known, Known]:
        roster, job = prepared.roster, prepared.job
        if not standing:  # A trial with repeats asks again, about the same records.
            _, trail = follow(folder, Inputs(roster, job, inputs))
            standing.append(Verdicts.of(read_log(folder), roster, trail))
        [verdicts] = standing
        usable = ~verdicts.conflicting(Mode.of(job, len(inputs)))
        a, b = (roster.records[rows[usable]] for rows in (verdicts.rows_a, verdicts.rows_b))
        return known, known.adding(a, b, verdicts.classes[usable], CLERK)

    run = run_job(inputs, options, with_verdicts if (folder / LOG).exists() else None)
    if isinstance(job := options.get("job"), Path):
        # A job taken from a run's folder is often meant to repeat that run.
        before = read_run_file(job.parent).get("inputs", [])
        for now, then in zip(run.info["inputs"], before, strict=False):
            if now["sha256"] != then["sha256"]:
                run.info["warnings"].append(f"{now['name']} has changed since the run of {job}.")
    return reviewed(run, *standing) if standing else run


def reproduce(folder: str | Path, inputs: Sequence[Source] | None = None) -> bool:
    """Run a folder's job again, and say whether its links and entities come out the same.

    Parameters
    ----------
    folder
        A run's folder. If another release made it, its model is applied and not fitted again; and
        if the results then differ, the error names that release.
    inputs
        They stand in for files that have moved, or for frames. One that has changed is an error.
    """
    old, folder = Run.load(folder, inputs), locate(folder)
    if foreign := set(old.info["given"]) - {"model"}:
        raise InputError(f"The run used Python objects that it cannot keep: {', '.join(foreign)}.")
    read_inputs(old)
    release = other_release(folder)
    refit = not release and not old.info["given"]
    options: Options = {"job": old.job, "model": None if refit else old.model}
    new = run_job(old.inputs, options, lambda *_: (unreviewed(old).known, old.training_labels))
    new = replace(new, roster=old.roster).knowing(old.known)
    written = old.info["written"] | {"report": False, "joined": False}
    # Another release may spell the same table in other bytes.
    alike = _same_values if release else _same_bytes
    with tempfile.TemporaryDirectory() as scratch:
        again = new.save(Path(scratch) / "again", **written)
        names = (f"{name}.{written['format']}" for name in ("links", "entities"))
        same = all(alike(again / name, folder / name) for name in names)
    if not same and release:
        raise InputError(
            f"{folder} was made by electre-linkage {release}, and this release's links differ. "
            f"To check it, install electre-linkage=={release} and run `linkage reproduce` there."
        )
    return same


def other_release(folder: str | Path) -> str | None:
    """The release that made a run's folder, unless it is this one."""
    release: str = read_run_file(locate(folder))["versions"]["electre-linkage"]
    return None if release == version("electre-linkage") else release


def _same_bytes(new: Path, stored: Path) -> bool:
    return file_digest(new) == file_digest(stored)


def _same_values(new: Path, stored: Path) -> bool:
    ours, theirs = _values(new), _values(stored)
    if "doubtful" not in theirs:  # Release 0.1.0 did not write it.
        ours.pop("doubtful", None)
    return ours == theirs


def _values(path: Path) -> dict[str, object]:
    table = read_table(path)
    return {name: from_spreadsheet(table[name]) for name in table.column_names}
