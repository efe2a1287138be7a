"""report.html: a run's quality statement, as one page that holds no value from the records."""

import math
from itertools import compress
from typing import Any

import jinja2
import numpy as np

from linkage.arrays import Floats, Ints, Mask
from linkage.classify.fellegi_sunter import LEVEL_FLOORS
from linkage.classify.known import CLASSES
from linkage.report import findings, sensitivity
from linkage.report.charts import BINS, Histogram
from linkage.report.story import METHODS
from linkage.report.terms import own_terms
from linkage.result import Result


def render(run: Result) -> str:
    changes, counted = sensitivity.to_weights(run)
    found = findings.standing(run)
    reasons = run.assignments.reason_texts
    return template("page.html").render(
        {"truth": None, "sample": None, "bias": None} | found,
        outdated=run.info.get(findings.KEY, {}).keys() - found,
        CLASSES=CLASSES,
        BINS=BINS,
        job=run.job,
        repeating=list(compress(run.roster.names, run.mode.repeats)),
        info=run.info,
        counts=run.counts(),
        candidates=len(run.candidates),
        linked=_linked_by_file(run),
        model=run.sorter.electre,
        sorter=run.sorter,
        method=METHODS[run.job.method],
        criteria=_criteria(run, changes),
        weight_factors=sensitivity.WEIGHT_FACTORS,
        all_counted=counted,
        lambdas=sensitivity.to_lambda(run),
        baseline=_baseline(run),
        scores=_scores(run),
        methods=_crossed(
            run.assignments["electre_class"], run.assignments["fs_class"], len(CLASSES)
        ),
        reasons=zip(
            reasons, _crossed(run.assignments["reason"], run.classes, len(reasons)), strict=True
        ),
    )


def template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("linkage.report"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "n": "{:,.0f}".format,
        "share": _share,
        "percent": _percent,
        "decimal": lambda value: "–" if value is None else f"{value:.5f}",
    }
    return templates.get_template(name)


def _percent(share: float, places: int = 3, rounding: str = "round") -> str:
    """An interval's limits are rounded outwards, so that none becomes 100% by rounding."""
    whole: Any = {"round": round, "floor": math.floor, "ceil": math.ceil}[rounding]
    return f"{whole(round(share * 10 ** (places + 2), 6)) / 10**places:.{places}f}%"


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "–"


def _crossed(rows: Ints, classes: Ints, height: int) -> list[list[int]]:
    cells = rows.astype(np.int16) * len(CLASSES) + classes
    return np.bincount(cells, minlength=height * len(CLASSES)).reshape(-1, len(CLASSES)).tolist()


def _linked_by_file(run: Result) -> list[int]:
    return [int(part.sum()) for part in np.split(linked_rows(run), run.roster.starts[1:-1])]


def linked_rows(run: Result) -> Mask:
    """Whether each row shares its entity with another."""
    entities = run.clusters
    return (np.bincount(entities) > 1)[entities][run.roster.records]


def _criteria(run: Result, changes: Ints) -> list[dict[str, Any]]:
    """The fields' criteria, heaviest first."""
    sorter, model = run.sorter, run.sorter.electre
    terms = [own_terms(sorter, run.job, profile) for profile in (0, 1)]
    return [
        {
            "name": model.names[at],
            "weight": sorter.shares[at],
            "terms": [*dict.fromkeys(each[model.names[at]] for each in terms)],
            "missing": None if model.missing is None else model.missing[at],
            "changes": changes[at].tolist(),
            "parameters": [_cell(p[:, at]) for p in (model.profiles, model.q, model.p, model.v)],
        }
        for at in np.argsort(-sorter.shares, kind="stable")
    ]


def _cell(by_profile: Floats) -> str:
    """A value that the profiles share stands once."""
    return " / ".join(dict.fromkeys("–" if np.isnan(x) else f"{x:.2f}" for x in by_profile))


def _baseline(run: Result) -> list[dict[str, Any]]:
    """Fellegi-Sunter's m, u and weight for each field, in three bands of similarity."""
    baseline = run.sorter.weights.baseline
    bands = np.searchsorted(LEVEL_FLOORS, [0, 80, 100])
    m, u = (np.add.reduceat(p, bands, axis=1)[:, ::-1] for p in (baseline.m, baseline.u))
    return [
        {
            "name": name,
            "bands": [(a, b, np.log2(a / b) if a * b else None) for a, b in np.c_[m[at], u[at]]],
        }
        for at, name in enumerate(baseline.names)
    ]


def _scores(run: Result) -> dict[str, tuple[Histogram, list[float]]]:
    sorter = run.sorter
    prior = sorter.weights.prior + run.context.shift
    in_bits = [(threshold - prior) / np.log(2) for threshold in sorter.baseline_thresholds]
    levels = [
        sorter.electre.cutting_level + (c - sorter.thresholds[0]) / (sorter.slope or 1)
        for c in sorter.thresholds[: 1 + sorter.weighs_context]
    ]
    plots = {
        "electre": ("credibility_possible", levels),
        "fs": ("fs_weight", in_bits),
    }
    return {
        method: (
            Histogram.of(run.assignments[score], run.assignments[f"{method}_class"], thresholds),
            thresholds,
        )
        for method, (score, thresholds) in plots.items()
    }
