"""Evaluate a run's folder, and bring its report up to date."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from linkage.errors import InputError
from linkage.quality import bias
from linkage.quality.sample import DESIGN, Sample
from linkage.quality.strata import BEST_CANDIDATES
from linkage.quality.truth import measure, read_truth
from linkage.read import Source
from linkage.report import findings
from linkage.report.page import render, template
from linkage.review.verdicts import UNSURE, current_verdicts
from linkage.run import Run
from linkage.sort.known import CLASSES
from linkage.write import RUN_FILE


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
    folder: str | Path,
    truth: Source | None = None,
    *,
    by: str | Sequence[str] = (),
    small_cell: int = bias.SMALL_CELL,
    inputs: Sequence[Any] | None = None,
) -> Evaluation:
    """Estimate error rates from the sample's verdicts, and rewrite report.html.

    truth: `id_a,id_b` or `id,entity`, for exact measures.
    by: columns to check for bias.
    small_cell: counts under this are suppressed.
    inputs: the run's data frames, or its files if they have moved. Only `by` needs them.
    """
    folder, run = Path(folder), Run.load(folder, inputs)
    if small_cell < 1:
        raise InputError(f"The small-cell limit is {small_cell}. It must be at least 1.")
    found, notes, state = findings.standing(run), list[str](), findings.state_of(run)
    groupings = bias.read_groupings(run, [by] if isinstance(by, str) else by, small_cell)
    if truth is not None:
        found["truth"] = measure(run, read_truth(truth, run.roster)) | {"state": state}
    if groupings:
        tables = bias.link_rates(run, groupings, small_cell)
        found["bias"] = {"tables": tables, "small_cell": small_cell, "state": state}
    found.pop("sample", None)
    if (folder / DESIGN).exists():
        found |= _from_sample(folder, run, groupings, small_cell, notes)
    if not found:
        advice = notes or ["Draw a sample with `linkage sample` and review it."]
        raise InputError(f"There is nothing to evaluate. {advice[0]} Or give --truth or --by.")
    run = replace(run, info=run.info | {findings.KEY: found})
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
    report = render(run).encode()
    outputs = run.info["outputs"] | {"report.html": hashlib.sha256(report).hexdigest()}
    info = run.info | {"outputs": outputs, "written": run.info["written"] | {"report": True}}
    files = {"report.html": report, RUN_FILE: json.dumps(info, indent=2).encode() + b"\n"}
    for name, content in files.items():
        (folder / f".{name}.partial").write_bytes(content)
    for name in files:
        (folder / f".{name}.partial").replace(folder / name)
