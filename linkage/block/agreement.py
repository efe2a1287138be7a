"""Imaginary links, and which blocking keys each agrees on. Passes are judged by what they find."""

from itertools import chain

import numpy as np

from linkage.arrays import Ints, Mask
from linkage.block.keys import Keys
from linkage.clean.groups import identifying_fields
from linkage.job import Job, Pass

Agreement = dict[str, Mask]

LINKS = 16_384
# Errors come in clusters, and known links hide the worst of them. So some imaginary links
# take the faults of two real ones.
UNLUCKY = 0.15


def guessed_agreement(keys: Keys, job: Job) -> Agreement:
    """Before any link is known: a tenth of groups change whole, and 15% of values are misspelt."""
    random, leaders = np.random.default_rng(job.seed), _leaders(keys, job)
    changed = {leader: random.random(LINKS) < 0.1 for leader in leaders.values()}
    # Any other column may be irrelevant. Some links trust none, and some only a few.
    trusted = {*identifying_fields(keys.records), *chain(*job.groups or [])}
    trust = random.choice([0, 0.5, 1], LINKS, p=[0.2, 0.2, 0.6])
    usable, exact = {}, {}
    for name, column in keys.records.columns.items():
        filled = column.counts.sum() / max(len(column.codes), 1)
        usable[name] = (random.random(LINKS) < filled**2) & ~changed[leaders[name]]
        if name not in trusted and not keys.records.types[name].categorical:
            usable[name] &= random.random(LINKS) < trust
        exact[name] = random.random(LINKS) > 0.15
    return {
        name: usable[key.field]
        & (exact[key.field] | (name != key.field and not key.whole) & (random.random(LINKS) < 0.4))
        for name, key in keys.make(_options(keys)).items()
    }


def observed_agreement(keys: Keys, job: Job, left: Ints, right: Ints) -> Agreement:
    """Recombine known links' fields, which also yields the patterns that blocking hides."""
    random, leaders = np.random.default_rng(job.seed), _leaders(keys, job)
    chosen = random.integers(len(left), size=LINKS)
    draws = {leader: random.integers(LINKS, size=(2, LINKS)) for leader in leaders.values()}
    lucky = random.random(LINKS) > UNLUCKY
    used = [name for one in _passes(job) for name in one.keys]
    agreement = {}
    for name, key in keys.make([*_options(keys), *used]).items():
        codes = keys.records.columns[key.field].codes
        first, second = key.agree(codes[left[chosen]], codes[right[chosen]])[
            draws[leaders[key.field]]
        ]
        agreement[name] = first & (second | lucky)
    return agreement


def covered(agreement: Agreement, passes: list[Pass]) -> Mask:
    found = np.zeros(LINKS, bool)
    for one in passes:
        if not one.training:
            found |= np.all([agreement[name] for name in one.keys], axis=0)
    return found


def missed_share(keys: Keys, job: Job, left: Ints, right: Ints) -> float:
    """Estimate from the links found what share of all links no pass makes."""
    return float(1 - covered(observed_agreement(keys, job, left, right), _passes(job)).mean())


def _passes(job: Job) -> list[Pass]:
    return (job.passes or []) + (job.leftover_passes or [])


def _options(keys: Keys) -> list[str]:
    options = []
    for name, kind in keys.records.types.items():
        forms = kind.key_forms(keys.records.columns[name].values)
        whole = f"{name}:any" if keys.records.fields[name].alternatives else name
        options += [whole, *(f"{name}:{form}" for form in forms)]
    return options


def _leaders(keys: Keys, job: Job) -> dict[str, str]:
    """Fields that change together share a leader: that of their smallest group."""
    groups = sorted(job.groups or [], key=len, reverse=True)
    leaders = {name: name for name in keys.records.fields}
    return leaders | {name: " ".join(group) for group in groups for name in group}
