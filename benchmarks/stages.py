"""What each stage of fitting contributes, in the default method and in two-stage.

LINKAGE_DATA=... python benchmarks/stages.py

A program is left out by giving its result as equal weights, or as profiles of one half.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from accuracy import measure, read, read_set
from populations import population

import electre


def unchanged(model, *_, **__):
    return model


def halves(tallies, limits, *_):
    return np.full(limits.profiles.low.shape, 0.5)


def unrefined(model, X, y, weight, **_):
    return electre.fit(X, y, weight, names=model.names)


NO_FIRST = [("electre.profiles._solve_profiles", halves)]
NO_SECOND = [("electre.fit_weights", unchanged), ("electre.fitting.fit_weights", unchanged)]
TWO_STAGE = {"method": "two-stage"}
VARIANTS = {
    "Default": ({}, []),
    "Default, without either program": ({}, NO_FIRST + NO_SECOND),
    "Default, without refinement": ({}, [("electre.refine", unrefined)]),
    "Default, with lambda 0.75 and a veto on sex": (
        {"electre": {"cutting_level": 0.75, "veto_match": {"sex": 1}}},
        [],
    ),
    "Two-stage": (TWO_STAGE, []),
    "Two-stage, without the first program": (TWO_STAGE, NO_FIRST),
    "Two-stage, without the second": (TWO_STAGE, NO_SECOND),
    "Two-stage, without the search for q and p": (
        TWO_STAGE,
        [("electre.fit_thresholds", unchanged)],
    ),
    "Two-stage, refined": (TWO_STAGE | {"electre": {"refine": True}}, []),
}


def errors(files, options, patches):
    *inputs, truth = files
    if "veto_match" in options.get("electre", {}) and "sex" not in inputs[0]:
        return ""
    with ExitStack() as stack:
        for target, replacement in patches:
            stack.enter_context(patch(target, replacement))
        figures = measure(inputs, truth, **options)
    return f"{figures['errors']:,} ({figures['possible_share']:.0%})"


if __name__ == "__main__":
    sets = {"100,000 people": read(population(100_000), "a", "b", "truth")}
    sets |= {
        f"`{name}`": read_set(name) for name in ("census_winkler", "ons_census_cis", "dblp_acm")
    }
    print("| |", " | ".join(sets), "|\n|---|" + "---|" * len(sets))
    for name, variant in VARIANTS.items():
        cells = (errors(files, *variant) for files in sets.values())
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
