"""Fit Fellegi-Sunter without labels: u from random pairs, m by EM on a sample of candidates."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.clean.records import Records
from linkage.compare.vectors import Vectors
from linkage.sort.candidates import Candidates
from linkage.sort.context import Context
from linkage.sort.evidence import Evidence, Group
from linkage.sort.fellegi_sunter import FellegiSunter, converge, levels, tally

RANDOM_PAIRS = 30_000


def random_pairs(records: Records, sample: Candidates, stop: int, seed: int) -> tuple[Ints, Ints]:
    """Pairs that blocking did not make, among those whose left record lies before `stop`."""
    random = np.random.default_rng(seed)
    first = records.first_partner(np.arange(stop))
    partners = len(records) - first
    count = min(RANDOM_PAIRS, int(partners.sum()))
    left = np.repeat(np.arange(stop), random.multinomial(count, partners / max(partners.sum(), 1)))
    right = first[left] + random.integers(partners[left])
    new = find(sample.keys, pair_keys(left, right)) < 0
    return left[new].astype(np.int32), right[new].astype(np.int32)


def fit_teacher(
    sample: Candidates,
    others: Vectors,
    total: int,
    groups: tuple[Group, ...],
    probability: Callable[[Floats, float], Floats],
    links: float,
) -> Evidence:
    """`others` stands for the rest of the `total` pairs from which `sample` was blocked.

    `probability` turns the sample's log-odds, given about so many links, into probabilities.
    """
    seen = levels(sample.vectors)
    everything = tally(seen) + tally(levels(others)) * (total - len(sample)) / max(len(others), 1)

    def prior(links: float) -> float:
        return float(np.log((links + 0.01) / max(total - links, 1)))

    def step(model: FellegiSunter) -> FellegiSunter:
        log_odds = Evidence(model, groups).log_odds(sample.vectors)
        matched = probability(log_odds, total / (1 + np.exp(-model.prior)))
        at = np.flatnonzero(matched > 1e-4)
        hits = tally(seen[:, at], matched[at])
        return model.updated(hits, everything - hits, prior(matched.sum()))

    start = FellegiSunter.untrained(sample.vectors.names, everything, prior(links))
    return Evidence(converge(start, step, rounds=25, tolerance=0.002), groups)
