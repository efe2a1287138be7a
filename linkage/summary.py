"""What run.json says of a finished linkage."""

from importlib.metadata import version
from typing import Any

import numpy as np

from linkage.resolve import CONVINCING
from linkage.run import Run
from linkage.sort.known import MATCH, NONMATCH, POSSIBLE

LIBRARIES = ("electre-linkage", "numpy", "scipy", "pyarrow", "numba", "highspy", "nicknames")


def summarise(run: Run, missed_share: float | None, notes: list[str]) -> dict[str, Any]:
    classes, probability = run.codes(), run.decisions.table["probability"].to_numpy()
    passes = run.info["passes"]
    matches = np.bincount(run.candidates.passes[classes == MATCH], minlength=len(passes))
    expected = {
        "false_matches": (1 - probability[classes == MATCH]).sum(dtype=float),
        "links_among_nonmatches": probability[classes == NONMATCH].sum(dtype=float),
        "links_missed_by_blocking": missed_share and missed_share * probability.sum(dtype=float),
    }
    return run.info | {
        "versions": {name: version(name) for name in LIBRARIES},
        "seed": run.job.seed,
        "passes": [one | {"matches": int(n)} for one, n in zip(passes, matches, strict=False)],
        "expected": {name: count and round(float(count), 1) for name, count in expected.items()},
        "warnings": notes + _warnings(run),
    }


def _warnings(run: Run) -> list[str]:
    warnings = [f"{f['name']} has no records." for f in run.info["inputs"] if not f["records"]]
    if not run.codes().any():
        warnings.append(_why_no_links(run))
    possible = run.codes() == POSSIBLE
    own, context = (run.decisions.table[name].to_numpy()[possible] for name in ("own", "context"))
    rivalled = int(((own > CONVINCING) & (own + context < CONVINCING)).sum())
    if rivalled and run.context.one_to_one:
        warnings.append(
            f"{rivalled:,} convincing pairs have a strong rival, and are listed as possible. "
            "If a file has duplicates, deduplicate it first or allow many links for a record."
        )
    if (budget := run.job.clerical_budget) is not None and possible.sum() > budget:
        warnings.append(f"{possible.sum():,} pairs are tied or vetoed, which exceeds the budget.")
    pairs, entities = run.candidates, run.decisions.entities
    if joined := int((entities[pairs.left[possible]] == entities[pairs.right[possible]]).sum()):
        warnings.append(f"{joined:,} possible pairs are likelier than not, and share an entity.")
    return warnings


def _why_no_links(run: Run) -> str:
    if not run.info["passes"]:
        return (
            "No pair was compared, so there are no links. Where all values are common, "
            "blocking finds no pass: add a telling column, or give `passes` in a job file."
        )
    if not run.info["given"] and not any(field.columns for field in run.job.fields.values()):
        return "No field tells one record from another, so there are no links."
    return "No pair of records is alike enough, so there are no links."
