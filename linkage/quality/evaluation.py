"""Evaluate a run, and bring its folder's report up to date."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from linkage.api import Run
from linkage.classify.known import CLASSES
from linkage.errors import InputError
from linkage.quality import bias
from linkage.quality.sample import DESIGN, Sample
from linkage.quality.strata import BEST_CANDIDATES
from linkage.quality.truth import measure, read_truth
from linkage.read import Source, file_digest
from linkage.report import findings
from linkage.report.page import render, template
from linkage.review.verdicts import UNSURE, current_verdicts
from linkage.store.atomic import replacing
from linkage.store.output import locate, read_run_file, write_run_file


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The findings that hold for a run, as run.json keeps them. Print it for a summary."""

    truth: dict[str, Any] | None = None
    sample: dict[str, Any] | None = None
    bias: dict[str, Any] | None = None
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        return template("summary.txt").render(vars(self)).strip()


def evaluate(
    run: Run | str | Path,
    truth: Source | None = None,
    *,
    by: str | Sequence[str] = (),
    small_cell: int = bias.SMALL_CELL,
    inputs: Sequence[Source] | None = None,
) -> Evaluation:
    """Measure a linkage's errors and bias.

    Parameters
    ----------
    run
        A run, or a run's folder. A folder's sample is used too, and its report is rewritten.
    truth
        A path or frame of `id_a,id_b` or of `id,entity`, for exact measures.
    by
        Columns to check for bias. `dob:3` keeps the first three characters.
    small_cell
        Counts under this are suppressed.
    inputs
        The run's frames, or its files if they have moved. Only `by` needs them.
    """
    folder = None
    if isinstance(run, str | PathLike):
        folder, run = locate(run), Run.load(run, inputs)
    elif not isinstance(run, Run):
        raise InputError(f"Give a run or its folder to evaluate, not {type(run).__name__}.")
    elif inputs:
        run = replace(run, inputs=inputs)
    if small_cell < 1:
        raise InputError(f"The small-cell limit is {small_cell}. It must be at least 1.")
    found, notes, state = findings.standing(run), list[str](), findings.state_of(run)
    groupings = bias.read_groupings(run, [by] if isinstance(by, str) else by, small_cell)
    if truth is not None:
        found["truth"] = measure(run, read_truth(truth, run.roster)) | {"state": state}
    if groupings:
        tables = bias.link_rates(run, groupings, small_cell)
        found["bias"] = {"tables": tables, "small_cell": small_cell, "state": state}
    if folder:
        found.pop("sample", None)
    if folder and (folder / DESIGN).exists():
        found |= _from_sample(folder, run, groupings, small_cell, notes)
    if not found:
        advice = notes or ["Draw a sample with `linkage sample` and review it."]
        raise InputError(f"There is nothing to evaluate. {advice[0]} Or give --truth or --by.")
    run = replace(run, info=run.info | {findings.KEY: found})
    if folder:
        _store(run, folder)
    return Evaluation(**findings.standing(run), notes=notes)


def _from_sample(
    folder: Path, run: Run, groupings: list[bias.Grouping], small: int, notes: list[str]
) -> dict[str, Any]:
    sample = Sample.load(folder / DESIGN)
    if sample.about["basis"] != findings.basis_of(run):
        notes.append("The sample is from an earlier run. Draw another with `linkage sample`.")
        return {}
    reviewed = sample.reviewed(*current_verdicts(folder, run.roster))
    if len(reviewed.at) == 0:
        notes.append("The sample has no verdicts yet. Give some with `linkage review`.")
        return {}
    classes = sample.frame.classes
    by_class = {
        name: {
            "pairs": int((classes == kind).sum()),
            "drawn": int((classes[sample.drawn] == kind).sum()),
            "verdicts": np.bincount(
                reviewed.verdicts[classes[reviewed.at] == kind], minlength=len(CLASSES)
            ).tolist(),
        }
        for kind, name in reversed(list(enumerate(CLASSES)))
    }
    estimates = {
        "drawn": len(sample),
        "reviewed": len(reviewed.at),
        "unsure": int((reviewed.verdicts == UNSURE).sum()),
        "unreviewed_strata": len(
            np.setdiff1d(sample.frame.strata[sample.drawn], sample.frame.strata[reviewed.at])
        ),
        "best_candidates": BEST_CANDIDATES,
        "classes": by_class,
        "rates": reviewed.rates(),
        "by": {g.name: bias.error_rates(reviewed, g, small) for g in groupings},
        "small_cell": small,
    }
    # Figures by group stand until the verdicts or the sample change.
    estimates["digest"] = hashlib.sha256(
        reviewed.at.tobytes() + reviewed.verdicts.tobytes()
    ).hexdigest()
    earlier = findings.standing(run).get("sample", {})
    if not groupings and earlier.get("digest") == estimates["digest"]:
        estimates |= {key: earlier[key] for key in ("by", "small_cell")}
    return {"sample": sample.about | estimates}


def _store(run: Run, folder: Path) -> None:
    """Replace the report and run.json, which must know the report's hash to count it as ours."""
    if read_run_file(folder).get("outputs") != run.info["outputs"]:
        raise InputError(f"{folder} was rewritten meanwhile. Evaluate it again.")
    private_as = run.inputs if findings.names_values(run.info) else ()
    with replacing(folder / "report.html", private_as) as draft:
        draft.write_text(render(run), encoding="utf-8")
    info = run.info | {"written": run.info["written"] | {"report": True}}
    hashes = run.info["outputs"] | {"report.html": file_digest(folder / "report.html")}
    write_run_file(folder, info, hashes, private_as)
