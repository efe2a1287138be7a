"""A profile in each field's own terms, as in "at least 0.88 alike"."""

import numpy as np

from linkage.arrays import Floats
from linkage.classify.electre_tri import Sorter
from linkage.compare.vectors import EXACT, MISSING, RARITIES
from linkage.job import Job

NEGLIGIBLE = 0.0005  # As a share of the fields' weight.


def own_terms(sorter: Sorter, job: Job, profile: int = -1) -> dict[str, str]:
    """What each of the fields' criteria asks for its full support, and for any."""
    model, weights = sorter.electre, sorter.weights
    terms = {}
    for at, name in enumerate(model.names[: sorter.field_count]):
        full, some = model.profiles[profile, at] - [model.q[profile, at], model.p[profile, at]]
        group = next((group for group in weights.groups if group.name == name), None)
        if sorter.shares[at] < NEGLIGIBLE:
            terms[name] = "has no weight"
        elif model.directions[at] == "cost":
            terms[name] = f"at most {model.profiles[profile, at] + model.q[profile, at]:.2f} alike"
        elif group and sorter.weighs_context:
            terms[name] = f"evidence that sums to {full:.1f} over {', '.join(group.fields)}"
        elif sorter.weighs_context and at < len(weights.fields):
            evidence = weights.baseline.tables[at].reshape(MISSING + 1, RARITIES)[:MISSING]
            terms[name] = _asked(
                evidence,
                full,
                some,
                name in job.fields and job.fields[name].frequencies is not False,
            )
        else:
            similarities = np.arange(EXACT + 1)[:, None] / EXACT
            terms[name] = _asked(similarities, full, some)
    return terms


def _asked(values: Floats, full: float, some: float, by_rarity: bool = False) -> str:
    """`values` has the criterion by similarity in percent, and by rarity in half-bits."""
    enough, partly = values[:, 0] >= full - 1e-6, values[:, 0] > some + 1e-6
    start = int(partly.argmax()) if partly.any() else EXACT
    if not by_rarity:
        values = np.repeat(values[:, :1], RARITIES, axis=1)
    if enough[0]:
        return "any similarity"
    if enough[:EXACT].any():
        asked, end = f"at least {enough.argmax() / EXACT:.2f} alike", int(enough.argmax())
    elif (rare := values[EXACT, 1:] >= full - 1e-6).all():
        asked, end = "equal", EXACT
    elif rare.any():
        holders = float(f"{2 ** ((rare.argmax() + 1) / 2):.1g}")
        asked, end = f"equal, in a value that at most 1 in {holders:,.0f} have", EXACT + 1
    else:
        asked, end = "never met in full", EXACT + 1
    if start >= end:
        return asked
    partial = {0: "at any similarity", EXACT: "if equal"}.get(
        start, f"from {start / EXACT:.2f} alike"
    )
    return f"{asked}; in part {partial}"
