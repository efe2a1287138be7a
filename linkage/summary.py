"""What run.json says of a finished linkage."""

from importlib.metadata import version
from typing import Any

import numpy as np

from linkage.blocking import Blocked
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.resolve.constraints import CONVINCING
from linkage.resolve.context import VETOED
from linkage.result import Result

LIBRARIES = ("electre-linkage", "numpy", "scipy", "pyarrow", "numba", "highspy", "nicknames")


def summarise(run: Result, blocked: Blocked) -> dict[str, Any]:
    classes, probability = run.classes, run.assignments["probability"]
    passes, share = blocked.found.yields, blocked.found.missed_share
    matches = np.bincount(run.candidates.passes[classes == MATCH], minlength=len(passes))
    # The share is of all links, and the probabilities sum to those that were found.
    missed = (
        None if share is None or share == 1 else probability.sum(dtype=float) * share / (1 - share)
    )
    expected = {
        "false_matches": (1 - probability[classes == MATCH]).sum(dtype=float),
        "links_among_nonmatches": probability[classes == NONMATCH].sum(dtype=float),
        "links_missed_by_blocking": missed,
    }
    return {
        "inputs": list(run.roster.files),
        "given": blocked.given,
        "seconds": blocked.progress.seconds,
        "versions": {name: version(name) for name in LIBRARIES},
        "seed": run.job.seed,
        "passes": [one | {"matches": int(n)} for one, n in zip(passes, matches, strict=False)],
        "expected": {name: count and round(float(count), 1) for name, count in expected.items()},
        "preferences": blocked.effects,
        "warnings": [*blocked.notes, *blocked.found.notes, *_warnings(run, blocked, missed)],
    }


def _warnings(run: Result, blocked: Blocked, missed: float | None) -> list[str]:
    warnings = [f"{f['name']} has no records." for f in run.roster.files if not f["records"]]
    if not run.classes.any():
        warnings.append(_why_no_links(blocked))
    share, by_index = blocked.found.missed_share or 0, "index" in blocked.given
    # For planned passes the estimate is too rough to warn on, and there is little to advise.
    if blocked.found.missed_by_user and missed and missed >= 1 and share > 1 - run.job.recall:
        given = "`index`" if by_index else "`passes` and `leftover_passes`"
        warnings.append(
            f"Blocking missed about {missed:,.0f} of the links ({share:.1%}), so no review can "
            f"reach a recall of {run.job.recall}. Add a pass on other fields, or leave out {given} "
            "to have passes planned."
        )
    possible = run.classes == POSSIBLE
    own, context = (run.assignments[name][possible] for name in ("own", "context"))
    lowered = (own > CONVINCING) & (own + context < CONVINCING)
    rivalled = int((lowered & ~np.isclose(own + context, VETOED, atol=1e-3)).sum())
    if rivalled and run.context.mode.constrained:
        warnings.append(
            f"{rivalled:,} convincing pairs have a strong rival, and are listed as possible. "
            "If a file has duplicates, deduplicate it first or allow many links for a record."
        )
    if (budget := run.job.clerical_budget) is not None and possible.sum() > budget:
        cause = "tied or vetoed" if run.sorter.weighs_context else "between the two profiles"
        warnings.append(f"{possible.sum():,} pairs are {cause}, which exceeds the budget.")
    for name, count in blocked.effects.items():
        noun = "pair" if count == 1 else "pairs"
        warnings.append(f"The preference electre.{name} changed the class of {count:,} {noun}.")
    pairs, entities = run.candidates, run.clusters
    if joined := int((entities[pairs.left[possible]] == entities[pairs.right[possible]]).sum()):
        warnings.append(f"{joined:,} possible pairs are likelier than not, and share an entity.")
    return warnings


def _why_no_links(blocked: Blocked) -> str:
    if not blocked.found.yields:
        return (
            "No pair was compared, so there are no links. Where all values are common, "
            "blocking finds no pass: add a column that tells more, or give `passes` in a job file."
        )
    if not blocked.given and not any(field.columns for field in blocked.found.job.fields.values()):
        return "No field tells one record from another, so there are no links."
    return "No pair of records is alike enough, so there are no links."
